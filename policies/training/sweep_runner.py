"""Repeats jobs over seeds, for sweeps and figures alike, and yields the plot as it fills in.

Runs are grouped into batches, and batches are merged, in an order that depends on the request
alone. The result is therefore the same on any number of cores.
"""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import islice
from threading import Event, Lock
from time import perf_counter, thread_time
from typing import NamedTuple, Protocol

import numpy as np

from engine import InputError
from engine.arrays import Floats, Ints
from engine.settings import SettingSpec
from policies.core.plot import Plot, PlotSeries, PlotStatus
from policies.training.job import Job
from policies.training.pool import count_usable_cores
from policies.training.sweep_measurements import Measurement, RunBatch
from policies.training.sweep_statistics import Moments
from policies.user_code.process import IsolatedProcess

MAX_RUNS = 100_000  # of one job
MAX_TOTAL_EPISODES = 10**10  # over all jobs and runs
MAX_PARTIAL_POINTS = 500  # in each series of a plot that is not finished
REPORT_INTERVAL_SECONDS = 0.1
_MIN_PARALLEL_RUN_SECONDS = 0.0005
_MAX_BATCH_SIZE = 50
_CHUNK_SIZE = 10  # runs that share each numpy call for their statistics, and fit the CPU's cache
_MIN_BATCH_COUNT = 20  # for each job, if it has that many runs, so that the plot fills in smoothly


class Experiment(NamedTuple):
    job: Job
    measurement: Measurement


@dataclass
class Estimate:
    """An experiment's statistics over the runs that have finished."""

    x: Ints
    # [panel, point], followed by two more points: a run's mean, and that of its last tenth.
    moments: Moments | None = None
    diverged_count: int = 0
    stopped_count: int = 0  # runs that converged or reached their score
    last_stop_episode: int = 0

    @property
    def run_count(self) -> int:
        return self.moments.sample_count if self.moments else 0

    def get_curves(self) -> Floats:
        """Return the mean over runs, indexed by [panel, point]."""
        assert self.moments
        return self.moments.mean[:, :-2]

    def get_overall_mean(self) -> tuple[float, float]:
        """Return the mean over the runs and points of the first panel, and its margin of error."""
        if not self.moments:
            return np.nan, np.nan
        return float(self.moments.mean[0, -2]), float(self.moments.margin[0, -2])

    def create_series(self, panel: str, label: str, panel_index: int = 0) -> list[PlotSeries]:
        """Return the curve of `panel_index` as a series of `panel`, once a run has finished."""
        if not self.moments:
            return []
        mean, margin = self.moments.mean[panel_index], self.moments.margin[panel_index]
        length = len(self.x)
        if self.stopped_count == self.run_count:
            length = int(np.searchsorted(self.x, self.last_stop_episode)) + 1
        x, final = self.x[:length].astype(float), (float(mean[-1]), float(margin[-1]))
        return [PlotSeries(panel, label, x, mean[:length], margin[:length], self.run_count, final)]

    def describe_endings(self, label: str) -> list[str]:
        """Return notes, each starting with `label`, on the runs that ended early."""
        endings = (
            (self.diverged_count, "diverged, so part of the curve is missing"),
            (self.stopped_count, "converged or reached their score, and keep their last value"),
        )
        return [
            f"{label}: {count:,} of {self.run_count:,} runs {ending}."
            for count, ending in endings
            if count
        ]

    def add_batch(self, batch: RunBatch, moments: Moments) -> None:
        self.moments = self.moments.merge_with(moments) if self.moments else moments
        self.diverged_count += batch.diverged_count
        self.stopped_count += len(batch.stop_episodes)
        self.last_stop_episode = max([self.last_stop_episode, *batch.stop_episodes])


class PlotRequest(Protocol):
    """A sweep or a figure with its settings. It can be pickled, and is valid once constructed."""

    @property
    def experiments(self) -> Sequence[Experiment]: ...

    @property
    def seeds(self) -> range: ...

    def create_plot(self, estimates: Sequence[Estimate]) -> Plot:
        """Create the plot of `estimates`, which are in the order of `experiments`."""


def create_run_count_spec(name: str, default: int) -> SettingSpec:
    help = "How many runs, each with its own seed, are averaged."
    return SettingSpec(name, int, help, 1, MAX_RUNS, default=default, primary=True)


def check_total_episodes(jobs: Sequence[Job], run_count: int) -> None:
    total = run_count * sum(job.config.steps or job.config.episodes for job in jobs)
    if total > MAX_TOTAL_EPISODES:
        unit = "steps" if any(job.config.steps for job in jobs) else "episodes"
        raise InputError(
            f"all the runs together have {total:,} {unit}; the limit is {MAX_TOTAL_EPISODES:,}"
        )


