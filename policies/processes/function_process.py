"""Calls in a child process, for work that would hold the GIL against the interface's thread."""

from collections.abc import Callable
from multiprocessing.connection import Connection
from threading import Lock
from typing import TypeVar

from policies.processes.child_process import ChildProcess, ProcessExited

Result = TypeVar("Result")


class FunctionProcess:
    """A child that starts on first use, and keeps its compiled code from one call to the next."""

    def __init__(self) -> None:
        self._child: ChildProcess | None = None
        self._lock = Lock()

    def wrap_function(self, function: Callable[[], Result]) -> Callable[[], Result]:
        """Return a function for a background thread, which waits for `function` in the child.

        Call this in the main thread. `function` and its result must be picklable.
        """
        if not (self._child and self._child.is_alive):
            self._child = ChildProcess(_serve_calls)
        child = self._child

        def call_function() -> Result:
            with self._lock:
                child.send(function)
                reply: Result | ProcessExited = next(child.receive_messages(None), ProcessExited())
            if isinstance(reply, ProcessExited):
                raise ChildProcessError("its process ended without a result")
            if isinstance(reply, Exception):
                raise reply
            return reply

        return call_function

    def kill_process(self) -> None:
        """Kill the child, so that a pending call raises `ChildProcessError`."""
        if self._child:
            self._child.kill()


def _serve_calls(connection: Connection) -> None:
    while function := connection.recv():
        try:
            reply = function()
        except Exception as error:
            reply = error
        connection.send(reply)
