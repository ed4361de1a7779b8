"""Rotations and reflections of a grid. Mazes and tic-tac-toe are invariant under them."""

from functools import cache

import numpy as np

from engine.arrays import Ints
from engine.mazes.cells import OFFSETS
from engine.mazes.maze_set import MazeSet


@cache
def get_cell_permutations(shape: tuple[int, int]) -> Ints:
    """Return the source cell of each [transform, cell] of `shape`: 8 for a square, else 4."""
    grid = np.arange(shape[0] * shape[1]).reshape(shape)
    transformed = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if shape[0] == shape[1]:
        transformed += [variant.T for variant in transformed]
    return np.array([variant.ravel() for variant in transformed])


def _compute_action_permutations() -> Ints:
    """Return the image of each [transform, action], from a 3x3 grid with the player at index 4."""
    targets = [4 + 3 * down + right for down, right in OFFSETS]
    inverses = get_cell_permutations((3, 3)).argsort(axis=1)
    return np.array(
        [[targets.index(transform[target]) for target in targets] for transform in inverses]
    )


def canonicalize_layouts(maze_set: MazeSet) -> tuple[MazeSet, Ints, Ints]:
    """Map each layout to a canonical member of its symmetry class, and merge duplicates.

    Return the reduced set, and the image in it of each state and each [state, action].
    """
    permutations = get_cell_permutations(maze_set.shape)
    variants = np.ascontiguousarray(maze_set.layouts[:, permutations])
    # Sorting by goal, then pits, then walls moves the first goal towards one corner,
    # which reduces the variety of inputs that a network must fit.
    planes = np.concatenate([variants != cell for cell in (1, 2, 3)], axis=-1).astype(np.uint8) + 1
    keys = np.ascontiguousarray(planes).view(f"S{planes.shape[-1]}")[..., 0]
    transform = keys.argmin(axis=1)

    layout_indices = np.arange(len(variants))
    _, unique_indices, canonical_indices = np.unique(
        keys[layout_indices, transform], return_index=True, return_inverse=True
    )
    states = (
        canonical_indices[:, None] * maze_set.size + permutations.argsort(axis=1)[transform]
    ).ravel()
    actions = _compute_action_permutations()[transform].repeat(maze_set.size, axis=0)
    return (
        MazeSet(
            maze_set.shape,
            variants[unique_indices, transform[unique_indices]],
            states[maze_set.starts],
        ),
        states,
        actions,
    )
