"""Runs a sweep or a figure in another process, so that an interface never waits for it."""

import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread

from engine import InputError
from policies.core.plot import Plot, PlotStatus
from policies.processes.spawning import poll_connection, spawn_process
from policies.training.sweep_runner import PlotRequest, iterate_plots
from policies.user_code.isolation import AgentChannel
from policies.user_code.output import AgentOutput, OutputBuffer

PROCESS_DIED = "the process that computes the plot died"


class PlotProcess:
    """Create it in the main thread, and call `poll` several times a second until `is_finished`."""

    def __init__(self, request: PlotRequest) -> None:
        self.plot: Plot | None = None  # the latest, which stays after `kill` or an error
        self.error: str | None = None
        self.traceback = ""  # with `error`, if a user's agent raised an exception
        self.output = OutputBuffer()  # what users' agents printed
        self._process, self._connection = spawn_process(_send_plots, request)

    @property
    def is_finished(self) -> bool:
        """Whether it has completed, failed or been killed."""
        return self._connection.closed

    def poll(self) -> bool:
        """Receive what has arrived, and return whether `plot` or `error` changed."""
        has_changed = False
        while not self.is_finished and poll_connection(self._connection):
            has_changed = True
            try:
                message = self._connection.recv()
            except (EOFError, OSError):
                message = PROCESS_DIED
            if isinstance(message, AgentOutput):
                self.output.write(message.text)
                continue
            if isinstance(message, Plot):
                self.plot = message
            else:
                self.error, self.traceback = str(message), getattr(message, "traceback", "")
            if self.error or message.status == PlotStatus.FINISHED:
                self.kill()
        return has_changed

    def kill(self) -> None:
        """The process writes no user's file, so nothing needs to be waited for."""
        self._process.kill()  # multiprocessing reaps it at the next start, or at exit
        self._connection.close()


def _send_plots(connection: Connection, request: PlotRequest) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not inherit it
    Thread(target=_exit_with_parent, daemon=True).start()
    channel = AgentChannel(connection) if has_user_agent(request) else connection
    with suppress(ConnectionError):
        try:
            for plot in iterate_plots(request):
                channel.send(plot)
        except InputError as error:
            channel.send(error)


def has_user_agent(request: PlotRequest) -> bool:
    return any(experiment.job.recipe.agent for experiment in request.experiments)


def _exit_with_parent() -> None:
    """A failed send would come too late, since compiling sends nothing for seconds."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
