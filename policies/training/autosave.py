"""Saving a run while it trains, so that a kill loses little."""

from pathlib import Path
from time import monotonic

from engine import InputError
from policies.policy_file import write_run
from policies.runs.run import Run
from policies.training.trainer import Trainer

INTERVAL_SECONDS = 2.0
# A large run is saved less often, so that saving takes this share of the time, up to a limit.
TIME_SHARE = 0.02
MAX_INTERVAL_SECONDS = 8.0


class Autosave:
    def __init__(self, trainer: Trainer, path: Path) -> None:
        self.error: str | None = None  # why the last save failed, if it did
        self._trainer = trainer
        self._path = path
        self._next_save_time = monotonic() + INTERVAL_SECONDS
        self._saved_steps = 0

    def save_if_due(self) -> None:
        if monotonic() >= self._next_save_time and self._trainer.step_count != self._saved_steps:
            self.save_run()

    def save_run(self) -> Run:
        """Save and return the run. A failure only sets `error`, so that training continues."""
        started = monotonic()
        run = self._trainer.get_run()
        try:
            write_run(run, self._path)
            self.error = None
        except InputError as error:
            self.error = str(error)
        interval = min((monotonic() - started) / TIME_SHARE, MAX_INTERVAL_SECONDS)
        self._next_save_time = monotonic() + max(interval, INTERVAL_SECONDS)
        self._saved_steps = self._trainer.step_count
        return run
