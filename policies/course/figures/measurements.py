"""Curves that only figures need."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats, Ints
from engine.environments.interfaces import Task
from engine.environments.tabular import find_nonterminal_states
from engine.environments.tabular_task import get_fixed_policy
from engine.solvers.value_iteration import compute_state_values
from policies.components.agent_learner import AgentLearner
from policies.core.interfaces import RunConfig, Transition, Update
from policies.training.job import Job
from policies.training.sweep_measurements import RunBatch, create_grid, create_template


@dataclass(frozen=True)
class CumulativeMeasurement:
    """The number or total reward of the episodes that have ended, by time step."""

    quantity: Literal["episodes", "reward"]

    def prepare_job(self, job: Job) -> AgentLearner | None:
        return create_template(job)

    def get_x(self, job: Job) -> Ints:
        assert job.config.steps
        return create_grid(job.config.steps)

    def measure_run(self, batch: RunBatch) -> Floats:
        learner, grid = batch.create_learner(), self.get_x(batch.job)
        total, step_count, last_end = int(grid[-1]), 0, 0
        increments = np.zeros(len(grid))
        while step_count < total:
            batch.report_progress(step_count / total)
            progress = learner.advance(min(learner.steps_per_call, total - step_count), total)
            if batch.record_divergence(progress):
                increments[grid > step_count] = np.nan
                break
            amounts = progress.returns if self.quantity == "reward" else 1
            np.add.at(
                increments, np.searchsorted(grid, last_end + progress.lengths.cumsum()), amounts
            )
            step_count += progress.step_count
            last_end += int(progress.lengths.sum())
        return increments.cumsum()[None]


class ValueRecorder(NamedTuple):
    """An agent that wraps `agent`, and copies its state values after certain episodes.

    Returning to Python for each copy would take far longer than the episodes do.
    """

    agent: Any  # a prediction method
    episodes: Ints  # [row] -> the episode after which that row of `history` is written
    history: Floats  # [row, state]
    counts: Ints  # the episodes that have ended, and the rows that are written

    def select_action(self, state: int, rng: Generator) -> int:
        return self.agent.select_action(state, rng)  # type: ignore[no-any-return]

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        update: Update | None = self.agent.update(transition, rng)
        if transition.terminated or transition.truncated:
            self.counts[0] += 1
            row = self.counts[1]
            if row < len(self.episodes) and self.episodes[row] == self.counts[0]:
                for state, value in enumerate(self.agent.v.values):
                    self.history[row, state] = value
                self.counts[1] += 1
        return update

    @classmethod
    def wrap_agent(cls, agent: Any, episode_count: int) -> Self:
        episodes = create_grid(episode_count)
        history = np.full((len(episodes), len(agent.v.values)), np.nan)
        return cls(agent, episodes, history, np.zeros(2, np.int64))

    def create(self, config: RunConfig, task: Task, rng: Generator, weights: None) -> Self:
        return self.wrap_agent(self.agent.create(config, task, rng, weights), config.episodes)


class ValueErrorMeasurement:
    """The root-mean-square error of the predicted values, with equal weight on each state."""

    def prepare_job(self, job: Job) -> AgentLearner:
        learner: Any = job.create_learner()
        learner.agent = ValueRecorder.wrap_agent(learner.agent, job.config.episodes)
        learner.compile_loop()
        return learner  # type: ignore[no-any-return]

    def get_x(self, job: Job) -> Ints:
        return create_grid(job.config.episodes)

    def measure_run(self, batch: RunBatch) -> Floats:
        learner: Any = batch.create_learner()
        batch.train_between(learner, 0, batch.job.config.episodes)
        states, true_values = _compute_true_values(batch.task, batch.job.settings["discount"])
        errors = learner.agent.history[:, states] - true_values
        root_mean_squares: Floats = np.sqrt((errors**2).mean(axis=1))
        return root_mean_squares[None]


@lru_cache(maxsize=1)
def _compute_true_values(task: Any, discount: float) -> tuple[Ints, Floats]:
    """Return the nonterminal states of `task`, and their values under its fixed policy."""
    states = find_nonterminal_states(task.model)
    return states, compute_state_values(task.model, get_fixed_policy(task), discount)[states]
