"""Checks students' files, each in a process of its own, and exports the results."""

import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from threading import Event, Thread
from time import process_time

from engine import InputError
from policies.core.code_errors import (
    AgentInterrupted,
    UserCodeError,
    format_traceback,
    locate_exception,
)
from policies.core.files import decode_file_name, write_atomically
from policies.course.exercises.exercise import Exercise
from policies.course.exercises.result import CheckResult
from policies.storage.csv_export import encode_csv, escape_formula, has_header
from policies.storage.output_paths import FileKind
from policies.training.pool import count_usable_cores
from policies.user_code.process import IsolatedProcess
from policies.user_code.source import AgentFile

TIMEOUT_SECONDS = 10.0  # of CPU time, for each trial
# Code that blocks uses no CPU time. Its limit is far beyond what a busy machine needs.
MIN_WALL_SECONDS = 60.0
WALL_SECONDS_PER_CPU_SECOND = 12
MAX_OUTPUT_LENGTH = 2000
_COLUMNS = ("file", "exercise", "passed", "mistake", "diagnosis")
POLL_INTERVAL_SECONDS = 0.05


@contextmanager
def limit_cpu_time(seconds: float) -> Iterator[Callable[[], None]]:
    """Raise `UserCodeError` after `seconds` of CPU time. Yield a function that restarts the timer.

    Use it only within an `IsolatedProcess`, where SIGTERM interrupts the agent.
    """
    deadline, finished = process_time() + seconds, Event()

    def restart_timer() -> None:
        nonlocal deadline
        deadline = process_time() + seconds

    def interrupt_when_expired() -> None:
        while not finished.wait(POLL_INTERVAL_SECONDS):
            if process_time() > deadline:  # repeatedly, since only the agent's code is interrupted
                signal.raise_signal(signal.SIGTERM)

    Thread(target=interrupt_when_expired, daemon=True).start()
    try:
        yield restart_timer
    except AgentInterrupted as error:
        if process_time() <= deadline:  # the parent's limit on wall time expired
            raise
        raise UserCodeError(
            f"{locate_exception(error)}timeout: it did not finish in {seconds:g} seconds of CPU "
            "time; is this an endless loop?",
            format_traceback(error),
        ) from None
    finally:
        finished.set()


class CheckHandle:
    """The check of one file. Create it in the main thread, and `poll` it for its result."""

    def __init__(
        self, exercise: Exercise, path: Path, timeout_seconds: float = TIMEOUT_SECONDS
    ) -> None:
        self.result: CheckResult | None = None
        self._process: IsolatedProcess[CheckResult] | None = None
        try:
            function = partial(_judge_file, exercise, AgentFile.read_file(path), timeout_seconds)
        except InputError as error:
            self.result = CheckResult(False, str(error))
        else:
            wall_seconds = max(MIN_WALL_SECONDS, WALL_SECONDS_PER_CPU_SECOND * timeout_seconds)
            self._process = IsolatedProcess(function, wall_seconds)

    def poll(self, timeout: float = 0) -> CheckResult | None:
        """Return `result`, which is None while the check runs. Wait at most `timeout` seconds."""
        if process := self._process:
            process.poll(timeout)
        if process and process.is_finished:
            result, error = process.result, process.error
            result = result or CheckResult(False, str(error), (), error.traceback if error else "")
            self.result = replace(result, output=process.output.getvalue()[-MAX_OUTPUT_LENGTH:])
            self._process = None
        return self.result

    def cancel(self) -> None:
        """Kill the process, if it is still running."""
        if self._process:
            self._process.kill()
            self._process = None


def _judge_file(
    exercise: Exercise, file: AgentFile, timeout_seconds: float
) -> Iterator[CheckResult]:
    """Judge `file` in the child process, which alone imports the checks and Gymnasium."""
    judge_agent = resolve_name(f"{__package__}.judge:judge_agent")
    with limit_cpu_time(timeout_seconds) as restart_timer:
        result = judge_agent(exercise, file, restart_timer)
    yield result


def check_files(
    exercise: Exercise, paths: Sequence[Path], timeout_seconds: float = TIMEOUT_SECONDS
) -> Generator[CheckResult, None, None]:
    """Yield the results in the order of `paths`. One file is checked on each core."""
    waiting, handles = deque(paths), deque[CheckHandle]()
    try:
        while waiting or handles:
            running = [handle for handle in handles if not handle.poll()]
            if waiting and len(running) < count_usable_cores():
                handles.append(CheckHandle(exercise, waiting.popleft(), timeout_seconds))
            elif result := handles[0].poll(0.02):
                handles.popleft()
                yield result
    finally:
        for handle in handles:
            handle.cancel()


RESULT_EXPORT = FileKind("CSV of check results", (".csv", ".txt"), partial(has_header, _COLUMNS))


def export_results(
    exercise: Exercise, results: Sequence[tuple[Path, CheckResult]], path: Path
) -> None:
    rows: list[Iterable[str]] = [_COLUMNS]
    for file, result in results:
        mistakes = "; ".join(mistake.label for mistake in result.mistakes)
        name, passed = decode_file_name(str(file)), str(result.passed).lower()
        rows.append(map(escape_formula, (name, exercise.name, passed, mistakes, result.diagnosis)))
    write_atomically(path, encode_csv(rows))
