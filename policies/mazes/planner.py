"""A value-iteration network (after Tamar and others, 2016): one Q-network for mazes of any size.

Built in: an action depends on the neighbor in its direction, the grid's edge is a wall, and the
same max-backup is repeated over the whole grid.

Learned, from rewards alone: for each cell type, the probabilities that an action towards it moves,
stays or terminates (`gates`); the terminal rewards (`payoffs`); and the return of an episode that
never terminates (`wandering`).
"""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from engine.arrays import Floats, Ints
from engine.environments.interfaces import Task
from engine.environments.maze import MazeTask
from engine.mazes.cells import Cell
from engine.mazes.maze_set import MazeSet
from policies.core.model import Model, Shapes, Weights

Array = Any  # a numpy array, or a torch tensor during training

MOVE, STAY, TERMINATE = range(3)  # the columns of the gates
VALUE_SCALE = 10.0  # keeps every weight near 1, so that one learning rate suits them all
MIN_EXACT_VALUE = 2.0**-900  # smaller preferences keep their order but not their magnitude
RESCALE_THRESHOLD = 2.0**-960  # too small to change a value above MIN_EXACT_VALUE


class Planner(Model, frozen=True, tag="planner"):
    discount: Annotated[float, Meta(gt=0, lt=1)]

    def get_weight_shapes(self) -> Shapes:
        return {"gates": (len(Cell), 3), "payoffs": (len(Cell),), "wandering": (1,)}

    def fits_task(self, task: Task) -> bool:
        return isinstance(task, MazeTask)

    def sample_initial_weights(self, rng: np.random.Generator) -> Weights:
        """Start each gate near 1/3 and each value near 0, so that no rule is built in."""
        weights: Weights = {
            name: rng.normal(0, 0.1, shape) for name, shape in self.get_weight_shapes().items()
        }
        weights["gates"] += 1
        return weights

    def get_baseline(self, weights: dict[str, Array]) -> Array:
        """Return the limit of every Q-value far from a goal, where rounding erases differences.

        The backup therefore works on Q minus this baseline.
        """
        return VALUE_SCALE * weights["wandering"]

    def compute_plan(
        self, library: Any, weights: dict[str, Array], maze_set: MazeSet, layouts: Ints, sweeps: int
    ) -> Array:
        """Return Q minus the baseline as [action, cell, layout], with a horizon of `sweeps` steps.

        `library` is numpy or torch, whichever `weights` belong to.
        """
        facing = library.asarray(maze_set.facing[layouts].T.astype(np.intp, order="C"))
        neighbors = library.asarray(maze_set.neighbors.T.copy())
        terminal, move, stay = (each[facing] for each in self._compute_coefficients(weights))

        q, value = terminal, library.amax(terminal, 0)
        for _ in range(sweeps - 1):
            q = terminal + move * value[neighbors] + stay * value
            previous, value = value, library.amax(q, 0)
            if (value == previous).all():
                break
        return q

    def compute_preferences(self, weights: Weights, maze_set: MazeSet) -> Floats:
        """Return `compute_plan` at convergence as [state, action], for routes of any length."""
        facing = maze_set.facing.reshape(-1, 4).T
        coefficients = np.array(self._compute_coefficients(weights), np.float64)
        first_states = np.arange(len(maze_set.layouts)) * maze_set.size
        neighbors = (first_states[:, None, None] + maze_set.neighbors).reshape(-1, 4).T
        return _iterate_values(coefficients.take(facing, axis=1), neighbors.copy(), maze_set.size).T

    def _compute_coefficients(self, weights: dict[str, Array]) -> tuple[Array, Array, Array]:
        """Return each cell type's constant in the backup, and its factors to move and to stay."""
        # Unlike a softmax, a ReLU gives exact zeros. Any probability of passing through a wall
        # would outweigh a goal that is a hundred steps away along the corridor.
        gates = weights["gates"].clip(min=0)
        gates = gates / gates.sum(1)[:, None].clip(min=1e-12)
        payoffs = VALUE_SCALE * weights["payoffs"] - self.get_baseline(weights)
        return (
            gates[:, TERMINATE] * payoffs,
            self.discount * gates[:, MOVE],
            self.discount * gates[:, STAY],
        )


def _iterate_values(coefficients: Floats, neighbors: Ints, sweep_limit: int) -> Floats:
    """Return Q as [action, state] by the backup of `compute_plan`, adapted to large mazes.

    A sweep visits only the states next to a value that changed. And values shrink as
    discount**distance, which underflows float64 after about 4,500 steps; the backup is linear in
    scale, so before that happens the converged values are frozen and the rest are rescaled.
    """
    terminal, move, stay = coefficients
    q = terminal.copy()
    value = q.max(axis=0)
    result: Floats = np.empty_like(q)
    is_frozen = np.zeros(q.shape, bool)
    is_active = np.ones(len(value), bool)
    states = np.arange(len(value))
    rescale_count = 0
    for _ in range(sweep_limit - 1):
        is_dense = 8 * np.count_nonzero(is_active) > len(states)  # then a slice beats indexing
        active = slice(None) if is_dense else np.flatnonzero(is_active)
        q[:, active] = active_q = (
            terminal[:, active]
            + move[:, active] * value[neighbors[:, active]]
            + stay[:, active] * value[active]
        )
        active_value = active_q.max(axis=0)
        changed = states[active][active_value != value[active]]
        if not len(changed):
            break
        value[active] = active_value
        is_active[:] = False
        is_active[changed] = is_active[neighbors.take(changed, axis=1)] = True

        if np.abs(value[changed]).max() < RESCALE_THRESHOLD:
            result[~is_frozen] = _compress_values(q[~is_frozen], rescale_count)
            is_frozen = np.abs(q) >= MIN_EXACT_VALUE
            q, value = (
                each.clip(-MIN_EXACT_VALUE, MIN_EXACT_VALUE) / MIN_EXACT_VALUE
                for each in (q, value)
            )
            terminal, move, stay = q * is_frozen, move * ~is_frozen, stay * ~is_frozen
            rescale_count += 1
    result[~is_frozen] = _compress_values(q[~is_frozen], rescale_count)
    return result


def _compress_values(q: Floats, rescale_count: int) -> Floats:
    """Map rescaled values to magnitudes below `MIN_EXACT_VALUE`, preserving sign and order."""
    if rescale_count == 0:
        return q
    with np.errstate(divide="ignore"):
        exponent = rescale_count + np.log(np.abs(q)) / np.log(MIN_EXACT_VALUE)
    compressed: Floats = np.sign(q) * MIN_EXACT_VALUE / exponent
    return compressed
