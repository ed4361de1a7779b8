"""The Race screen, with its panels and its state."""
