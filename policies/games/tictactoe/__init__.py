"""Tic-tac-toe's policy and its exact evaluation."""
