"""Modes: the mazes that an agent is trained on, and those that it is evaluated on."""

from functools import cache, lru_cache
from itertools import permutations

import numpy as np

from engine.mazes.cells import Cell
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.generators import generate_maze
from engine.mazes.maze import Maze
from engine.mazes.maze_set import MazeSet
from engine.solvers.shortest_path import with_winnable_starts


def create_book_layouts() -> MazeSet:
    """Return all 3,360 placements of a goal, a pit and a wall on the book's 4x4 grid."""
    placements = np.array(list(permutations(range(16), 3)))
    layouts = np.zeros((len(placements), 16), np.uint8)
    cell_types = np.array([Cell.GOAL, Cell.PIT, Cell.WALL], np.uint8)
    np.put_along_axis(layouts, placements, cell_types, axis=1)
    return MazeSet(BOOK_MAZE.shape, layouts, starts=np.flatnonzero(layouts == Cell.FLOOR))


@lru_cache(maxsize=8)
def get_training_mazes(mode: str, maze: Maze = BOOK_MAZE) -> MazeSet:
    """Return the training mazes of `mode`. Only `static` and `player` use `maze`."""
    if mode == "static":
        return MazeSet.from_mazes(maze)
    if mode == "player":
        layouts = MazeSet.from_mazes(maze)
    elif mode == "random":
        layouts = create_book_layouts()
    else:
        layouts = MazeSet.from_mazes(
            *(generate_maze("scattered", 6, 6, seed=seed) for seed in range(300))
        )
    return with_winnable_starts(layouts)


def get_evaluation_mazes(mode: str, maze: Maze = BOOK_MAZE) -> tuple[MazeSet, ...]:
    """Return every solvable maze of `mode` or, for `generated`, a fixed held-out sample."""
    return _generate_held_out_mazes() if mode == "generated" else (get_training_mazes(mode, maze),)


@cache
def _generate_held_out_mazes() -> tuple[MazeSet, ...]:
    """Generate mazes larger than any in training, whose corridors amplify small model errors."""
    small = [
        generate_maze(kind, 12, 12, seed=seed)
        for kind in ("scattered", "rooms")
        for seed in range(20)
    ]
    large = [generate_maze("corridors", 31, 31, density=1, seed=seed) for seed in range(3)]
    return tuple(with_winnable_starts(MazeSet.from_mazes(*mazes)) for mazes in (small, large))
