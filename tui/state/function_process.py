"""Calls in a child process, for work that would hold the GIL against the interface's thread."""

from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Lock
from typing import TypeVar

from policies.processes.spawning import spawn_process

Result = TypeVar("Result")


def _serve_calls(connection: Connection) -> None:
    with suppress(EOFError, OSError):  # the parent has gone
        while function := connection.recv():
            reply: tuple[object, Exception | None]
            try:
                reply = function(), None
            except Exception as error:
                reply = None, error
            connection.send(reply)


class FunctionProcess:
    """Starts on first use, and makes one call at a time."""

    def __init__(self) -> None:
        self._child: tuple[BaseProcess, Connection] | None = None
        self._lock = Lock()

    def wrap_function(self, function: Callable[[], Result]) -> Callable[[], Result]:
        """Return a function for a background thread, which waits for `function` in the child.

        Call this on the main thread. `function` and its result must be picklable.
        """
        if not (self._child and self._child[0].is_alive()):
            self._child = spawn_process(_serve_calls)
        connection = self._child[1]

        def call_function() -> Result:
            result: Result
            with self._lock:
                connection.send(function)
                result, error = connection.recv()
            if error:
                raise error
            return result

        return call_function

    def kill_process(self) -> None:
        """A pending call raises `EOFError` or `OSError`."""
        if self._child:
            self._child[0].kill()
            self._child = None
