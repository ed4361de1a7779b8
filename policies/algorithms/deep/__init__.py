"""Algorithms that train a neural network with torch."""
