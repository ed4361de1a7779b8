"""The parent's side of a pool of training processes. Only `close` blocks for long."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from pathlib import Path
from time import monotonic

from policies.processes.spawning import poll_connection, spawn_process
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
# After `stop_job`, a user's agent that has not returned is interrupted, and failing that, killed.
INTERRUPT_DELAY_SECONDS = 0.4
KILL_DELAY_SECONDS = 0.8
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
        self.stop_time: float | None = None  # when a user's agent was told to stop
        self._is_interrupted = False
        self._loading_algorithm = warm_up_jobs[0].recipe.algorithm if warm_up_jobs else None
        self.process, self.connection = spawn_process(serve_jobs, warm_up_jobs)

    def exchange_messages(self) -> bool:
        """Receive messages, send the job once it is ready, and return whether `handle` changed."""
        has_changed = False
        while poll_connection(self.connection):
            message = self.connection.recv()
            if isinstance(message, WorkerReady):
                self.is_ready = True
            elif isinstance(message, WorkerWarm):
                self._loading_algorithm = None
            elif self.handle and isinstance(message, AgentOutput):
                self.handle.output.write(message.text)
                has_changed = True
            elif self.handle and isinstance(message, ProgressReport):
                self.handle.report, has_changed = message, True
            elif self.handle:
                self.handle.result, self.handle, has_changed = message, None, True
        if self.is_ready and self.handle:
            self.is_ready = False
            self.connection.send((self.handle.job, self.handle.path, self.handle.pending_commands))
            self.handle.pending_commands = []
        return has_changed

    def enforce_stop(self) -> None:
        if self.handle and self.stop_time is not None:
            elapsed = monotonic() - self.stop_time
            if elapsed > KILL_DELAY_SECONDS and self._is_interrupted:
                self.process.kill()
                self.process.join()
            elif elapsed > INTERRUPT_DELAY_SECONDS and not self._is_interrupted:
                self.process.terminate()
                self._is_interrupted = True

    def can_start(self, job: Job) -> bool:
        """A job does not wait for a warm-up that loads another algorithm's libraries."""
        if self.handle or not self.process.is_alive():
            return False
        with suppress(EOFError, OSError):
            self.exchange_messages()
        loading = self._loading_algorithm
        return loading is None or loading.entry_point == job.recipe.algorithm.entry_point

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


class WorkerPool:
    def __init__(self) -> None:
        self._workers: list[_Worker] = []
        self._queue: list[JobHandle] = []

    @property
    def handles(self) -> list[JobHandle]:
        """The running and queued jobs."""
        return [worker.handle for worker in self._workers if worker.handle] + self._queue

    def warm_up_worker(self, jobs: Sequence[Job]) -> None:
        """Unless a job is running, replace the idle worker with one that loads what `jobs` need."""
        if not self.handles:
            for worker in list(self._workers):
                self._remove_worker(worker)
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
            with suppress(OSError):  # `poll` will find that it has died
                worker.connection.send(command)
        else:
            handle.pending_commands.append(command)

    def stop_job(self, handle: JobHandle) -> None:
        """Stop the job and save its run. A job that has not started is cancelled."""
        worker = self._find_worker(handle)
        if (
            worker
            and (handle.has_started or poll_connection(worker.connection))
            and not worker.is_ready
        ):
            self.send_command(handle, Stop())
            if handle.job.recipe.agent:
                worker.stop_time = worker.stop_time or monotonic()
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
            wait([worker.connection for worker in self._workers], timeout)

        changed_handles = []
        for worker in list(self._workers):
            handle = worker.handle
            try:
                worker.enforce_stop()
                has_changed = worker.exchange_messages()
                while handle and handle.report and handle.pending_commands:
                    self.send_command(handle, handle.pending_commands.pop(0))
            except (EOFError, OSError):
                self._remove_worker(worker)
                has_changed = True
                if handle and not handle.result:
                    cause = AGENT_KILLED if worker.stop_time else WORKER_DIED
                    handle.result = _describe_worker_death(cause, handle.path)
            else:
                if handle and handle.result and handle.job.recipe.agent:
                    self._remove_worker(worker)
            if handle and has_changed:
                changed_handles.append(handle)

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
        worker.kill()
        self._workers.remove(worker)
        if worker.handle:
            remove_stale_locks(worker.handle.path.resolve().parent)


def _describe_worker_death(cause: str, path: Path) -> JobFailed:
    save_status = f"its last save is {path}" if path.exists() else "nothing was saved"
    return JobFailed(f"{cause}; {save_status}")
