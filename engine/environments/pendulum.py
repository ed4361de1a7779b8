"""The pendulum swing-up, as Gymnasium's `Pendulum-v1` defines it.

The motor is too weak to lift the pendulum, so it must swing first. Each step costs the squared
angle from upright, and a little for speed and torque. Only the step limit ends an episode.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import Box, Observation, Task
from engine.environments.physics import round_to_float32, wrap_angle
from engine.environments.tabular import MAX_EPISODE_STEPS
from engine.environments.tabular_task import define_max_moves

MAX_SPEED, MAX_TORQUE = 8.0, 2.0
STEP_SECONDS = 0.05
MAX_STEPS = 200
# The angular accelerations of a rod of 1 kg and 1 m, from gravity at 10 m/s² and from 1 N·m.
GRAVITY_ACCELERATION, TORQUE_ACCELERATION = 15.0, 3.0

State = tuple[float, float, float]


class Pendulum(NamedTuple):
    max_steps: int
    episode: Floats  # the angle from upright, the angular velocity, and the steps taken so far

    @property
    def observation_space(self) -> Box:
        high = np.array([1.0, 1.0, MAX_SPEED])
        return Box(-high, high)

    @property
    def action_space(self) -> Box:
        return Box(np.array([-MAX_TORQUE]), np.array([MAX_TORQUE]))

    def reset(self, rng: Generator) -> State:
        self.episode[0] = math.pi * (2 * rng.random() - 1)
        self.episode[1] = 2 * rng.random() - 1
        self.episode[2] = 0
        return self.get_observation()

    def step(self, action: Floats, rng: Generator) -> tuple[State, float, bool, bool]:
        angle, speed, torque = self.episode[0], self.episode[1], action[0]
        cost = wrap_angle(angle) ** 2 + 0.1 * speed**2 + 0.001 * torque**2
        acceleration = GRAVITY_ACCELERATION * math.sin(angle) + TORQUE_ACCELERATION * torque
        speed = min(max(speed + acceleration * STEP_SECONDS, -MAX_SPEED), MAX_SPEED)
        self.episode[0], self.episode[1] = angle + speed * STEP_SECONDS, speed
        self.episode[2] += 1
        return self.get_observation(), -cost, False, bool(self.episode[2] >= self.max_steps)

    def get_observation(self) -> State:
        angle = self.episode[0]
        x, y = round_to_float32(math.cos(angle)), round_to_float32(math.sin(angle))
        return x, y, round_to_float32(self.episode[1])


@dataclass(frozen=True, kw_only=True)
class PendulumTask(Task):
    outcome_names = {2: "out of time"}
    solved_return = -175.0
    max_steps = MAX_STEPS
    action_names = ("torque",)

    max_moves: int | None = define_max_moves(MAX_STEPS)

    def create_environment(self) -> Pendulum:
        return Pendulum(self.max_moves or MAX_EPISODE_STEPS, np.zeros(3))

    def create_evaluation_environment(self) -> Pendulum:
        return Pendulum(MAX_STEPS, np.zeros(3))

    def format_observation(self, observation: Observation) -> str:
        angle = math.degrees(math.atan2(observation[1], observation[0]))
        return f"({angle:.0f}°, {observation[2]:.1f})"
