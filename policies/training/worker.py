"""The inside of a worker process: it takes jobs, applies commands and sends reports."""

import os
import signal
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from time import monotonic

import numpy as np

from engine import InputError
from policies.core.code_errors import AgentInterrupted, UserCodeError, format_traceback
from policies.core.interfaces import ObservableLearner
from policies.models.recorded_episodes import RecordedEpisodes
from policies.processes.child_process import poll_connection
from policies.runs.run import Run
from policies.storage.locks import lock_file
from policies.storage.run_store import with_name
from policies.training.autosave import Autosave
from policies.training.hints import find_hints
from policies.training.job import Job
from policies.training.messages import (
    CANCELLED_BEFORE_START,
    EditTask,
    JobFailed,
    JobFinished,
    ProgressReport,
    SetHyperparameter,
    SetSpeed,
    StepOnce,
    Stop,
    WorkerCommand,
    WorkerReady,
    WorkerWarm,
)
from policies.training.trainer import Trainer
from policies.user_code.isolation import AgentChannel

REPORT_INTERVAL_SECONDS = 0.1
ORPHAN_TIMEOUT_SECONDS = 2.0  # for the run of a user's agent to be saved after the parent has died

Sender = Callable[[object], None]


def serve_jobs(connection: Connection, warm_up_jobs: Sequence[Job]) -> None:
    """Train one job after another, until the other end of `connection` closes or dies.

    Until the first arrives, start each of `warm_up_jobs` and discard it. That loads its libraries.
    """
    if hasattr(signal, "SIGHUP"):  # when the window is closed, live long enough to save
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    if hasattr(os, "nice"):  # on two cores, the app and its terminal must not wait for training
        os.nice(10)
    connection.send(WorkerReady())
    for job in warm_up_jobs:
        if not poll_connection(connection):
            trainer = Trainer(job)
            trainer.compile_loop()
            trainer.advance()
    if warm_up_jobs:
        connection.send(WorkerWarm())
    while True:
        while not isinstance(request := connection.recv(), tuple):
            pass  # a command that came too late for the previous job
        job, path, commands = request
        if job.recipe.agent:  # its code may change anything, so this process ends with it
            channel = AgentChannel(connection, ORPHAN_TIMEOUT_SECONDS)
            channel.send(_run_job(connection, channel.send, job, path, commands))
            return
        connection.send(_run_job(connection, connection.send, job, path, commands))
        connection.send(WorkerReady())


def _run_job(
    connection: Connection, send: Sender, job: Job, path: Path, commands: list[WorkerCommand]
) -> JobFinished | JobFailed:
    try:
        with lock_file(path):
            return _JobRunner(connection, send, job, path).run_job(commands)
    except UserCodeError as error:
        return JobFailed(str(error), error.traceback)
    except AgentInterrupted:
        return JobFailed(CANCELLED_BEFORE_START)
    except InputError as error:
        return JobFailed(str(error))


class _JobRunner:
    def __init__(self, connection: Connection, send: Sender, job: Job, path: Path) -> None:
        self._connection = connection
        self._send = send
        self._path = path
        self._trainer = Trainer(job)
        self._autosave = Autosave(self._trainer, path)
        self._speed: float | None = None  # in steps a second
        self._trained_until = monotonic()  # the time up to which `_speed` has been met
        self._next_report_time = 0.0
        self._command_errors: list[str] = []

    def run_job(self, pending_commands: list[WorkerCommand]) -> JobFinished | JobFailed:
        try:
            run = self._train_and_save(pending_commands)
        except AgentInterrupted as interruption:
            print(format_traceback(interruption), end="")
            self._trainer.abandon_run()
            run = self._save_run()
        if run is None:
            return JobFailed(CANCELLED_BEFORE_START)
        hints = find_hints(self._trainer, run)
        return JobFinished(with_name(run, self._path.stem), self._autosave.error, hints)

    def _train_and_save(self, pending_commands: list[WorkerCommand]) -> Run | None:
        try:
            self._train_until_stopped(pending_commands)
        except UserCodeError:
            raise  # saving would call the agent again
        except Exception:  # such as when the parent has died
            self._save_run()
            raise
        if run := self._save_run():
            self._send_report()
        return run

    def _train_until_stopped(self, pending_commands: list[WorkerCommand]) -> None:
        trainer = self._trainer
        if trainer.can_compile:
            self._send_report(is_compiling=True)
            trainer.compile_loop()
        for command in pending_commands:
            self._apply_command(command)
        self._send_report()
        while not trainer.stop_reason:
            if poll_connection(self._connection, self._get_idle_seconds()):
                self._apply_command(self._connection.recv())
            elif self._speed != 0:
                self._advance_trainer()
            self._autosave.save_if_due()

    def _save_run(self) -> Run | None:
        return self._autosave.save_run() if self._trainer.step_count else None

    def _get_idle_seconds(self) -> float:
        if self._speed is None:
            return 0
        return max(0, self._trained_until + 1 / self._speed - monotonic()) if self._speed else 1

    def _advance_trainer(self) -> None:
        trainer, now = self._trainer, monotonic()
        is_report_due, previous_step_count = now >= self._next_report_time, trainer.step_count
        if is_report_due:
            trainer.advance(explain=True)
            self._send_report()
        elif self._speed:
            trainer.advance(max(1, int((now - self._trained_until) * self._speed)))
        else:
            trainer.advance()
        if self._speed:
            self._trained_until += (trainer.step_count - previous_step_count) / self._speed

    def _apply_command(self, command: WorkerCommand) -> None:
        try:
            self._execute_command(command)
        except UserCodeError:
            raise
        except InputError as error:
            self._command_errors.append(str(error))
        if not isinstance(command, Stop):
            self._send_report()

    def _execute_command(self, command: WorkerCommand) -> None:
        trainer = self._trainer
        match command:
            case Stop():
                trainer.stop_run()
            case SetHyperparameter(name, value):
                trainer.set_hyperparameter(name, value)
            case EditTask(values):
                trainer.edit_task(values)
            case SetSpeed(steps_per_second):
                self._speed, self._trained_until = steps_per_second, monotonic()
            case StepOnce():
                # A replay buffer may need to fill first, or an episode to end.
                update_count = trainer.update_count
                while trainer.update_count == update_count and not trainer.stop_reason:
                    trainer.advance(explain=True)

    def _send_report(self, *, is_compiling: bool = False) -> None:
        trainer, started = self._trainer, monotonic()
        logged = trainer.history.get_metrics()
        row = trainer.get_row()
        learner = trainer.learner if isinstance(trainer.learner, ObservableLearner) else None
        report = ProgressReport(
            metrics={name: np.append(logged[name], row.get(name, np.nan)) for name in logged},
            changes=trainer.changes,
            step_count=trainer.step_count,
            progress=trainer.progress,
            preview=trainer.create_preview(),
            trace=trainer.trace,
            is_compiling=is_compiling,
            state=learner.current_state if learner else None,
            command_errors=tuple(self._command_errors),
            diagnostics=learner.get_diagnostics() if learner else {},
            evaluated_episodes=tuple(
                each.info.episodes
                for each in trainer.history.checkpoints
                if isinstance(each.policy.model, RecordedEpisodes)
            ),
        )
        # The preview of a huge maze is slow. Reports never take more than a twentieth of the time.
        interval = max(0.95 * REPORT_INTERVAL_SECONDS, 20 * (monotonic() - started))
        self._next_report_time = started + interval
        self._send(report)
