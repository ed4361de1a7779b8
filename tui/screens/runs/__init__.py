"""The Runs screen, with its panels and its state."""
