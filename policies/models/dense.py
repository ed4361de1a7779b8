"""The book's Q-network: four 0/1 planes in, hidden layers, four action values out."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from engine import Maze
from engine.arrays import Floats
from engine.mazes.maze_set import MazeSet
from engine.mazes.symmetry import canonicalize_layouts
from policies.core.model import NUMPY, MazeModel, Shapes, Weights
from policies.models.mlp import apply_layers, get_layer_shapes

MAX_CELLS = 256  # its first layer grows with the maze; larger ones are the planner's job
MAX_HIDDEN_SIZE, MAX_HIDDEN_LAYERS = 2048, 8

HiddenSize = Annotated[int, Meta(ge=1, le=MAX_HIDDEN_SIZE)]


class Dense(MazeModel, frozen=True, tag="dense"):
    rows: int
    columns: int
    symmetry: bool = False
    hidden: Annotated[tuple[HiddenSize, ...], Meta(max_length=MAX_HIDDEN_LAYERS)] = (150, 100)

    def get_weight_shapes(self) -> Shapes:
        return get_layer_shapes(4 * self.rows * self.columns, *self.hidden, 4)

    def match_weights(self, weights: Weights) -> Self:
        sizes = (len(weights[f"bias{layer}"]) for layer in range(1, len(weights) // 2))
        return replace(self, hidden=tuple(sizes))

    def find_incompatibility(self, maze: Maze) -> str | None:
        if maze.shape == (self.rows, self.columns):
            return None
        size = f"{maze.rows}x{maze.columns}"
        return f"its network reads only {self.rows}x{self.columns} boards, and this maze is {size}"

    def compute_preferences(self, weights: Weights, maze_set: MazeSet) -> Floats:
        if not self.symmetry:
            return self._compute_all_states(weights, maze_set)
        canonical_set, states, actions = canonicalize_layouts(maze_set)
        return self._compute_all_states(weights, canonical_set)[states[:, None], actions]

    def _compute_all_states(self, weights: Weights, maze_set: MazeSet) -> Floats:
        """In blocks that fit the processor's cache, which is twice as fast as all at once."""
        states = np.arange(len(maze_set.cell_at))
        blocks = np.array_split(states, 1 + len(states) // 1000)
        return np.concatenate(
            [apply_layers(NUMPY, weights, maze_set.observe(each)) for each in blocks]
        )
