"""The acrobot (Sutton, 1996), as Gymnasium's `Acrobot-v1` defines it.

Two links hang in a chain, and only the joint between them has a motor. Each step costs 1 until the
tip swings one link's length above the pivot. Both links have a mass of 1 kg at their middle, a
length of 1 m and a moment of inertia of 1.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.compilable import compilable
from engine.environments.interfaces import Box, Discrete, Observation, Task
from engine.environments.physics import round_to_float32, wrap_angle
from engine.environments.tabular import MAX_EPISODE_STEPS
from engine.environments.tabular_task import define_max_moves

MAX_UPPER_SPEED, MAX_LOWER_SPEED = 4 * math.pi, 9 * math.pi
GRAVITY = 9.8
STEP_SECONDS = 0.2
MAX_STEPS = 500
GOAL_HEIGHT = 1.0

# The upper link's angle from hanging, the lower link's angle from the upper, and their speeds.
Joints = tuple[float, float, float, float]
State = tuple[float, float, float, float, float, float]


@compilable
def compute_derivative(joints: Joints, torque: float) -> Joints:
    """Return the rate of change of `joints`, by solving inertia × acceleration = force."""
    upper, lower, upper_speed, lower_speed = joints
    upper_inertia, shared_inertia = 3.5 + math.cos(lower), 1.25 + 0.5 * math.cos(lower)
    lower_inertia = 1.25
    lower_weight, coriolis = 0.5 * GRAVITY * math.sin(upper + lower), 0.5 * math.sin(lower)
    upper_force = coriolis * lower_speed * (lower_speed + 2 * upper_speed)
    upper_force -= 1.5 * GRAVITY * math.sin(upper) + lower_weight
    lower_force = torque - coriolis * upper_speed**2 - lower_weight
    determinant = upper_inertia * lower_inertia - shared_inertia**2
    return (
        upper_speed,
        lower_speed,
        (lower_inertia * upper_force - shared_inertia * lower_force) / determinant,
        (upper_inertia * lower_force - shared_inertia * upper_force) / determinant,
    )


@compilable
def extrapolate_joints(joints: Joints, rates: Joints, seconds: float) -> Joints:
    return (
        joints[0] + seconds * rates[0],
        joints[1] + seconds * rates[1],
        joints[2] + seconds * rates[2],
        joints[3] + seconds * rates[3],
    )


@compilable
def integrate_step(joints: Joints, torque: float) -> Joints:
    """Return `joints` one step later, by the classic Runge-Kutta method."""
    rates, result = compute_derivative(joints, torque), joints
    for weight, next_fraction in ((1.0, 0.5), (2.0, 0.5), (2.0, 1.0)):
        result = extrapolate_joints(result, rates, weight / 6 * STEP_SECONDS)
        probe = extrapolate_joints(joints, rates, next_fraction * STEP_SECONDS)
        rates = compute_derivative(probe, torque)
    return extrapolate_joints(result, rates, STEP_SECONDS / 6)


class Acrobot(NamedTuple):
    max_steps: int
    episode: Floats  # the `Joints`, and the steps taken so far

    @property
    def observation_space(self) -> Box:
        high = np.array([1.0, 1.0, 1.0, 1.0, MAX_UPPER_SPEED, MAX_LOWER_SPEED])
        return Box(-high, high)

    @property
    def action_space(self) -> Discrete:
        return Discrete(3)

    def reset(self, rng: Generator) -> State:
        for index in range(4):
            self.episode[index] = round_to_float32(0.2 * rng.random() - 0.1)
        self.episode[4] = 0
        return self.get_observation()

    def step(self, action: int, rng: Generator) -> tuple[State, float, bool, bool]:
        episode = self.episode
        joints = episode[0], episode[1], episode[2], episode[3]
        upper, lower, upper_speed, lower_speed = integrate_step(joints, action - 1.0)
        episode[0], episode[1] = wrap_angle(upper), wrap_angle(lower)
        episode[2] = min(max(upper_speed, -MAX_UPPER_SPEED), MAX_UPPER_SPEED)
        episode[3] = min(max(lower_speed, -MAX_LOWER_SPEED), MAX_LOWER_SPEED)
        episode[4] += 1
        terminated = -math.cos(upper) - math.cos(upper + lower) > GOAL_HEIGHT
        truncated = bool(episode[4] >= self.max_steps) and not terminated
        return self.get_observation(), 0.0 if terminated else -1.0, terminated, truncated

    def get_observation(self) -> State:
        upper, lower = self.episode[0], self.episode[1]
        return (
            round_to_float32(math.cos(upper)),
            round_to_float32(math.sin(upper)),
            round_to_float32(math.cos(lower)),
            round_to_float32(math.sin(lower)),
            round_to_float32(self.episode[2]),
            round_to_float32(self.episode[3]),
        )


def get_angles(observation: Observation) -> tuple[float, float]:
    """Return the angles of the upper and the lower link in `observation`."""
    return math.atan2(observation[1], observation[0]), math.atan2(observation[3], observation[2])


@dataclass(frozen=True, kw_only=True)
class AcrobotTask(Task):
    default_settings = {"discount": 0.99}
    outcome_names = {0: "goal", 2: "out of time"}
    solved_return = -100.0  # Gymnasium's `reward_threshold`
    max_steps = MAX_STEPS
    action_names = ("left", "coast", "right")

    max_moves: int | None = define_max_moves(MAX_STEPS)

    def create_environment(self) -> Acrobot:
        return Acrobot(self.max_moves or MAX_EPISODE_STEPS, np.zeros(5))

    def create_evaluation_environment(self) -> Acrobot:
        return Acrobot(MAX_STEPS, np.zeros(5))

    def format_observation(self, observation: Observation) -> str:
        upper, lower = map(math.degrees, get_angles(observation))
        return f"({upper:.0f}°, {lower:.0f}°)"
