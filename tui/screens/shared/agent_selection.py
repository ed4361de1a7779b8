"""The agent on a screen: its run, its checkpoint, and the job that trains one if none fits."""

from collections.abc import Callable

from engine import InputError
from policies.core.checkpoint import Checkpoint
from policies.core.policy import Policy
from policies.runs.run import Run, RunInfo
from policies.training.job import Job
from policies.training.messages import JobFinished
from policies.training.pool import JobHandle
from policies.training.resuming import is_interrupted
from tui.state.training_manager import TrainingManager


class AgentSelection:
    def __init__(
        self,
        training_manager: TrainingManager,
        list_checkpoints: Callable[[Run], list[Checkpoint]] = lambda run: run.history,
        get_default_index: Callable[[], int] | None = None,
    ) -> None:
        """Offer the checkpoints that `list_checkpoints` gives for a run.

        The last is selected first or, unless the user chose the run, that at `get_default_index`.
        """
        self.run: Run | None = None
        self.is_pinned = False  # the user chose the run, so a better one never replaces it
        self.checkpoints: list[Checkpoint] = []
        self.checkpoint_index = 0
        self.handle: JobHandle | None = None  # while an agent is being trained for this screen
        self._training_manager = training_manager
        self._list_checkpoints, self._get_default_index = list_checkpoints, get_default_index

    @property
    def checkpoint(self) -> Checkpoint | None:
        return self.checkpoints[self.checkpoint_index] if self.checkpoints else None

    @property
    def policy(self) -> Policy | None:
        return self.checkpoint.policy if self.checkpoint else None

    @property
    def is_at_last_checkpoint(self) -> bool:
        return self.checkpoint_index == len(self.checkpoints) - 1

    def select_run(self, run: Run, *, is_pinned: bool = True) -> None:
        self.run, self.is_pinned, self.handle = run, is_pinned, None
        self.checkpoints = self._list_checkpoints(run)
        self.checkpoint_index = len(self.checkpoints) - 1
        if self._get_default_index and not is_pinned:
            self.checkpoint_index = min(self.checkpoint_index, self._get_default_index())

    def find_or_train(self, is_suitable: Callable[[RunInfo], bool], job: Job) -> None:
        """Select the best saved run that `is_suitable` or, if there is none, start `job`."""
        if not self.select_best_run(is_suitable):
            self.start_training(job)

    def select_best_run(self, is_suitable: Callable[[RunInfo], bool]) -> bool:
        """Select the best finished run that `is_suitable`, and return whether there is one."""
        self.is_pinned, current = False, self.run
        best = self._training_manager.find_best_run(
            lambda info: is_suitable(info) and not is_interrupted(info)
        )
        is_outscored = (
            best
            and current
            and best.info.final_checkpoint.rank > current.info.final_checkpoint.rank
        )
        if current and is_suitable(current.info) and not is_outscored:
            self.handle = None
        elif best:
            self.select_run(best, is_pinned=False)
        else:
            return False
        return True

    def start_training(self, job: Job) -> None:
        self.is_pinned, self.handle = False, self._training_manager.get_or_start_job(job)

    def handle_job_update(self, handle: JobHandle) -> bool:
        """Return whether `handle` is this agent's job, and select its run if it has finished."""
        if handle is not self.handle:
            return False
        if isinstance(handle.result, JobFinished):
            self.select_run(handle.result.run, is_pinned=False)
        elif handle.result:
            self.handle = None
        return True

    def shift_checkpoint(self, offset: int) -> None:
        if len(self.checkpoints) == 1:
            raise InputError("this policy has no earlier checkpoints")
        index = self.checkpoint_index + offset
        self.checkpoint_index = max(0, min(len(self.checkpoints) - 1, index))
