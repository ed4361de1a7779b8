"""The Train screen, with its panels and its state."""
