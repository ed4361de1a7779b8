"""A child process and the pipe to it, which behave alike on Unix and Windows."""

import atexit
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, suppress
from math import inf
from multiprocessing.connection import Connection, wait
from time import monotonic
from typing import Any

KILL_DELAY_SECONDS = 0.4  # for an interrupted child to report where it was


class ProcessExited:
    """The last message of a child that ended by itself, or was killed for exceeding its timeout."""


class ChildProcess:
    """Runs `target(connection, *arguments)` in a new interpreter. Create it in the main thread."""

    def __init__(self, target: Callable[..., None], *arguments: object) -> None:
        self.is_finished = False  # after `kill` or `ProcessExited`
        self.is_interrupted = False
        self._deadline = inf
        context = multiprocessing.get_context("spawn")
        self._connection, child_connection = context.Pipe()
        self._process = context.Process(
            target=_run_target, args=(target, child_connection, *arguments), daemon=True
        )
        # Ctrl+C signals every process of a terminal. On Unix the child inherits SIG_IGN, which
        # covers its imports. Spawning also needs the real stderr, which Textual replaces.
        previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            with redirect_stderr(sys.__stderr__):
                self._process.start()
        finally:
            signal.signal(signal.SIGINT, previous_handler)
        child_connection.close()
        # At exit, multiprocessing sends SIGTERM and waits, but a child may handle that signal.
        atexit.register(self.kill)

    @property
    def is_alive(self) -> bool:
        return not self.is_finished and self._process.is_alive()

    @property
    def has_message(self) -> bool:
        return poll_connection(self._connection)

    def send(self, message: object) -> None:
        """Send `message`, or drop it if the child has died, which `receive_messages` reports."""
        with suppress(OSError):
            self._connection.send(message)

    def receive_messages(self, timeout: float | None = 0) -> Iterator[Any]:
        """Yield the messages that have arrived, after waiting up to `timeout` seconds for one."""
        while not self.is_finished and poll_connection(self._connection, timeout):
            try:
                message = self._connection.recv()
            except (EOFError, OSError):
                self.kill()
                message = ProcessExited()
            yield message
            timeout = 0
        if not self.is_finished and monotonic() > self._deadline:
            if self.is_interrupted:
                self.kill()
                yield ProcessExited()
            else:
                self._process.terminate()
                self.is_interrupted, self._deadline = True, monotonic() + KILL_DELAY_SECONDS

    def interrupt_after(self, seconds: float) -> None:
        """Make `receive_messages` send SIGTERM after `seconds`, and kill a child that survives it.

        Windows has no SIGTERM, so there the interruption itself kills the child.
        """
        self._deadline = monotonic() + seconds

    def kill(self, *, wait_for_exit: bool = False) -> None:
        """Kill the child, and discard its unread messages. Another thread may be receiving."""
        self.is_finished = True
        atexit.unregister(self.kill)
        self._process.kill()  # multiprocessing reaps it at the next start, or at exit
        if wait_for_exit:
            self._process.join()

    @staticmethod
    def wait_for_message(children: "Sequence[ChildProcess]", timeout: float) -> None:
        """Wait until one of `children` has a message, for at most `timeout` seconds."""
        wait([child._connection for child in children], timeout)


def poll_connection(connection: Connection, timeout: float | None = 0) -> bool:
    """Return whether, within `timeout` seconds, `connection.recv` can be called without waiting.

    If the other end has closed, it can, and raises. `poll` says so on Unix but raises on Windows.
    """
    try:
        return connection.poll(timeout)
    except BrokenPipeError:
        return True


def _run_target(target: Callable[..., None], *arguments: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not inherit it
    with suppress(EOFError, OSError):  # the parent has died
        target(*arguments)
