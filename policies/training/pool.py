"""The parent's side of a pool of training processes. Only `close` blocks for long."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any

from policies.processes.child_process import ChildProcess, ProcessExited
from policies.storage.locks import remove_stale_locks
from policies.training.job import Job
from policies.training.messages import (
    CANCELLED_BEFORE_START,
    JobFailed,
    JobFinished,
    ProgressReport,
    Stop,
    WorkerCommand,
    WorkerReady,
    WorkerWarm,
)
from policies.training.worker import serve_jobs
from policies.user_code.output import AgentOutput, OutputBuffer

CLOSE_TIMEOUT_SECONDS = 5.0  # for a worker to save its run before it is killed
INTERRUPT_DELAY_SECONDS = 0.4  # after `stop_job`, for a user's agent to return
AGENT_KILLED = "the agent did not respond, so its process was killed"
WORKER_DIED = "the training process died"


def count_usable_cores() -> int:
    """Count the cores in this process's affinity mask, on platforms that have one."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return getattr(os, "process_cpu_count", os.cpu_count)() or 1  # Python 3.13 added the first


@dataclass(eq=False)
class JobHandle:
    """A submitted job, with its latest progress report and its result."""

    job: Job
    path: Path
    report: ProgressReport | None = None
    result: JobFinished | JobFailed | None = None
    pending_commands: list[WorkerCommand] = field(default_factory=list)
    output: OutputBuffer = field(default_factory=OutputBuffer)  # what a user's agent printed

    @property
    def has_started(self) -> bool:
        """Whether there may be training to save."""
        return bool(self.report and not self.report.is_compiling)

    @property
    def progress(self) -> float:
        return 1.0 if self.result else self.report.progress if self.report else 0.0


class _Worker:
    def __init__(self, warm_up_jobs: Sequence[Job] = ()) -> None:
        self.handle: JobHandle | None = None
        self.is_ready = False
        self.is_stopping_agent = False
        self._loading_algorithm = warm_up_jobs[0].recipe.algorithm if warm_up_jobs else None
        self.child = ChildProcess(serve_jobs, warm_up_jobs)

    def exchange_messages(self) -> bool:
        """Receive messages, send the job and its commands, and return whether `handle` changed."""
        has_changed = False
        for message in self.child.receive_messages():
            if isinstance(message, WorkerReady):
                self.is_ready = True
            elif isinstance(message, WorkerWarm):
                self._loading_algorithm = None
            elif self.handle:
                self._update_handle(self.handle, message)
                has_changed = True
        if (handle := self.handle) and self.is_ready:
            self.child.send((handle.job, handle.path, handle.pending_commands))
            self.is_ready, handle.pending_commands = False, []
        while handle and handle.report and handle.pending_commands:
            self.child.send(handle.pending_commands.pop(0))
        return has_changed

    def _update_handle(self, handle: JobHandle, message: Any) -> None:
        if isinstance(message, AgentOutput):
            handle.output.write(message.text)
        elif isinstance(message, ProgressReport):
            handle.report = message
        elif isinstance(message, ProcessExited):
            cause, path = AGENT_KILLED if self.is_stopping_agent else WORKER_DIED, handle.path
            save_status = f"its last save is {path}" if path.exists() else "nothing was saved"
            handle.result = JobFailed(f"{cause}; {save_status}")
        else:
            handle.result, self.handle = message, None
            if handle.job.recipe.agent:  # its code may have changed anything
                self.child.kill()

    def can_start(self, job: Job) -> bool:
        """Return whether this worker is idle, and not warming up another algorithm than `job`'s."""
        if self.handle:
            return False
        self.exchange_messages()
        loading = self._loading_algorithm
        is_suitable = loading is None or loading.entry_point == job.recipe.algorithm.entry_point
        return is_suitable and self.child.is_alive


class WorkerPool:
    """Trains each job in a worker process. Call `poll` several times a second."""

    def __init__(self) -> None:
        self._workers: list[_Worker] = []
        self._queue: list[JobHandle] = []

    @property
    def handles(self) -> list[JobHandle]:
        """The running and queued jobs."""
        return [worker.handle for worker in self._workers if worker.handle] + self._queue

    def warm_up_worker(self, jobs: Sequence[Job]) -> None:
        """Start a worker that loads the libraries of `jobs`, unless the pool has one already."""
        if not self._workers:
            self._workers.append(_Worker(jobs))

    def submit_job(self, job: Job, path: Path, *, urgent: bool = False) -> JobHandle:
        """Start the job when a core is free or, if `urgent`, at once."""
        handle = JobHandle(job, path)
        if urgent:
            self._assign_worker(handle)
        else:
            self._queue.append(handle)
        return handle

    def send_command(self, handle: JobHandle, command: WorkerCommand) -> None:
        worker = self._find_worker(handle)
        if worker and handle.report:
            worker.child.send(command)
        else:
            handle.pending_commands.append(command)

    def stop_job(self, handle: JobHandle) -> None:
        """Stop the job and save its run. A job that has not started is cancelled."""
        worker = self._find_worker(handle)
        if worker and (handle.has_started or worker.child.has_message) and not worker.is_ready:
            self.send_command(handle, Stop())
            if handle.job.recipe.agent and not worker.is_stopping_agent:
                worker.is_stopping_agent = True
                worker.child.interrupt_after(INTERRUPT_DELAY_SECONDS)
        elif not handle.result:
            handle.result = JobFailed(CANCELLED_BEFORE_START)
            if worker:
                self._remove_worker(worker)
            else:
                self._queue.remove(handle)

    def poll(self, timeout: float = 0) -> list[JobHandle]:
        """Start queued jobs, receive messages, and return the handles that changed."""
        while self._queue and len(self.handles) - len(self._queue) < count_usable_cores():
            self._assign_worker(self._queue.pop(0))
        if timeout and self._workers:
            ChildProcess.wait_for_message([worker.child for worker in self._workers], timeout)

        changed_handles = []
        for worker in list(self._workers):
            handle = worker.handle
            if worker.exchange_messages() and handle:
                changed_handles.append(handle)
            if worker.child.is_finished:
                self._remove_worker(worker)

        # One idle process stays, with torch loaded, so that the next run starts at once.
        if not self._queue:
            for worker in [worker for worker in self._workers if not worker.handle][1:]:
                self._remove_worker(worker)
        return changed_handles

    def close(self) -> None:
        """Stop every job, wait for the started ones to save, and kill every worker."""
        for handle in self.handles:
            self.stop_job(handle)
        self.poll()  # a first report may be waiting; only jobs that have sent one are awaited
        deadline = monotonic() + CLOSE_TIMEOUT_SECONDS
        while any(handle.has_started for handle in self.handles) and monotonic() < deadline:
            self.poll(0.02)
        for worker in list(self._workers):
            self._remove_worker(worker)

    def _assign_worker(self, handle: JobHandle) -> None:
        worker = next((each for each in self._workers if each.can_start(handle.job)), None)
        if worker is None:
            self._workers.append(worker := _Worker())
        worker.handle = handle

    def _find_worker(self, handle: JobHandle) -> _Worker | None:
        return next((worker for worker in self._workers if worker.handle is handle), None)

    def _remove_worker(self, worker: _Worker) -> None:
        worker.child.kill(wait_for_exit=True)  # so that its locks are stale
        self._workers.remove(worker)
        if worker.handle:
            remove_stale_locks(worker.handle.path.resolve().parent)
