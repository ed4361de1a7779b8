"""Bandit algorithms (Sutton and Barto, chapter 2)."""
