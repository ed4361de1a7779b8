"""The metrics and the checkpoints of a run in progress."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from engine.arrays import Floats
from policies.core.checkpoint import Checkpoint
from policies.core.interfaces import Progress
from policies.core.metrics import Row, get_row, stack_rows
from policies.runs.run import Run

MAX_CHECKPOINTS = 16
MAX_WEIGHT_BYTES = 31 * 2**20  # with its metrics, a saved run stays under 32 MiB


class History:
    def __init__(self, parent: Run | None) -> None:
        self.checkpoints: list[Checkpoint] = list(parent.checkpoints) if parent else []
        self.rows: list[Row] = []
        if parent:
            self.rows = [get_row(parent.metrics, index) for index in range(len(parent.curve))]
        self._stacked = stack_rows([])

    def get_metrics(self) -> dict[str, Floats]:
        """Return the rows as columns. Only rows that are new since the last call are stacked."""
        stacked, count = self._stacked, len(self._stacked["episodes"])
        self._stacked = (
            {
                name: np.concatenate([stacked.get(name, np.full(count, np.nan)), values])
                for name, values in stack_rows(self.rows[count:]).items()
            }
            if count < len(self.rows)
            else stacked
        )
        return self._stacked

    def add_checkpoint(self, checkpoint: Checkpoint) -> None:
        self.checkpoints = thin_checkpoints([*self.checkpoints, checkpoint])


def thin_checkpoints(checkpoints: Sequence[Checkpoint]) -> list[Checkpoint]:
    """Return as many of `checkpoints` as the two limits allow, with the first and the last."""
    kept = list(checkpoints)
    byte_count = sum(weights.nbytes for weights in kept[-1].policy.weights.values())
    while len(kept) > max(2, min(MAX_CHECKPOINTS, MAX_WEIGHT_BYTES // max(1, byte_count))):
        # Spread them evenly over log time and over the score, so that they are dense at the
        # start and wherever the agent changed most.
        log_time = np.log1p([each.info.updates for each in kept])
        best_scores = np.maximum.accumulate([each.info.score or 0 for each in kept])
        positions = log_time / max(log_time[-1], 1) + best_scores
        del kept[int((positions[2:] - positions[:-2]).argmin()) + 1]
    return kept


class Totals:
    """Sums since the last logged row."""

    def __init__(self) -> None:
        self._squared_error = self._return = 0.0
        self._error_count = self._step_count = self._episode_count = 0
        self._samples: defaultdict[str, list[float]] = defaultdict(list)  # of the learner's metrics

    def add_updates(self, progress: Progress) -> None:
        self._squared_error += progress.squared_error
        self._error_count += progress.error_count
        for metrics in progress.metrics:
            for name, value in metrics.items():
                self._samples[name].append(value)

    def add_episodes(self, progress: Progress, episodes: slice) -> None:
        self._return += float(progress.returns[episodes].sum())
        self._step_count += int(progress.lengths[episodes].sum())
        self._episode_count += len(progress.returns[episodes])

    def get_means(self) -> dict[str, float]:
        """Return the mean of each metric of which there is a sample."""
        means = {name: fmean(values) for name, values in self._samples.items()}
        if self._error_count:
            means["loss"] = self._squared_error / self._error_count
        if self._episode_count:
            means["episode_return"] = self._return / self._episode_count
            means["episode_steps"] = self._step_count / self._episode_count
        return means
