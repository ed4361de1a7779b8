"""The part of the Train screen that loads a user's agent, reloads it, and keeps its log."""

import re
from collections.abc import Callable
from pathlib import Path

from policies.core.code_errors import INTERRUPTION_HEADING
from policies.core.specs import UserAgent
from policies.training.messages import CANCELLED_BEFORE_START, JobFailed
from policies.training.pool import JobHandle
from policies.user_code.definition import start_inspection
from policies.user_code.process import IsolatedProcess
from policies.user_code.source import AgentFile
from tui.screens.shared.page import Page
from tui.screens.train.run_controller import RunController
from tui.screens.train.setup import TrainingSetup
from tui.state.background_task import BackgroundTask
from tui.widgets.agent_log import AgentLog


class AgentControls:
    def __init__(
        self,
        page: Page,
        setup: TrainingSetup,
        controller: RunController,
        show_log: Callable[[], object],
    ) -> None:
        self.log = AgentLog()
        self.unloaded_path: Path | None = None  # of a file that is loading, or that failed to load
        self._load_task = BackgroundTask(page)
        self._inspection: IsolatedProcess[UserAgent] | None = None
        self._page, self._setup, self._controller = page, setup, controller
        self._show_log = show_log
        self._logged_handle: JobHandle | None = None

    @property
    def path(self) -> Path | None:
        """The file to reload: the selected agent's, unless another has just failed to load."""
        agent = self._setup.job.recipe.agent
        source = agent.source if agent else None
        return self.unloaded_path or (source.path if isinstance(source, AgentFile) else None)

    @property
    def is_outdated(self) -> bool:
        """Whether the selected agent's file has been edited since it was loaded."""
        agent = self._setup.job.recipe.agent
        source = agent.source if agent else None
        return isinstance(source, AgentFile) and AgentFile.read_file(source.path) != source

    @property
    def is_loading(self) -> bool:
        return self._load_task.is_pending

    def load_file(self, path: Path, on_loaded: Callable[[], object] = lambda: None) -> None:
        """Inspect `path` in another process, then select its agent and call `on_loaded`.

        A run in progress is stopped, and saves itself in the background.
        """

        def select_agent(_: None) -> None:
            if process.result:
                self.unloaded_path = None
                self._setup.select_agent(process.result)
                on_loaded()
            elif error := process.error:
                self._show_failure(str(error), process.output.getvalue() + error.traceback)

        process = start_inspection(AgentFile.read_file(path))
        self.cancel_loading()
        self.unloaded_path, self._inspection = path, process
        self._controller.stop_run()
        self._controller.clear_run()
        self.log.clear_text()
        self._page.app.training_manager.pool.warm_up_worker([])
        self._load_task.submit(process.wait_until_finished, select_agent)

    def cancel_loading(self) -> None:
        self._load_task.cancel()
        if self._inspection:
            self._inspection.kill()
        self.unloaded_path = self._inspection = None

    def update_log(self, handle: JobHandle) -> None:
        if not handle.job.recipe.agent:
            return
        if handle is not self._logged_handle:
            self._logged_handle = handle
            self.log.clear_text()
        result = handle.result
        self.log.add_text(text := handle.output.take_text(), is_complete=bool(result))
        if isinstance(result, JobFailed) and result.cause != CANCELLED_BEFORE_START:
            self._show_failure(result.cause, result.traceback)
        elif result and INTERRUPTION_HEADING in text:
            self._show_log()

    def _show_failure(self, cause: str, details: str) -> None:
        # Carets would no longer point at the code above them once it is wrapped.
        details = re.sub(r"(?m)^(?=.{70})[ ~^]+\n", "", details)
        self.log.add_text(details, is_complete=True)
        self.log.add_text(f"✗ {cause}", "bold", is_complete=True)
        self._show_log()
