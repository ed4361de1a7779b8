"""The opponent in Play: the levels of a run, which is replaced as its training goes on."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from engine import InputError
from policies.core.checkpoint import Checkpoint
from policies.games.levels import Level, list_levels
from policies.policy_file import read_run
from policies.runs.run import Run, RunInfo, StopReason
from policies.training.job import Job
from policies.training.messages import JobFinished
from policies.training.pool import JobHandle
from policies.training.trainer import Trainer
from tui.screens.shared.agent_selection import AgentSelection
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.training_manager import TrainingManager


def _list_level_checkpoints(run: Run) -> list[Checkpoint]:
    return [level.checkpoint for level in list_levels(run.history)]


class Opponent(AgentSelection):
    def __init__(
        self,
        job: Job,
        training_manager: TrainingManager,
        owner: TaskOwner,
        get_highest_cleared_level: Callable[[], int],
    ) -> None:
        super().__init__(training_manager, _list_level_checkpoints, get_highest_cleared_level)
        self.job = job  # which trains the default opponent
        self.levels: list[Level] = []
        self._get_highest_cleared_level = get_highest_cleared_level
        self._load_task = BackgroundTask(owner)
        self._loaded_save_time = 0

    @property
    def level(self) -> Level | None:
        return self.levels[self.checkpoint_index] if self.levels else None

    @property
    def unlocked_count(self) -> int:
        """The number of open levels. Only the default run's named levels must be earned."""
        is_open = self.is_pinned or not any(level.player.simulations for level in self.levels)
        return len(self.levels) if is_open else self._get_highest_cleared_level() + 1

    def select_run(self, run: Run, *, is_pinned: bool = True) -> None:
        self._load_task.cancel()
        super().select_run(run, is_pinned=is_pinned)
        self.levels = list_levels(run.history)

    def shift_checkpoint(self, offset: int) -> None:
        if self.unlocked_count <= self.checkpoint_index + offset < len(self.levels):
            raise InputError(f"win at level {self.unlocked_count} to unlock the next")
        super().shift_checkpoint(offset)

    def _replace_run(self, run: Run) -> None:
        """Select `run`, keep following the training, and keep the level if it is comparable."""
        handle, index, level_count = self.handle, self.checkpoint_index, len(self.levels)
        self.select_run(run, is_pinned=False)
        self.handle = handle
        if len(self.levels) == level_count:
            self.checkpoint_index = min(index, self.checkpoint_index)

    def _replace_run_if_better(self, run: Run) -> None:
        if not self.run or run.info.final_checkpoint.rank > self.run.info.final_checkpoint.rank:
            self._replace_run(run)

    def find_default_run(self) -> None:
        """Load the best saved run, and train one unless some training has run to its end."""
        manager, job = self._training_manager, self.job

        def is_suitable(info: RunInfo) -> bool:
            return info.has_environment(job.recipe.environment)

        def is_complete(info: RunInfo) -> bool:
            return info.stop_reason != StopReason.STOPPED or info.episodes >= job.config.episodes

        def select_or_train(run: Run | None) -> None:
            infos = [info for _, info in manager.list_runs().entries if is_suitable(info)]
            if run:
                self._replace_run_if_better(run)
            if not (run and any(map(is_complete, infos))):
                self.start_training(job)

        if self.is_pinned:
            self.run, self.is_pinned, self.levels = None, False, []
        self._load_task.submit(partial(manager.find_best_run, is_suitable), select_or_train)

    def start_training(self, job: Job) -> None:
        """Start `job`, or follow its run in progress, whose speed a second one would halve."""
        manager = self._training_manager
        handles = (each for each in manager.handles if each.job.recipe == job.recipe)
        self.is_pinned, self.handle = False, next(handles, None) or manager.get_or_start_job(job)
        if self.run:
            self._replace_run(self.run)  # a chosen run may have been at a locked level
        else:  # level 1 is the untrained agent, so it need not wait for the compiler
            self._load_task.submit(lambda: Trainer(job).get_run(), self._replace_run_if_better)

    def handle_job_update(self, handle: JobHandle) -> bool:
        if handle is not self.handle:
            return False
        if handle.result:
            self.handle = None
        if isinstance(handle.result, JobFinished):
            self._replace_run(handle.result.run)
        return True

    def load_latest_save(self) -> None:
        if self.handle and not self._load_task.is_pending:
            with suppress(OSError):  # nothing is saved yet
                path = self.handle.path
                if (save_time := path.stat().st_mtime_ns) != self._loaded_save_time:
                    self._loaded_save_time = save_time
                    self._load_task.submit(partial(read_run, path), self._replace_run_if_better)
