"""The base class of the pages that compute a sweep or a figure."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Lock

from textual.timer import Timer

from engine import InputError
from policies.core.plot import Plot
from policies.storage.plot_export import check_plot_options, check_plot_path, export_plot
from policies.storage.plot_options import PlotOptions
from policies.training.sweep_runner import REPORT_INTERVAL_SECONDS, PlotRequest
from tui.dialogs.dialog import Callback
from tui.dialogs.paths import ask_for_output_path
from tui.keys import bind_brackets, bind_key
from tui.screens.shared.page import Page
from tui.screens.shared.plot_session import PlotSession
from tui.state.background_task import BackgroundTask
from tui.widgets.frame import user_action

PLOT_BINDINGS = [
    bind_key("x", "stop_plot", "stop", "Stop computing, and keep what has finished"),
    *bind_brackets("change_page", "page", "The panels or tables that do not fit"),
    bind_key("e", "export_plot", "export", "Export the plot as PNG, SVG or CSV"),
]

_OPTION_LABELS = (
    "smooth: the points in an image's moving average (optional)",
    "xlim: its x axis, as LOW,HIGH (optional)",
    "ylim: its y axis, as LOW,HIGH (optional)",
)
_EXPORT_LOCK = Lock()  # matplotlib's style is global


class PlotPage(Page):
    """A page that computes one plot at a time, and continues behind other screens."""

    def __init__(self) -> None:
        super().__init__()
        self._latest_session: PlotSession | None = None
        self._poll_timer: Timer | None = None

    @property
    def visible_session(self) -> PlotSession | None:
        """The session that the page shows and that its keys act on, which a subclass chooses."""
        raise NotImplementedError

    @property
    def is_computing(self) -> bool:
        return self._latest_session is not None and self._latest_session.is_running

    def start_session(self, request: PlotRequest, file_stem: str) -> PlotSession:
        self._stop_process()
        self._latest_session = PlotSession(request, file_stem)
        self._poll_timer = self.set_interval(REPORT_INTERVAL_SECONDS / 2, self._poll_process)
        return self._latest_session

    def _poll_process(self) -> None:
        assert self._latest_session
        has_changed = self._latest_session.process.poll()
        if not self.is_computing:
            self._stop_process()
        if has_changed and self.is_active:
            self.redraw_content()

    def _stop_process(self) -> None:
        if self._latest_session and self._poll_timer:
            self._latest_session.process.kill()
            self._poll_timer.stop()

    def on_unmount(self) -> None:
        self._stop_process()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        session = self.visible_session
        return {
            "stop_plot": self.is_computing,
            "change_page": session is not None and session.page_count > 1,
            "export_plot": session is not None,
        }.get(action, True)

    @user_action
    def action_stop_plot(self) -> None:
        self._stop_process()

    @user_action
    def action_change_page(self, offset: int) -> None:
        assert self.visible_session
        self.visible_session.change_page(offset)

    @user_action
    def action_export_plot(self) -> None:
        session = self.visible_session
        if not (session and session.plot and session.is_complete):
            raise InputError("only a plot whose runs have all finished can be exported")
        self.ask_export_path(f"{session.file_stem}.png", partial(self.prepare_export, session.plot))

    def ask_export_path(
        self, default_name: str, submit: Callable[[Path, PlotOptions], Callback]
    ) -> None:
        """Ask for a path and for the options of an image, and pass them to `submit`."""

        def submit_texts(path: Path, *texts: str) -> Callback:
            check_plot_options(options := PlotOptions.parse(*texts), path)
            return submit(path, options)

        title, default_path = "Export as .png, .svg or .csv", Path.cwd() / default_name
        ask_for_output_path(self.app, title, default_path, submit_texts, None, _OPTION_LABELS)

    def prepare_export(self, plot: Plot, path: Path, options: PlotOptions) -> Callback:
        """Return the callback that writes `plot` to `path`, or raise `InputError`."""
        is_replacing = check_plot_path(path, force=True)  # the dialog has asked already
        options.check_plot(plot)
        return partial(self._write_plot, plot, path, options, force=is_replacing)

    def _write_plot(self, plot: Plot, path: Path, options: PlotOptions, *, force: bool) -> None:
        def write_file() -> str | None:
            with _EXPORT_LOCK:
                return export_plot(plot, path, options, force=force)

        def report_success(warning: str | None) -> None:
            self.app.show_notification("\n".join(filter(None, (f"Saved {path}", warning))))

        self.app.show_notification(f"Saving {path}…")
        with self.handle_input_errors():
            BackgroundTask(self, delays_exit=True).submit(write_file, report_success)
