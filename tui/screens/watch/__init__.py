"""The Watch screen, with its panels and its state."""
