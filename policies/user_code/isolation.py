"""The inside of a process that runs a user's code."""

import multiprocessing
import os
import signal
import sys
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import RLock, Thread
from types import FrameType

from policies.core.code_errors import AgentInterrupted
from policies.user_code.output import AgentOutput, OutputBuffer

FLUSH_INTERVAL_SECONDS = 0.1
# Anywhere else, an exception could cut a message short.
_INTERRUPTIBLE_MODULES = {
    f"policies.user_code.{name}" for name in ("adapter", "source", "learner", "evaluator")
}


class AgentChannel:
    """Sends messages to the parent, and irreversibly prepares this process for a user's code.

    What is printed goes to the parent as `AgentOutput`. SIGTERM raises `AgentInterrupted` in the
    agent. The process exits `orphan_seconds` after the parent dies, even during an endless loop.
    """

    def __init__(self, connection: Connection, orphan_seconds: float = 0) -> None:
        self._connection, self._orphan_seconds = connection, orphan_seconds
        self._lock = RLock()
        self._output = sys.stdout = sys.stderr = OutputBuffer()
        null = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):  # C code and child processes must not reach the terminal
            os.dup2(null, descriptor)
        signal.signal(signal.SIGTERM, _interrupt_agent)
        Thread(target=self._flush_until_orphaned, daemon=True).start()

    def send(self, message: object) -> None:
        """Send `message`, after whatever was printed before it."""
        with self._lock:
            self._flush_output()
            self._connection.send(message)

    def _flush_output(self) -> None:
        with self._lock:
            if text := self._output.take_text():
                self._connection.send(AgentOutput(text))

    def _flush_until_orphaned(self) -> None:
        parent = multiprocessing.parent_process()
        assert parent
        with suppress(OSError):
            while parent.is_alive():
                self._flush_output()
                time.sleep(FLUSH_INTERVAL_SECONDS)
        time.sleep(self._orphan_seconds)
        os._exit(1)


def _interrupt_agent(signal_number: int, frame: FrameType | None) -> None:
    modules = {each.f_globals.get("__name__") for each, _ in traceback.walk_stack(frame)}
    if modules & _INTERRUPTIBLE_MODULES:
        raise AgentInterrupted
