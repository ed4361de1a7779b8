"""Environments, games and their exact solvers. Nothing here learns, draws or reads a file."""

from engine.errors import InputError
from engine.mazes.maze import Maze

__all__ = ["InputError", "Maze"]
