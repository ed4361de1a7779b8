"""One package for each screen, with its keys, its panels and its state."""
