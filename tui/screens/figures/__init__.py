"""The Figures screen, with its panels and its state."""
