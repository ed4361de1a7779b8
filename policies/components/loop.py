"""The agent-environment loop (Sutton and Barto, section 3.1), for any agent in any environment."""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats, Ints
from engine.environments.interfaces import (
    Environment,
    Observation,
    Observations,
    Space,
    store_observation,
)
from policies.compilation.compiler import borrow_arrays
from policies.core.interfaces import Agent, Transition


class EpisodeLog(NamedTuple):
    """One entry for each episode that ends. The loop stops when it is full."""

    returns: Floats
    lengths: Ints
    final_states: Observations
    terminated: Bools

    @classmethod
    def allocate_log(cls, space: Space, size: int) -> Self:
        return cls(
            np.zeros(size),
            np.zeros(size, np.int64),
            space.allocate_batch(size),
            np.zeros(size, bool),
        )


class EpisodeState(NamedTuple):
    """The episode in progress."""

    state: Observation
    episode_return: float = 0.0
    episode_length: int = 0


def run_steps(
    agent: Agent,
    environment: Environment,
    episode: EpisodeState,
    max_steps: int,
    log: EpisodeLog,
    rng: Generator,
) -> tuple[Observation, float, int, int, int, int, int, float]:
    """Return the fields of the new `EpisodeState`; the numbers of episodes, steps, updates and
    reported errors; and the sum of the squares of those errors."""
    agent, environment, log = borrow_arrays(agent), borrow_arrays(environment), borrow_arrays(log)
    state, episode_return, episode_length = episode
    episode_count = step_count = update_count = error_count = 0
    squared_error = 0.0
    while step_count < max_steps and episode_count < len(log.returns):
        action = agent.select_action(state, rng)
        next_state, reward, terminated, truncated = environment.step(action, rng)
        update = agent.update(
            Transition(state, action, reward, next_state, terminated, truncated), rng
        )
        state = next_state

        step_count += 1
        episode_length += 1
        episode_return += reward
        if update is not None:
            update_count += update.update_count
            error_count += 1
            squared_error += update.error * update.error
        if terminated or truncated:
            log.returns[episode_count], log.lengths[episode_count] = episode_return, episode_length
            log.terminated[episode_count] = terminated
            store_observation(log.final_states, episode_count, state)
            episode_count += 1
            state, episode_return, episode_length = environment.reset(rng), 0.0, 0
    counts = episode_count, step_count, update_count, error_count
    return (state, episode_return, episode_length, *counts, squared_error)
