"""The Play screen, with its panels and its state."""
