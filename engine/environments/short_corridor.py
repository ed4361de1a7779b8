"""The short corridor with switched actions (Sutton and Barto, example 13.1).

Three cells lead to the goal on the right, and every move costs 1. In the middle cell the actions
are swapped. All three give the same observation, so a deterministic policy never ends an episode.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from engine.environments.interfaces import Discrete, Task
from engine.environments.tabular import TabularEnvironment
from engine.environments.tabular_task import Branch, create_model

LEFT, RIGHT = range(2)
OBSERVATION = 0
GOAL = 3
NEXT_CELLS = ((0, 1), (2, 0), (1, GOAL), ())  # [cell][action]
MAX_STEPS = 1000
# Moving right with probability p returns -2 (2 - p) / (p (1 - p)), which is highest here.
BEST_RIGHT_PROBABILITY = 2 - math.sqrt(2)

HIDDEN_MODEL = create_model(
    [
        [[Branch(1, cell, -1, cell == GOAL)] for cell in cells] or [[], []]  # the goal has no moves
        for cells in NEXT_CELLS
    ],
    [0],
)


class ShortCorridor(NamedTuple):
    hidden: TabularEnvironment  # its state is the cell

    @property
    def observation_space(self) -> Discrete:
        return Discrete(1)

    @property
    def action_space(self) -> Discrete:
        return self.hidden.action_space

    @property
    def cell(self) -> int:
        """The index of the agent's cell, which a view draws and no agent observes."""
        return int(self.hidden.episode[0])

    def reset(self, rng: Generator) -> int:
        self.hidden.reset(rng)
        return OBSERVATION

    def step(self, action: int, rng: Generator) -> tuple[int, float, bool, bool]:
        _, reward, terminated, truncated = self.hidden.step(action, rng)
        return OBSERVATION, reward, terminated, truncated


@dataclass(frozen=True, kw_only=True)
class ShortCorridorTask(Task):
    # A uniform policy returns -12, which would leave little to learn.
    default_settings = {"discount": 1.0, "initial_probability": 0.05}
    outcome_names = {0: "goal", 2: "out of moves"}
    action_names = ("left", "right")

    def create_environment(self) -> ShortCorridor:
        return ShortCorridor(TabularEnvironment.create(HIDDEN_MODEL, MAX_STEPS))

    def format_observation(self, observation: int) -> str:
        return "the corridor"
