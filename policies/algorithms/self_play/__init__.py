"""Algorithms that learn a two-player game by playing against themselves."""
