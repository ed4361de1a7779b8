"""The app's training runs. The app owns them, so they continue behind any screen."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from textual.message_pump import MessagePump
from textual.timer import Timer

from engine import InputError
from policies.policy_file import read_run
from policies.runs.run import Run, RunInfo
from policies.storage import run_store
from policies.training.job import Job
from policies.training.messages import JobFinished
from policies.training.pool import JobHandle, WorkerPool
from policies.training.resuming import plan_automatic_run

POLL_SECONDS = 0.03


class TrainingManager:
    def __init__(self, timer_owner: MessagePump, on_update: "Callable[[JobHandle], None]") -> None:
        self.handles: list[JobHandle] = []  # of unfinished jobs
        self.unsaved: dict[Path, Run] = {}  # finished runs that only memory holds
        self._timer_owner, self._on_update = timer_owner, on_update
        self._shared_handles: dict[Job, JobHandle] = {}
        self._timer: Timer | None = None

    @cached_property
    def pool(self) -> WorkerPool:
        return WorkerPool()

    def start_job(self, job: Job, path: Path | None = None, *, urgent: bool = True) -> JobHandle:
        path = path or run_store.create_run_path(job.name)
        self.handles.append(handle := self.pool.submit_job(job, path, urgent=urgent))
        self._timer = self._timer or self._timer_owner.set_interval(
            POLL_SECONDS, self._poll_workers
        )
        return handle

    def get_or_start_job(self, job: Job) -> JobHandle:
        """Return the handle of the automatic run of `job`, which screens and launches share."""
        if job not in self._shared_handles or self._shared_handles[job].result:
            used_paths = {*self.unsaved, *(handle.path for handle in self.handles)}
            self._shared_handles[job] = self.start_job(*plan_automatic_run(job, used_paths))
        return self._shared_handles[job]

    def list_runs(self) -> run_store.RunListing:
        """Return the saved runs and those that could not be saved, except the course's."""
        entries, problems = self.add_unsaved_runs(run_store.list_runs())
        own_entries = [entry for entry in entries if not entry.info.is_for_course]
        return run_store.RunListing(own_entries, problems)

    def add_unsaved_runs(self, listing: run_store.RunListing) -> run_store.RunListing:
        in_memory = [run_store.RunEntry(path, run.info) for path, run in self.unsaved.items()]
        on_disk = [entry for entry in listing.entries if entry.path not in self.unsaved]
        return listing._replace(entries=in_memory + on_disk)

    def load_run(self, path: Path) -> Run:
        return self.unsaved.get(path) or read_run(path)

    def find_best_run(self, predicate: Callable[[RunInfo], bool]) -> Run | None:
        runs = [run_store.find_best_run(predicate), *self.unsaved.values()]
        matching = [run for run in runs if run and predicate(run.info)]
        return max(matching, key=lambda run: run.info.final_checkpoint.rank, default=None)

    def close(self) -> list[str]:
        """Stop every job, and return a message for each run that could not be saved."""
        if "pool" in vars(self):
            self.pool.close()
        self._remove_finished_handles()
        return [self._save_to_fallback(path, run) for path, run in self.unsaved.items()]

    def _poll_workers(self) -> None:
        for handle in {*self.pool.poll(), *self._remove_finished_handles()}:
            self._on_update(handle)
        if self._timer and not self.handles:  # so that an idle app uses no CPU
            self._timer.stop()
            self._timer = None

    def _remove_finished_handles(self) -> list[JobHandle]:
        finished = [handle for handle in self.handles if handle.result]
        for handle in finished:
            self.handles.remove(handle)
            if isinstance(handle.result, JobFinished) and handle.result.save_error:
                self.unsaved[handle.path] = handle.result.run
        return finished

    @staticmethod
    def _save_to_fallback(path: Path, run: Run) -> str:
        try:
            temp_path = run_store.save_to_temp_directory(run, path.name)
            return f"{path.parent} could not be written, so a run is in {temp_path}"
        except InputError as error:
            return f"the run {run.info.name} is lost: {error}"
