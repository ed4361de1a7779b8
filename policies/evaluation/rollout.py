"""Whole episodes without learning: one at a time, which can be compiled, or many side by side."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import (
    Action,
    Actions,
    Discrete,
    Environment,
    MaskedEnvironment,
    Observation,
    Observations,
    Space,
    VectorEnvironment,
)
from engine.sampling import sample_index
from policies.compilation.compiler import borrow_arrays
from policies.components.action_values import ActionValues
from policies.core.policy import Policy


class Actor(Protocol):
    def select_action(self, state: Observation, rng: Generator) -> Action: ...


class PolicyActor(NamedTuple):
    policy: Policy
    masked: MaskedEnvironment | None = None  # the environment, if only some actions are legal

    def select_action(self, state: Observation, rng: Generator) -> Action:
        mask = self.masked.get_action_mask() if self.masked else None
        return self.policy.select_task_action(state, mask)


class GreedyActor(NamedTuple):
    """Selects what the `Policy` with the same weights would, and can be compiled."""

    q: ActionValues

    def select_action(self, state: Observation, rng: Generator) -> int:
        return int(self.q.get_values(state).argmax())


class RandomActor(NamedTuple):
    space: Space
    masked: MaskedEnvironment | None = None  # the environment, if only some actions are legal

    def select_action(self, state: Observation, rng: Generator) -> Action:
        if self.masked:
            return int(rng.choice(np.flatnonzero(self.masked.get_action_mask())))
        if isinstance(self.space, Discrete):
            return sample_index(self.space.n, rng)
        return self.space.sample_batch(1, rng)[0]


def run_episode(
    actor: Actor, environment: Environment, max_steps: int, rng: Generator
) -> tuple[float, int, bool]:
    """Return the return and the length of a new episode, and whether it terminated."""
    actor, environment = borrow_arrays(actor), borrow_arrays(environment)
    state, episode_return, length = environment.reset(rng), 0.0, 0
    terminated = truncated = False
    while not (terminated or truncated) and length < max_steps:
        action = actor.select_action(state, rng)
        state, reward, terminated, truncated = environment.step(action, rng)
        episode_return += reward
        length += 1
    return episode_return, length, terminated


def run_parallel_episodes(
    select_actions: Callable[[Observations, Generator], Actions],
    environment: VectorEnvironment,
    count: int,
    max_steps: int,
    rng: Generator,
    *,
    max_return: float = 0.0,
    max_regret: float = math.inf,
) -> Floats | None:
    """Return a row like the result of `run_episode` for each of the `count` episodes.

    If no episode can exceed `max_return`, return None as soon as the mean return is known to end
    more than `max_regret` below that.
    """
    is_running = np.ones(count, bool)
    observations = environment.reset(is_running, rng)
    returns, lengths, has_terminated = episodes = np.zeros((3, count))
    for _ in range(max_steps):
        actions = select_actions(observations, rng)
        observations, rewards, terminated, truncated = environment.step(actions, rng)
        returns += rewards * is_running
        lengths += is_running
        if np.count_nonzero(ended := terminated | truncated):
            has_terminated += terminated & is_running
            is_running &= ~ended
            if (max_return - returns[~is_running]).sum() > max_regret * count:
                return None
            if not is_running.any():
                break
    return episodes.T
