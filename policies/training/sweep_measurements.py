"""What a sweep or a figure records of each run."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, fields, replace
from functools import cache, lru_cache
from threading import Event
from typing import Any, Protocol, cast

import numpy as np

from engine import InputError
from engine.arrays import Floats, Ints
from engine.environments.interfaces import Task
from policies.components.agent_learner import AgentLearner
from policies.core.interfaces import CompilableLearner, Learner, Progress
from policies.runs.run import StopReason
from policies.training.job import Job
from policies.training.trainer import MAX_SQUARED_ERROR, Trainer

MAX_POINTS = 10_000  # a curve up to this long has a point for each episode or step
BIN_COUNT = 1000  # a longer curve has this many points, each the mean since the previous one
EPISODE_METRICS = ("episode_return", "episode_steps")


@cache
def create_grid(length: int) -> Ints:
    """Return the episodes or steps, counted from 1, at which a curve of `length` has a point."""
    point_count = length if length <= MAX_POINTS else BIN_COUNT
    return np.arange(1, point_count + 1) * length // point_count


class RunBatch:
    """Starts the runs of one job that one thread makes, and tracks how far they have come."""

    def __init__(
        self, job: Job, template: AgentLearner | None, seeds: range, cancelled: Event
    ) -> None:
        self.job = job
        self.task = job.task
        self.seeds = seeds
        self.seed = seeds[0]  # of the present run
        self.progress = 0.0  # in runs
        self.diverged_count = 0
        self.stop_episodes: list[int] = []  # of the runs that converged or reached their score
        self._template = template
        self._cancelled = cancelled
        self._rng = np.random.default_rng(0)
        self._has_seeded_task = any(field.name == "seed" for field in fields(job.task))

    def create_learner(self) -> Learner:
        """Create a learner that learns exactly as that of `job.with_settings(seed=seed)` does."""
        job = self.job
        if not self._template:
            return _compile_learner(job.with_settings(seed=self.seed).create_learner())
        # Validating a job and passing numba a new generator take longer than a bandit's whole run.
        self._rng.bit_generator.state = _compute_rng_state(self.seed)
        if self._has_seeded_task:
            self.task = _create_seeded_task(job.task, self.seed)
        return self._template.create_untrained_copy(cast(Task, self.task), self._rng)

    def report_progress(self, fraction: float) -> None:
        """Record how much of the present run is done, or raise `CancelledError`."""
        self.progress = self.seed - self.seeds.start + fraction
        if self._cancelled.is_set():
            raise CancelledError

    def iterate_progress(self, learner: Learner, start: int, stop: int) -> Iterator[Progress]:
        """Train from episode `start` to episode `stop`, unless the run converges or diverges."""
        while start < stop:
            self.report_progress(start / self.job.config.episodes)
            progress = learner.advance(learner.steps_per_call, stop - start)
            if self.record_divergence(progress):
                return
            yield progress
            if progress.converged:
                return
            start += len(progress.returns) + progress.sweep_count

    def train_between(self, learner: Learner, start: int, stop: int) -> None:
        for _ in self.iterate_progress(learner, start, stop):
            pass

    def record_divergence(self, progress: Progress) -> bool:
        has_diverged = progress.diverged or not progress.squared_error < MAX_SQUARED_ERROR
        self.diverged_count += has_diverged
        return has_diverged


# Consecutive batches run different jobs with the same seeds, so each is computed once for all.
@lru_cache(maxsize=256)
def _compute_rng_state(seed: int) -> Any:
    return np.random.PCG64(seed).state


@lru_cache(maxsize=256)
def _create_seeded_task(task: Any, seed: int) -> Any:
    return replace(task, seed=seed)


def create_template(job: Job) -> AgentLearner | None:
    """Return the compiled learner of `job`, or None if its agent cannot be compiled."""
    learner = _compile_learner(job.create_learner())
    return learner if isinstance(learner, AgentLearner) and learner.can_compile else None


def _compile_learner(learner: Learner) -> Learner:
    if isinstance(learner, CompilableLearner) and learner.can_compile:
        learner.compile_loop()
    return learner


class Measurement(Protocol):
    def prepare_job(self, job: Job) -> AgentLearner | None:
        """Import and compile what `job` needs, or raise `InputError`. Return a compiled learner
        for each run to copy, or None if runs start from the job and cannot share threads."""

    def get_x(self, job: Job) -> Ints:
        """Return the episode or step of each point of a curve of `job`."""

    def measure_run(self, batch: RunBatch) -> Floats:
        """Return the curves [panel, point] of a run with `batch.seed`; NaN after divergence."""


@dataclass(frozen=True)
class EpisodeMeasurement:
    """Quantities of the training episodes, which need no evaluation.

    Each is one of `EPISODE_METRICS`, or an outcome's name for the percentage that end in it.
    """

    quantities: Sequence[str]
    diverged_length: int | None = None  # a run with an episode this long counts as diverged

    def prepare_job(self, job: Job) -> AgentLearner | None:
        return create_template(job)

    def get_x(self, job: Job) -> Ints:
        return create_grid(job.config.episodes)

    def measure_run(self, batch: RunBatch) -> Floats:
        total, grid, start = batch.job.config.episodes, self.get_x(batch.job), 0
        values = np.zeros((len(self.quantities), len(grid)))
        for progress in batch.iterate_progress(batch.create_learner(), 0, total):
            if self.diverged_length and (progress.lengths >= self.diverged_length).any():
                batch.diverged_count += 1
                break
            stop = min(total, start + len(progress.returns))  # parallel episodes can overshoot
            bins = (
                np.searchsorted(grid, np.arange(start, stop), "right")
                if total > len(grid)
                else None
            )
            for index, quantity in enumerate(self.quantities):
                samples = _get_quantity(batch, progress, quantity)[: stop - start]
                if bins is None:
                    values[index, start:stop] = samples
                else:
                    values[index] += np.bincount(bins, samples, len(grid))
            start = stop
        if total > len(grid):
            values /= np.diff(grid, prepend=0)
        if start < total:
            values[:, grid > start] = np.nan
        return values


def _get_quantity(batch: RunBatch, progress: Progress, quantity: str) -> Floats | Ints:
    if quantity in EPISODE_METRICS:
        return progress.returns if quantity == "episode_return" else progress.lengths
    outcome = next(key for key, name in batch.task.outcome_names.items() if name == quantity)
    percentages: Floats = 100.0 * (progress.outcomes == outcome)
    return percentages


@dataclass(frozen=True)
class TrainerMeasurement:
    """Any metric that the trainer logs. A run that stops early keeps its last value."""

    metric: str

    def prepare_job(self, job: Job) -> None:
        trainer = Trainer(job)
        trainer.compile_loop()
        is_logged_later = self.metric in (*EPISODE_METRICS, "loss")
        if not is_logged_later and np.isnan(trainer.get_row().get(self.metric, np.nan)):
            raise InputError(f"{job.recipe.environment.label} has no metric {self.metric}")

    def get_x(self, job: Job) -> Ints:
        """Return points that are dense at the start of a long `job`, which may converge there."""
        if (total := job.config.steps or job.config.episodes) <= MAX_POINTS:
            return create_grid(total)
        return np.unique(np.geomspace(1, total, 5 * BIN_COUNT).round().astype(int))

    def measure_run(self, batch: RunBatch) -> Floats:
        trainer = Trainer(batch.job.with_settings(seed=batch.seed))
        trainer.compile_loop()
        while not trainer.stop_reason:
            batch.report_progress(trainer.progress)
            trainer.advance()
        metrics, grid = trainer.history.get_metrics(), self.get_x(batch.job)
        x = metrics["steps" if batch.job.config.steps else "episodes"]
        is_known = ~np.isnan(metrics[self.metric])
        values = np.full(len(grid), np.nan)
        if is_known.any():
            values = np.interp(grid, x[is_known], metrics[self.metric][is_known])
        if trainer.stop_reason == StopReason.DIVERGED:
            batch.diverged_count += 1
            values[grid > x[-1]] = np.nan
        elif trainer.stop_reason != StopReason.COMPLETED:
            batch.stop_episodes.append(trainer.episode_count)
        return values[None]
