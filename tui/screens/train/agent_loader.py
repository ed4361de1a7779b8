"""Loads a user's agent for the Train screen, without running its code in the app."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from policies.core.specs import UserAgent
from policies.user_code.process import AgentProcess, start_inspection
from policies.user_code.source import AgentFile
from tui.state.background_task import TaskOwner

POLL_SECONDS = 0.02


class AgentLoader:
    def __init__(self, owner: TaskOwner, on_failure: Callable[[str, str], object]) -> None:
        """`on_failure` takes the cause, and what the file printed followed by the traceback."""
        self.path: Path | None = None  # of the file that is being loaded, or that failed to load
        self._owner, self._on_failure = owner, on_failure
        self._process: AgentProcess[UserAgent] | None = None

    @property
    def is_loading(self) -> bool:
        return self._process is not None

    def load_file(self, path: Path, on_loaded: Callable[[UserAgent], object]) -> None:
        file = AgentFile.read_file(path)
        self.cancel()
        self.path, self._process = path, start_inspection(file)
        self._owner.run_worker(self._wait_for_result(self._process, on_loaded))

    def cancel(self) -> None:
        if self._process:
            self._process.kill()
        self.path = self._process = None

    async def _wait_for_result(
        self, process: AgentProcess[UserAgent], on_loaded: Callable[[UserAgent], object]
    ) -> None:
        try:
            while not process.poll():
                await asyncio.sleep(POLL_SECONDS)
        finally:
            process.kill()  # if the app is quitting
        if process is not self._process:
            return
        self._process = None
        with self._owner.handle_input_errors():
            if process.result:
                self.path = None
                on_loaded(process.result)
            elif error := process.error:
                self._on_failure(str(error), process.output.getvalue() + error.traceback)
