"""Calls a function that runs a user's code in a process of its own, with a timeout."""

from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from time import monotonic
from typing import Generic, TypeVar

from policies.core.specs import UserAgent
from policies.processes.spawning import poll_connection, spawn_process
from policies.user_code.definition import inspect_agent
from policies.user_code.errors import (
    AgentError,
    AgentInterrupted,
    convert_exception,
    format_traceback,
    locate_exception,
)
from policies.user_code.isolation import AgentChannel
from policies.user_code.output import AgentOutput, OutputBuffer
from policies.user_code.source import AgentFile

Result = TypeVar("Result")

LOAD_TIMEOUT_SECONDS = 120.0  # a busy machine is slow to import a large library
KILL_DELAY_SECONDS = 0.5  # for an interrupted agent to report where it was


class AgentProcess(Generic[Result]):
    """Create it in the main thread, and call `poll` until it returns True.

    Then either `result` or `error` is set. `function` must be picklable.
    """

    def __init__(self, function: Callable[[], Result], timeout_seconds: float) -> None:
        self.result: Result | None = None
        self.error: AgentError | None = None
        self.output = OutputBuffer()
        self._timeout_message = f"timeout: it did not finish in {timeout_seconds:g} seconds"
        self._timeout_seconds = timeout_seconds
        self._deadline = monotonic() + LOAD_TIMEOUT_SECONDS  # until the process has started
        self._is_interrupted = False
        self._process, self._connection = spawn_process(
            _call_function, function, self._timeout_message
        )

    def poll(self, timeout: float = 0) -> bool:
        """Wait up to `timeout` seconds for a message, and return whether it has finished."""
        if not self._connection.closed and poll_connection(self._connection, timeout):
            self._receive_messages()
        if not self._connection.closed and monotonic() > self._deadline:
            if self._is_interrupted:
                self.error = AgentError(self._timeout_message)
                self.kill()
            else:
                self._process.terminate()
                self._is_interrupted, self._deadline = True, monotonic() + KILL_DELAY_SECONDS
        return self._connection.closed

    def kill(self) -> None:
        self._process.kill()  # multiprocessing reaps it at the next start, or at exit
        self._connection.close()

    def _receive_messages(self) -> None:
        while not self._connection.closed and poll_connection(self._connection):
            try:
                message = self._connection.recv()
            except (EOFError, OSError):
                died = "its process ended without a result, as after os._exit or a crash"
                message = AgentError(self._timeout_message if self._is_interrupted else died)
            if message is None:
                self._deadline = monotonic() + self._timeout_seconds
            elif isinstance(message, AgentOutput):
                self.output.write(message.text)
            else:
                if isinstance(message, AgentError):
                    self.error = message
                else:
                    self.result = message
                self.kill()


def start_inspection(file: AgentFile) -> AgentProcess[UserAgent]:
    """Find the settings of the agent in `file`, without running it in this process."""
    return AgentProcess(partial(inspect_agent, file), LOAD_TIMEOUT_SECONDS)


def _call_function(
    connection: Connection, function: Callable[[], object], timeout_message: str
) -> None:
    channel = AgentChannel(connection)
    channel.send(None)  # the timeout does not include the start of the process
    try:
        result = function()
    except AgentError as error:
        result = error
    except AgentInterrupted as error:
        message = f"{locate_exception(error)}{timeout_message}; is this an endless loop?"
        result = AgentError(message, format_traceback(error))
    except BaseException as error:  # such as a KeyboardInterrupt that the agent raised
        result = convert_exception(error, "while it ran")
    channel.send(result)
