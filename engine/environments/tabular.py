"""A finite Markov decision process as arrays, and the environments that sample from one."""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats, Ints
from engine.environments.interfaces import Discrete
from engine.sampling import sample_categorical, sample_index

MAX_EPISODE_STEPS = 100_000


class TabularModel(NamedTuple):
    """The dynamics p(s', r | s, a). A *branch* is one possible result of an action."""

    probabilities: Floats  # [state, action, branch]
    next_states: Ints  # [state, action, branch]
    rewards: Floats  # [state, action, branch]
    terminated: Bools  # [state, action, branch]
    start_states: Ints  # a state may appear several times
    start_probabilities: Floats = np.zeros(0)  # of each of `start_states`; empty if all are equal


def get_start_distribution(model: TabularModel) -> Floats:
    """Return the probability that an episode of `model` starts in each state."""
    weights = model.start_probabilities if len(model.start_probabilities) else None
    totals = np.bincount(model.start_states, weights, len(model.next_states))
    distribution: Floats = totals / totals.sum()
    return distribution


def compute_expected_rewards(model: TabularModel) -> Floats:
    """Return the mean reward r(s, a) of each [state, action] in `model`."""
    rewards: Floats = (model.probabilities * model.rewards).sum(axis=2)
    return rewards


def find_nonterminal_states(model: TabularModel) -> Ints:
    """Return the states of `model`, except those where every action ends in place unrewarded."""
    stays = model.next_states == np.arange(len(model.next_states))[:, None, None]
    is_absorbing = (stays & model.terminated & (model.rewards == 0)) | (model.probabilities == 0)
    return np.flatnonzero(~is_absorbing.all(axis=(1, 2)))


class TabularEnvironment(NamedTuple):
    """The environment of every finite task, so that each algorithm is compiled once for all."""

    model: TabularModel
    max_steps: int
    columns: int
    episode: Ints  # the current state, and the steps taken so far

    @classmethod
    def create(cls, model: TabularModel, max_steps: int, columns: int = 1) -> Self:
        dtypes = (np.float64, np.int64, np.float64, np.bool_, np.int64, np.float64)
        arrays = (
            np.require(array, dtype, ["C", "W"]) for array, dtype in zip(model, dtypes, strict=True)
        )
        return cls(TabularModel(*arrays), max_steps, columns, np.zeros(2, np.int64))

    @property
    def observation_space(self) -> Discrete:
        return Discrete(len(self.model.next_states), self.columns)

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.model.next_states.shape[1])

    def reset(self, rng: Generator) -> int:
        if len(self.model.start_probabilities):
            index = sample_categorical(self.model.start_probabilities, rng)
        else:
            index = sample_index(len(self.model.start_states), rng)
        state = int(self.model.start_states[index])
        self.episode[0], self.episode[1] = state, 0
        return state

    def step(self, action: int, rng: Generator) -> tuple[int, float, bool, bool]:
        model, state, branch = self.model, self.episode[0], 0
        if model.probabilities[state, action, 0] < 1:
            branch = sample_categorical(model.probabilities[state, action], rng)
        next_state = int(model.next_states[state, action, branch])
        terminated = bool(model.terminated[state, action, branch])
        self.episode[0] = next_state
        self.episode[1] += 1
        truncated = bool(self.episode[1] >= self.max_steps) and not terminated
        return next_state, float(model.rewards[state, action, branch]), terminated, truncated


class TabularVectorEnvironment:
    """A batch of `count` episodes of one model, stepped together by array operations."""

    def __init__(self, model: TabularModel, max_steps: int, count: int) -> None:
        self._model = model
        self._max_steps = max_steps
        self._states = np.zeros(count, np.int64)
        self._step_counts = np.zeros(count, np.int64)

    def reset(self, mask: Bools, rng: Generator) -> Ints:
        starts, probabilities = self._model.start_states, self._model.start_probabilities
        self._states = self._states.copy()  # the caller may still hold the last observations
        self._states[mask] = rng.choice(
            starts, np.count_nonzero(mask), p=probabilities if len(probabilities) else None
        )
        self._step_counts[mask] = 0
        return self._states

    def step(self, actions: Ints, rng: Generator) -> tuple[Ints, Floats, Bools, Bools]:
        model = self._model
        branches: Ints | int = 0
        if model.probabilities.shape[2] > 1:
            cumulative = model.probabilities[self._states, actions].cumsum(axis=1)
            draws = rng.random((len(actions), 1)) * cumulative[:, -1:]
            branches = (draws < cumulative).argmax(axis=1)
        index = self._states, actions, branches
        self._states, terminated = model.next_states[index], model.terminated[index]
        self._step_counts += 1
        truncated = (self._step_counts >= self._max_steps) & ~terminated
        return self._states, model.rewards[index], terminated, truncated
