"""The parent's side of a process that may run a user's code."""

from collections.abc import Callable, Iterator
from math import inf
from multiprocessing.connection import Connection
from typing import Generic, TypeVar

from engine import InputError
from policies.core.code_errors import (
    AgentInterrupted,
    UserCodeError,
    convert_exception,
    format_traceback,
    locate_exception,
)
from policies.processes.child_process import ChildProcess, ProcessExited
from policies.user_code.isolation import AgentChannel
from policies.user_code.output import AgentOutput, OutputBuffer

Result = TypeVar("Result")

LOAD_TIMEOUT_SECONDS = 120.0  # a busy machine is slow to import a large library
PROCESS_DIED = "its process ended without a result, as after os._exit or a crash"


class IsolatedProcess(Generic[Result]):
    """Receives what a picklable generator function yields and prints in a child process.

    Create it in the main thread, and call `poll` until `is_finished`.
    """

    def __init__(
        self,
        generate_results: Callable[[], Iterator[Result]],
        timeout_seconds: float = inf,
        is_final: Callable[[Result], bool] = lambda result: True,
    ) -> None:
        """Run `generate_results` until an error, the timeout, or a result that `is_final`."""
        self.result: Result | None = None  # the latest, which stays after `kill` or an error
        self.error: UserCodeError | None = None
        self.output = OutputBuffer()
        self._timeout_seconds, self._is_final = timeout_seconds, is_final
        self._timeout_message = f"timeout: it did not finish in {timeout_seconds:g} seconds"
        self._child = ChildProcess(_send_results, generate_results, self._timeout_message)
        self._child.interrupt_after(max(LOAD_TIMEOUT_SECONDS, timeout_seconds))

    @property
    def is_finished(self) -> bool:
        """Whether the process has completed, failed or been killed."""
        return self._child.is_finished

    def poll(self, timeout: float = 0) -> bool:
        """Wait up to `timeout` seconds, and return whether a result, error or output arrived."""
        has_changed = False
        for message in self._child.receive_messages(timeout):
            if message is None:  # the timeout does not include the start of the process
                self._child.interrupt_after(self._timeout_seconds)
                continue
            has_changed = True
            if isinstance(message, AgentOutput):
                self.output.write(message.text)
            elif isinstance(message, ProcessExited):
                is_timeout = self._child.is_interrupted
                self.error = UserCodeError(self._timeout_message if is_timeout else PROCESS_DIED)
            elif isinstance(message, UserCodeError):
                self.error = message
                self.kill()
            else:
                self.result = message
                if self._is_final(message):
                    self.kill()
        return has_changed

    def wait_until_finished(self) -> None:
        try:
            while not self.is_finished:
                self.poll(0.05)
        finally:
            self.kill()

    def kill(self) -> None:
        self._child.kill()


def _send_results(
    connection: Connection, generate_results: Callable[[], Iterator[object]], timeout_message: str
) -> None:
    channel = AgentChannel(connection)
    channel.send(None)
    try:
        for result in generate_results():
            channel.send(result)
    except InputError as error:
        channel.send(error if isinstance(error, UserCodeError) else UserCodeError(str(error)))
    except AgentInterrupted as error:
        message = f"{locate_exception(error)}{timeout_message}; is this an endless loop?"
        channel.send(UserCodeError(message, format_traceback(error)))
    except BaseException as error:  # such as a KeyboardInterrupt that the agent raised
        channel.send(convert_exception(error, "while it ran"))
