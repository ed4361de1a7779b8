"""The latest steps of the current episode, for methods that learn from them later."""

from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Floats, Ints
from engine.environments.interfaces import Observation, Observations, Task, store_observation
from policies.core.interfaces import Transition

MAX_LENGTH = 100_000  # steps; memory is committed only as they are written
REWARDS_PER_UPDATE = 25  # summing this many takes about as long as one ordinary update
_START, _END = range(2)


class Trajectory(NamedTuple):
    """A circular buffer of steps. Step 0 is the oldest one that it holds."""

    states: Observations
    actions: Ints
    rewards: Floats
    returns: Floats  # [step]; reused by `compute_returns`
    bounds: Ints  # the `_START` and the `_END` of the stored steps, before they are masked
    mask: int  # the capacity, a power of 2, less 1: `& mask` is a fast modulo
    max_length: int

    @classmethod
    def create(cls, task: Task, max_length: int = MAX_LENGTH) -> Self:
        capacity = 1 << (max_length - 1).bit_length()
        states = task.observation_space.allocate_batch(capacity)
        actions, bounds = np.zeros(capacity, np.int64), np.zeros(2, np.int64)
        rewards, returns = np.zeros(capacity), np.empty(max_length + 1)
        return cls(states, actions, rewards, returns, bounds, capacity - 1, max_length)

    def get_length(self) -> int:
        return int(self.bounds[_END] - self.bounds[_START])

    def is_full(self) -> bool:
        return self.get_length() == self.max_length

    def append_step(self, transition: Transition) -> None:
        index = self.bounds[_END] & self.mask
        store_observation(self.states, index, transition.state)
        self.actions[index], self.rewards[index] = transition.action, transition.reward
        self.bounds[_END] += 1

    def get_step(self, step: int) -> tuple[Observation, int, float]:
        """Return the state, the action and the reward of the step with the index `step`."""
        index = (self.bounds[_START] + step) & self.mask
        return self.states[index], int(self.actions[index]), float(self.rewards[index])

    def pop_oldest(self) -> tuple[Observation, int, float]:
        self.bounds[_START] += 1
        return self.get_step(-1)

    def pop_newest(self) -> tuple[Observation, int, float]:
        self.bounds[_END] -= 1
        return self.get_step(self.get_length())

    def clear_steps(self) -> None:
        self.bounds[_END] = self.bounds[_START]

    def sum_rewards(self, discount: float) -> tuple[float, float]:
        """Return the rewards' sum, discounted to the oldest step, and `discount` ** length."""
        total, weight = 0.0, 1.0
        for index in range(self.bounds[_START], self.bounds[_END]):
            total += weight * self.rewards[index & self.mask]
            weight *= discount
        return float(total), weight

    def compute_returns(self, discount: float, final_value: float) -> Floats:
        """Return G = R + γ G' for each step, followed by `final_value` as the last G'."""
        self.returns[self.get_length()] = final_value
        for step in range(self.get_length() - 1, -1, -1):
            _, _, reward = self.get_step(step)
            self.returns[step] = reward + discount * self.returns[step + 1]
        return self.returns
