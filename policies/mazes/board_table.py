"""A snapshot of a user's agent on every board of the mode `random`."""

from functools import cache

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Task
from engine.environments.maze import MazeTask
from engine.mazes.maze_set import MazeSet
from engine.mazes.modes import create_book_layouts
from policies.core.model import Model, Shapes, Weights

_SHAPE = 3360, 16, 4  # layouts, cells and actions


class BoardTable(Model, frozen=True, tag="board-table"):
    """`q` has a row for each state of `create_book_layouts`."""

    is_greedy: bool = False  # whether `q` only marks the greedy action with a 1

    @property
    def has_values(self) -> bool:
        return not self.is_greedy

    def get_weight_shapes(self) -> Shapes:
        return {"q": (_SHAPE[0] * _SHAPE[1], _SHAPE[2])}

    def fits_task(self, task: Task) -> bool:
        return isinstance(task, MazeTask) and task.mode == "random"

    def compute_preferences(self, weights: Weights, maze_set: MazeSet) -> Floats:
        """Return the rows of `q` for the states of `maze_set`, whose boards must be the book's."""
        indices = [_index_layouts()[each.tobytes()] for each in maze_set.layouts.astype(np.uint8)]
        return weights["q"].reshape(_SHAPE)[indices].reshape(-1, _SHAPE[2])


@cache
def _index_layouts() -> dict[bytes, int]:
    return {layout.tobytes(): index for index, layout in enumerate(create_book_layouts().layouts)}
