"""A timeout that counts CPU time, so that other processes cannot make an agent exceed it."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import process_time

from policies.user_code.errors import (
    AgentError,
    AgentInterrupted,
    format_traceback,
    locate_exception,
)

POLL_INTERVAL_SECONDS = 0.05


@contextmanager
def limit_cpu_time(seconds: float) -> Iterator[Callable[[], None]]:
    """Raise `AgentError` after `seconds` of CPU time. Yield a function that restarts the timer.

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
        raise AgentError(
            f"{locate_exception(error)}timeout: it did not finish in {seconds:g} seconds of CPU "
            "time; is this an endless loop?",
            format_traceback(error),
        ) from None
    finally:
        finished.set()
