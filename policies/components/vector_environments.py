"""Many episodes of a compiled environment side by side, stepped in one call of machine code."""

from typing import Any

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats
from engine.environments.interfaces import (
    Actions,
    Box,
    Observations,
    Task,
    VectorEnvironment,
    store_observation,
)
from policies.compilation.compiler import borrow_arrays, compile_function, is_compilable


def reset_episodes(
    environment: Any, episodes: Floats, mask: Bools, observations: Observations, rng: Generator
) -> None:
    """Restart the rows of `episodes` that `mask` marks, and set their `observations`."""
    environment = borrow_arrays(environment)
    for index in range(len(episodes)):
        if mask[index]:
            store_observation(observations, index, environment.reset(rng))
            store_observation(episodes, index, environment.episode)


def step_episodes(
    environment: Any,
    episodes: Floats,
    actions: Actions,
    results: tuple[Observations, Floats, Bools, Bools],
    rng: Generator,
) -> None:
    """Step each row of `episodes` through `environment` in turn, and fill `results`."""
    environment = borrow_arrays(environment)
    observations, rewards, terminated, truncated = results
    for index in range(len(episodes)):
        for column in range(episodes.shape[1]):
            environment.episode[column] = episodes[index, column]
        result = environment.step(actions[index], rng)
        store_observation(observations, index, result[0])
        rewards[index], terminated[index], truncated[index] = result[1], result[2], result[3]
        store_observation(episodes, index, environment.episode)


class CompiledVectorEnvironment:
    """Runs `count` episodes of a compilable `environment` whose whole state is in `episode`."""

    def __init__(self, environment: Any, count: int) -> None:
        self._environment = environment
        self._episodes = np.zeros((count, len(environment.episode)))
        self._observations: Observations = environment.observation_space.allocate_batch(count)
        actions, rng = environment.action_space.allocate_batch(count), np.random.default_rng(0)
        self._action_type = actions.dtype
        shared = environment, self._episodes
        mask = np.zeros(count, bool)
        self._reset = compile_function(reset_episodes, *shared, mask, self._observations, rng)
        self._step = compile_function(
            step_episodes, *shared, actions, self._allocate_results(), rng
        )

    def _allocate_results(self) -> tuple[Observations, Floats, Bools, Bools]:
        count = len(self._episodes)
        observations = np.empty_like(self._observations)
        return observations, np.empty(count), np.empty(count, bool), np.empty(count, bool)

    def reset(self, mask: Bools, rng: Generator) -> Observations:
        self._observations = self._observations.copy()  # the caller may still hold the last ones
        self._reset(self._environment, self._episodes, mask, self._observations, rng)
        return self._observations

    def step(self, actions: Actions, rng: Generator) -> tuple[Observations, Floats, Bools, Bools]:
        results = self._allocate_results()
        actions = np.ascontiguousarray(actions, self._action_type)
        self._step(self._environment, self._episodes, actions, results, rng)
        self._observations = results[0]
        return results


def create_fast_vector_environment(
    task: Task, count: int, *, for_evaluation: bool = False
) -> VectorEnvironment | None:
    """Create `count` episodes of `task` that cost little more than one, if that is possible."""
    if own := task.create_vector_environment(count):
        return own
    create = task.create_evaluation_environment if for_evaluation else task.create_environment
    if isinstance(task.observation_space, Box) and is_compilable(environment := create()):
        return CompiledVectorEnvironment(environment, count)
    return None


def compile_vector_environment(task: Task) -> None:
    """Compile in advance whatever `create_fast_vector_environment` would for `task`."""
    if isinstance(task.observation_space, Box):
        create_fast_vector_environment(task, 1)
