"""Each network as the DQN sees it: observations are encoded as inputs, which give Q-values."""

import math
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from engine import InputError
from engine.arrays import Floats, Ints
from engine.environments.interfaces import Observations, Task
from engine.mazes.maze_set import MazeSet
from policies.core.model import Array, Backend, Weights
from policies.models.dense import MAX_CELLS, Dense
from policies.models.mlp import MLP, apply_layers, sample_layer_weights
from policies.models.planner import Planner

MAX_WEIGHT_COUNT = 750_000  # a run's checkpoints must fit in a policy file

MazeSetTask = Any  # a `Task` with a `maze_set`, of which networks read only the cells


class QFunction(Protocol):
    @property
    def task(self) -> Task:
        """The task to train on."""

    @property
    def model(self) -> MLP | Dense | Planner: ...

    @property
    def initial_weights(self) -> Weights: ...

    def encode_observations(self, observations: Observations) -> Array: ...

    def compute_q(self, backend: Backend, weights: dict[str, Array], inputs: Array) -> Array:
        """[observation, action] -> Q."""


class MLPQFunction:
    def __init__(self, task: Task, model: MLP, rng: Generator, *, initial_value: float) -> None:
        self.task = task
        self.model = model
        shapes = self.model.get_weight_shapes()
        if (count := sum(map(math.prod, shapes.values()))) > MAX_WEIGHT_COUNT:
            raise InputError(
                f"this network would have {count:,} weights, and the limit is "
                f"{MAX_WEIGHT_COUNT:,}; lower the hidden size"
            )
        self.initial_weights = sample_layer_weights(shapes, rng, gain=1.0)
        if not model.center:  # one input is active at a time, so the effective fan-in is 1
            self.initial_weights["weight1"] *= math.sqrt(model.inputs)
        self.initial_weights["bias3"] += initial_value * model.reward_scale
        self.encode_observations = self.model.encode_observations
        self.compute_q = self.model.forward


class DenseQFunction:
    def __init__(
        self, task: MazeSetTask, rng: Generator, *, symmetry: bool, noise: float, init_gain: float
    ) -> None:
        if task.maze_set.size > MAX_CELLS:
            raise InputError(
                f"the book's network takes mazes of at most {MAX_CELLS} cells, and this one has "
                f"{task.maze_set.size:,}; use the recipe planner"
            )
        maze_set: MazeSet = task.maze_set
        self.model = Dense(*maze_set.shape, symmetry=symmetry)
        self.set_task(task)
        self.initial_weights = sample_layer_weights(self.model.get_weight_shapes(), rng, init_gain)
        self.compute_q = apply_layers
        self._noise = noise
        self._rng = rng

    def set_task(self, task: MazeSetTask) -> None:
        self.task = task.merge_symmetries() if self.model.symmetry else task
        maze_set: MazeSet = self.task.maze_set
        self._planes = maze_set.observe(np.arange(len(maze_set.cell_at)))

    def encode_observations(self, observations: Ints) -> Floats:
        planes: Floats = self._planes.take(observations, axis=0)
        if self._noise:
            planes += self._noise * self._rng.random(planes.shape, np.float32)
        return planes


class PlannerQFunction:
    def __init__(self, task: MazeSetTask, rng: Generator, *, discount: float, sweeps: int) -> None:
        self.task = task
        self.model = Planner(discount)
        self.initial_weights = self.model.sample_initial_weights(rng)
        self._sweeps = sweeps

    def set_task(self, task: MazeSetTask) -> None:
        self.task = task

    def encode_observations(self, observations: Ints) -> tuple[Ints, Ints, Ints]:
        """The distinct layouts, since one plan serves a whole layout; and each state's place."""
        layouts, cells = np.divmod(observations, self.task.maze_set.size)
        unique_layouts, layout_indices = np.unique(layouts, return_inverse=True)
        return unique_layouts, layout_indices, cells

    def compute_q(self, backend: Backend, weights: dict[str, Array], inputs: Array) -> Array:
        layouts, layout_indices, cells = inputs
        plans = self.model.compute_plan(backend, weights, self.task.maze_set, layouts, self._sweeps)
        return plans[:, cells, layout_indices].T + self.model.get_baseline(weights)
