"""The DQN's configs and action-value functions for mazes: the book's network and the planner."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import structs
from numpy.random import Generator

from engine import InputError
from engine.arrays import Floats, Ints
from engine.environments.maze import MazeTask
from engine.settings import define_setting
from policies.algorithms.deep.dqn import DQNConfig
from policies.components.deferred_imports import networks, nn, torch
from policies.components.q_functions import QFunction
from policies.core.model import Parameters, Weights
from policies.mazes.planner import Array, Planner

MAX_CELLS = 256  # of the book's network, whose first layer grows with the maze
BOOK_HIDDEN_SIZES = (150, 100)


@dataclass(frozen=True, kw_only=True)
class MazeNetworkConfig(DQNConfig):
    symmetry: bool = define_setting(
        False, "Rotate or mirror each board to its canonical form first.", requires="maze"
    )
    noise: float = define_setting(
        0.1, "Uniform noise added to each observation.", 0.0, 1.0, requires="maze"
    )
    init_gain: float = define_setting(
        1.0, "Scales the initial weights; 1 is torch's default.", 0.1, 5.0
    )

    def create_q_function(self, task: Any, rng: Generator, weights: Weights | None) -> QFunction:
        return MazeQFunction(self, task, rng, weights)


@dataclass(frozen=True, kw_only=True)
class PlannerConfig(DQNConfig):
    sweeps: int = define_setting(20, "How many moves it looks ahead while training.", 1, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.discount < 1:
            raise InputError("the planner's discount must be above 0 and below 1")

    def create_q_function(self, task: Any, rng: Generator, weights: Weights | None) -> QFunction:
        return PlannerQFunction(self, task, rng)


class MazeQFunction(QFunction):
    """The book's network: four binary planes in, hidden layers, four action values out."""

    def __init__(
        self, config: MazeNetworkConfig, task: MazeTask, rng: Generator, weights: Weights | None
    ) -> None:
        if task.maze_set.size > MAX_CELLS:
            raise InputError(
                f"the book's network takes mazes of at most {MAX_CELLS} cells, and this one has "
                f"{task.maze_set.size:,}; use the recipe planner"
            )
        self._config, self._rng = config, rng
        # An imported network keeps its own sizes.
        sizes = [len(each) for each in (weights or {}).values() if each.ndim == 1]
        widths = math.prod(task.plane_shape), *(sizes or (*BOOK_HIDDEN_SIZES, task.action_count))
        layers = [each for pair in pairwise(widths) for each in (nn.Linear(*pair), nn.ReLU())]
        network = nn.Sequential(*layers[:-1])
        networks.initialize_weights(network, rng, config.init_gain)
        model, arrays = networks.view_network(network)
        model = structs.replace(model, plane_shape=task.plane_shape, is_canonical=config.symmetry)
        super().__init__(task, network, Parameters(model, arrays))

    def set_task(self, task: MazeTask) -> None:
        self.task = task = task.merge_symmetries() if self._config.symmetry else task
        self._planes = task.maze_set.observe(np.arange(len(task.maze_set.cell_at)))

    def encode_observations(self, observations: Ints) -> Floats:
        planes: Floats = self._planes.take(observations, axis=0)
        if self._config.noise:
            planes += self._config.noise * self._rng.random(planes.shape, np.float32)
        return planes


class PlannerQFunction(QFunction):
    task: MazeTask

    def __init__(self, config: PlannerConfig, task: MazeTask, rng: Generator) -> None:
        self._model, self._sweeps = Planner(config.discount), config.sweeps
        weights = self._model.sample_initial_weights(rng)
        self._tensors = {name: nn.Parameter(torch.from_numpy(weights[name])) for name in weights}
        super().__init__(task, nn.ParameterDict(self._tensors), Parameters(self._model, weights))

    def encode_observations(self, observations: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the distinct layouts, each state's index among them, and each state's cell."""
        layouts, cells = np.divmod(observations, self.task.maze_set.size)
        unique_layouts, layout_indices = np.unique(layouts, return_inverse=True)
        return unique_layouts, layout_indices, cells

    def compute_q(self, inputs: Any) -> Array:
        return self._look_up_plans(torch, self._tensors, inputs)

    def predict_q(self, inputs: Any, weights: Weights | None = None) -> Array:
        return self._look_up_plans(np, weights or self.parameters.weights, inputs)

    def _look_up_plans(self, library: Any, weights: dict[str, Array], inputs: Any) -> Array:
        layouts, layout_indices, cells = inputs  # one plan serves every state of a layout
        plans = self._model.compute_plan(
            library, weights, self.task.maze_set, layouts, self._sweeps
        )
        return plans[:, cells, layout_indices].T + self._model.get_baseline(weights)
