"""The Train screen's run: its speed, its pauses, its live settings and its throughput."""

import math
from collections import deque
from time import monotonic

from engine import InputError
from policies.core.metrics import Metrics
from policies.training.job import Job, get_metric_name
from policies.training.messages import (
    JobFinished,
    ProgressReport,
    SetHyperparameter,
    SetSpeed,
    StepOnce,
    WorkerCommand,
)
from policies.training.pool import JobHandle
from tui.formats import format_change
from tui.state.training_manager import TrainingManager

_STEP_RATES = (1, 5, 25, 200, 2000, None)  # steps a second; None is unlimited
FULL_SPEED = len(_STEP_RATES) - 1
_STREAM_GAP_SECONDS = 0.25


class RunController:
    def __init__(self, training_manager: TrainingManager) -> None:
        self.handle: JobHandle | None = None
        self.speed = FULL_SPEED
        self.is_paused = False
        # Whether the last report is one of a rapid series, and brings only further training.
        self.is_streaming = False
        self._previous_report: ProgressReport | None = None
        self._training_manager = training_manager
        self._chosen_speed = FULL_SPEED  # `speed` without the effect of `limit_speed`
        self._error_count = 0  # of the command errors that `raise_command_error` has seen
        # (time, update count, progress) at the last few reports
        self._samples: deque[tuple[float, float, float]] = deque(maxlen=20)

    @property
    def is_running(self) -> bool:
        return bool(self.handle and not self.handle.result)

    @property
    def is_at_full_speed(self) -> bool:
        return self.speed == FULL_SPEED and not self.is_paused

    @property
    def result(self) -> JobFinished | None:
        result = self.handle and self.handle.result
        return result if isinstance(result, JobFinished) else None

    @property
    def report(self) -> ProgressReport | None:
        return self.handle.report if self.handle else None

    @property
    def metrics(self) -> Metrics | None:
        """The run's logged rows, followed by the current values while it is running."""
        if self.result:
            return self.result.run.metrics
        return self.report.metrics if self.report else None

    def list_change_marks(self) -> list[tuple[float, str]]:
        """Return the episode and the label of each change that the user made during the run."""
        if not (self.handle and self.report):
            return []
        specs = self.handle.job.recipe.specs
        return [
            (change.episodes, format_change(change.setting, change.value, specs))
            for change in self.report.changes
        ]

    def get_live_values(self) -> dict[str, float]:
        """Return the current values of the settings that can change during the run, if any."""
        if not (self.handle and self.is_running):
            return {}
        job, report = self.handle.job, self.handle.report
        return {
            name: float(
                f"{report.now[get_metric_name(name)] if report else job.settings[name]:.3g}"
            )
            for name, spec in job.recipe.specs.items()
            if spec.live
            and job.settings[name] is not None  # None selects sample averages
            # A user's agent may keep the setting under another name.
            and not (report and math.isnan(report.now[get_metric_name(name)]))
        }

    def start_run(self, job: Job, *, paused: bool = False) -> None:
        self.handle = self._training_manager.start_job(job)
        self._error_count = 0
        self.set_paused(paused)

    def clear_run(self) -> None:
        """Forget a run that has ended, so that its charts disappear."""
        self.handle = None
        self._samples.clear()

    def set_paused(self, paused: bool) -> None:
        self.is_paused = paused
        self._samples.clear()
        self.send_command(SetSpeed(0 if paused else _STEP_RATES[self.speed]))

    def change_speed(self, offset: int) -> None:
        self.speed = self._chosen_speed = min(FULL_SPEED, max(0, self.speed + offset))
        self.set_paused(self.is_paused)

    def limit_speed(self, steps_per_second: float) -> None:
        """Slow down to the lowest speed of at least `steps_per_second`, and below full speed."""
        slower_count = sum(rate < steps_per_second for rate in _STEP_RATES if rate)
        self.speed = min(self.speed, slower_count, FULL_SPEED - 1)
        self.set_paused(self.is_paused)

    def restore_speed(self) -> None:
        """Undo `limit_speed`, for the next run."""
        self.speed = self._chosen_speed

    def raise_command_error(self) -> None:
        """Raise `InputError` if the worker has refused a command since the last call."""
        if self.report and (errors := self.report.command_errors[self._error_count :]):
            self._error_count += len(errors)
            raise InputError(errors[-1])

    def step_once(self) -> None:
        self.set_paused(True)
        self.send_command(StepOnce())

    def set_hyperparameter(self, name: str, value: float) -> None:
        self.send_command(SetHyperparameter(name, value))

    def stop_run(self) -> None:
        if self.handle:
            self._training_manager.pool.stop_job(self.handle)

    def send_command(self, command: WorkerCommand) -> None:
        if self.handle and self.is_running:
            self._training_manager.pool.send_command(self.handle, command)

    def record_progress(self) -> None:
        if report := self.report:
            now, previous = monotonic(), self._previous_report
            self.is_streaming = bool(
                self.is_at_full_speed
                and self._samples
                and now - self._samples[-1][0] < _STREAM_GAP_SECONDS
                and previous
                and previous.step_count
                and previous.changes == report.changes
            )
            self._previous_report = report
            self._samples.append((now, report.now["updates"], report.progress))

    def estimate_rate_and_time_left(self) -> tuple[float, float | None]:
        """Return the updates per second and the seconds left, from the last few reports."""
        if len(self._samples) < 2 or self.is_paused:
            return 0, None
        first, last = self._samples[0], self._samples[-1]
        seconds, updates, progress = (end - start for end, start in zip(last, first, strict=True))
        seconds_left = (1 - last[2]) * seconds / progress if progress else None
        return updates / max(seconds, 1e-3), seconds_left
