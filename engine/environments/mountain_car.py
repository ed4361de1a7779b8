"""Mountain Car (Sutton and Barto, example 10.1), as Gymnasium's `MountainCar-v0` defines it.

The engine is weaker than gravity, so the car must first back up the opposite slope.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import Box, Discrete, Observation, Task
from engine.environments.physics import round_to_float32
from engine.environments.tabular import MAX_EPISODE_STEPS
from engine.environments.tabular_task import define_max_moves

MIN_POSITION, MAX_POSITION, GOAL_POSITION = -1.2, 0.6, 0.5
MIN_START, MAX_START = -0.6, -0.4
MAX_SPEED = 0.07
FORCE, GRAVITY = 0.001, 0.0025
STANDARD_MAX_STEPS = 200


class MountainCar(NamedTuple):
    max_steps: int
    episode: Floats  # the position, the velocity, and the steps taken so far

    @classmethod
    def create(cls, max_steps: int) -> Self:
        return cls(max_steps, np.zeros(3))

    @property
    def observation_space(self) -> Box:
        return Box(np.array([MIN_POSITION, -MAX_SPEED]), np.array([MAX_POSITION, MAX_SPEED]))

    @property
    def action_space(self) -> Discrete:
        return Discrete(3)

    def reset(self, rng: Generator) -> tuple[float, float]:
        self.episode[0] = MIN_START + (MAX_START - MIN_START) * rng.random()
        self.episode[1] = self.episode[2] = 0.0
        return self.get_observation()

    def step(self, action: int, rng: Generator) -> tuple[tuple[float, float], float, bool, bool]:
        position, velocity = self.episode[0], self.episode[1]
        velocity += (action - 1) * FORCE - GRAVITY * math.cos(3 * position)
        velocity = min(max(velocity, -MAX_SPEED), MAX_SPEED)
        position = min(max(position + velocity, MIN_POSITION), MAX_POSITION)
        if position == MIN_POSITION:  # the left end is an inelastic wall
            velocity = max(velocity, 0.0)
        self.episode[0], self.episode[1] = position, velocity
        self.episode[2] += 1
        terminated = bool(position >= GOAL_POSITION and velocity >= 0)
        truncated = bool(self.episode[2] >= self.max_steps) and not terminated
        return self.get_observation(), -1.0, terminated, truncated

    def get_observation(self) -> tuple[float, float]:
        """Return the position and the velocity, rounded to float32 like Gymnasium's."""
        return round_to_float32(self.episode[0]), round_to_float32(self.episode[1])


@dataclass(frozen=True, kw_only=True)
class MountainCarTask(Task):
    # Every return is negative, so values of 0 are optimistic and explore without epsilon.
    default_settings = {"episodes": 3000, "discount": 1.0, "epsilon": 0.0}
    outcome_names = {0: "goal", 2: "out of moves"}
    solved_return = -110.0  # Gymnasium's `reward_threshold`

    max_moves: int | None = define_max_moves(STANDARD_MAX_STEPS)

    def create_environment(self) -> MountainCar:
        return MountainCar.create(self.max_moves or MAX_EPISODE_STEPS)

    def create_evaluation_environment(self) -> MountainCar:
        """Create an environment with Gymnasium's step limit, so that all runs are comparable."""
        return MountainCar.create(STANDARD_MAX_STEPS)

    @property
    def action_names(self) -> tuple[str, ...]:
        return "left", "coast", "right"

    def format_observation(self, observation: Observation) -> str:
        return f"({observation[0]:.3f}, {observation[1]:.4f})"
