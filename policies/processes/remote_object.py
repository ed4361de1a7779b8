"""An object in another process, whose methods run while the caller does its own share of the work.

Unlike a `ChildProcess`, it can be created in a worker, which multiprocessing forbids to have
children, and in a user's script, which multiprocessing would run again in the child.
"""

import os
import pickle
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast


class RemoteObject:
    """The result of `create_object`, in a process that ends with this proxy or with its parent."""

    def __init__(self, create_object: Callable[[], object]) -> None:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl+C is for the parent, which then saves its run
        )
        self._calls, self._replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        weakref.finalize(self, _kill_process, process)
        _write_message(self._calls, create_object)

    def start_call(self, method_name: str, *arguments: object) -> None:
        """Start a method, whose result `finish_call` must take before the next call."""
        with suppress(OSError):  # the process has died, which `finish_call` reports
            _write_message(self._calls, (method_name, arguments))

    def finish_call(self) -> Any:
        """Wait for the method that was started, and return its result or raise its exception."""
        try:
            reply = pickle.load(self._replies)
        except EOFError:
            raise ChildProcessError("the process that steps the environments has died") from None
        if isinstance(reply, Exception):
            raise reply
        return reply


def _kill_process(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()  # closes the pipes, and reaps it


def _write_message(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _serve_calls() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no sessions
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that what a library prints does not mix with the replies
    instance = pickle.load(sys.stdin.buffer)()
    while True:  # until the parent closes the pipe, which raises `EOFError`
        method_name, arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = getattr(instance, method_name)(*arguments)
        except Exception as error:
            reply = error
        _write_message(replies, reply)


if __name__ == "__main__":
    _serve_calls()
