"""Observing a whole training script of the user's."""