def compute_plot(request: PlotRequest) -> Plot:
    """Compute every run of `request`, and return the finished plot."""
    return deque(iterate_plots(request), maxlen=1)[0]


def start_plot_process(request: PlotRequest) -> IsolatedProcess[Plot]:
    """Start a process whose results are the plots that `iterate_plots` yields for `request`."""
    return IsolatedProcess(
        partial(iterate_plots, request), is_final=lambda plot: plot.status == PlotStatus.FINISHED
    )


def iterate_plots(request: PlotRequest) -> Generator[Plot, None, None]:
    """Yield an empty plot before compiling, a partial one about ten times a second, and at last
    the finished one. Closing the iterator cancels the runs within milliseconds."""
    experiments, seeds = request.experiments, request.seeds
    estimates = [Estimate(measurement.get_x(job)) for job, measurement in experiments]
    yield replace(request.create_plot(estimates), status=PlotStatus.COMPILING, progress=0.0)
    templates = [measurement.prepare_job(job) for job, measurement in experiments]

    started, cancelled = perf_counter(), Event()
    batch_size = max(1, min(_MAX_BATCH_SIZE, len(seeds) // _MIN_BATCH_COUNT))
    batches = (
        (index, RunBatch(job, templates[index], seeds[start : start + batch_size], cancelled))
        for start in range(0, len(seeds), batch_size)
        for index, (job, _) in enumerate(experiments)
    )
    thread_count = count_usable_cores() if all(templates) else 1  # compiled loops release the GIL
    lock = Lock()
    measurers = [_BatchMeasurer(measurement, lock) for _, measurement in experiments]
    pending = deque[tuple[int, RunBatch, Future[Moments]]]()
    next_report_time = started
    with ThreadPoolExecutor(thread_count) as executor:
        try:
            while True:
                for index, batch in islice(batches, 4 * thread_count - len(pending)):
                    future = executor.submit(measurers[index].measure_batch, batch)
                    pending.append((index, batch, future))
                if not pending:
                    break
                if perf_counter() >= next_report_time:
                    done = sum(estimate.run_count for estimate in estimates)
                    done_with_partial = done + sum(batch.progress for _, batch, _ in pending)
                    yield replace(
                        request.create_plot(estimates).limit_points(MAX_PARTIAL_POINTS),
                        status=PlotStatus.RUNNING,
                        progress=done_with_partial / len(seeds) / len(experiments),
                        seconds=perf_counter() - started,
                    )
                    next_report_time = perf_counter() + REPORT_INTERVAL_SECONDS
                if wait([pending[0][2]], next_report_time - perf_counter()).done:
                    index, batch, future = pending.popleft()
                    estimates[index].add_batch(batch, future.result())
        finally:
            cancelled.set()
            executor.shutdown(cancel_futures=True)
    yield replace(request.create_plot(estimates), seconds=perf_counter() - started)


class _BatchMeasurer:
    """Batches of short runs take turns. They spend most of their time in Python, where threads
    that compete for the GIL are slower than one."""

    def __init__(self, measurement: Measurement, lock: Lock) -> None:
        self._measurement = measurement
        self._lock = lock
        self._has_short_runs = False

    def measure_batch(self, batch: RunBatch) -> Moments:
        with self._lock if self._has_short_runs else nullcontext():
            started = thread_time()
            moments = _compute_moments(self._measurement, batch)
            run_seconds = (thread_time() - started) / len(batch.seeds)
        self._has_short_runs |= run_seconds < _MIN_PARALLEL_RUN_SECONDS
        return moments


def _compute_moments(measurement: Measurement, batch: RunBatch) -> Moments:
    """Run every seed of `batch`, and return `measurement`'s statistics as `Estimate.moments`."""
    x = measurement.get_x(batch.job)
    point_counts = len(x), int(np.count_nonzero(x > 0.9 * x[-1]))

    def measure_seed(seed: int) -> Floats:
        batch.seed = seed
        curves = measurement.measure_run(batch)
        batch.report_progress(1)
        return curves

    def measure_chunk(start: int) -> Moments:
        runs = np.array([measure_seed(seed) for seed in batch.seeds[start : start + _CHUNK_SIZE]])
        means = [runs[..., -count:].sum(axis=-1, keepdims=True) / count for count in point_counts]
        return Moments.from_samples(np.concatenate([runs, *means], axis=-1))

    chunks = map(measure_chunk, range(0, len(batch.seeds), _CHUNK_SIZE))
    with np.errstate(over="ignore", invalid="ignore"):  # divergence is counted, not warned of
        return reduce(Moments.merge_with, chunks)
