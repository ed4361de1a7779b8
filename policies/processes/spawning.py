"""Starting a child process from a terminal program, and polling its pipe."""

import multiprocessing
import signal
import sys
from collections.abc import Callable
from contextlib import redirect_stderr
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess


def spawn_process(
    target: Callable[..., None], *arguments: object
) -> tuple[BaseProcess, Connection]:
    """Run `target(connection, *arguments)`. Return the process and the other end of the pipe."""
    context = multiprocessing.get_context("spawn")
    connection, child_connection = context.Pipe()
    process = context.Process(target=target, args=(child_connection, *arguments), daemon=True)
    # Ctrl+C signals every process of a terminal. On Unix the child inherits SIG_IGN, which covers
    # its imports. Spawning also needs the real stderr, which Textual replaces.
    previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with redirect_stderr(sys.__stderr__):
            process.start()
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    child_connection.close()
    return process, connection


def poll_connection(connection: Connection, timeout: float = 0) -> bool:
    """Return whether, within `timeout` seconds, `connection.recv` can be called without waiting.

    If the other end has closed, it can, and raises. `poll` says so on Unix but raises on Windows.
    """
    try:
        return connection.poll(timeout)
    except BrokenPipeError:
        return True
