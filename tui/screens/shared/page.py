"""The base class of the app's main screens, which have a top bar and a key bar."""

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Container

from policies.training.pool import JobHandle
from tui.navigation import NavigationRequest
from tui.services import RequestPending
from tui.widgets.frame import Frame
from tui.widgets.key_bar import KeyBar
from tui.widgets.top_bar import TopBar


class LayoutGroup(Container):
    """A container that its children cover completely."""

    BLANK = True  # or Textual would style all its rows in every frame, although none shows


class Page(Frame):
    AUTO_FOCUS = ""
    BLANK = True  # see `LayoutGroup`

    def __init__(self) -> None:
        super().__init__()
        self._page_name = self.app.get_page_name(self) or ""
        # Textual adds these after the first layout, and would then style every widget again.
        for size, breakpoints in zip(
            self.app.size,
            (self.app.HORIZONTAL_BREAKPOINTS, self.app.VERTICAL_BREAKPOINTS),
            strict=True,
        ):
            self.add_class(max(each for each in breakpoints or () if each[0] <= size)[1])
        self._top_bar = TopBar(self.app.get_tab_name(self._page_name))
        self._key_bar = KeyBar(id="key-bar")

    def compose_content(self) -> ComposeResult:
        yield self._top_bar
        yield LayoutGroup(*self.compose_body(), id="body")
        yield self._key_bar

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.app.job_listeners.append(self.handle_job_update)

    @on(events.ScreenResume)
    @on(RequestPending)
    def _activate_page(self) -> None:
        request = self.app.request
        with self.handle_input_errors():
            if request and request.screen == self._page_name:
                self.app.request = None
                self.handle_request(request)
            else:
                self.handle_resume()

    @property
    def _has_bars(self) -> bool:
        """Whether the bars can be drawn. Quitting removes them while reports still arrive."""
        return self._top_bar.is_attached and self._key_bar.is_attached and self.is_current

    def redraw_content(self) -> None:
        super().redraw_content()
        if self._has_bars:
            self._top_bar.update_status()
            self._key_bar.update_keys()

    def handle_request(self, request: NavigationRequest) -> None:
        """Hook: act on `request`, which has just made this page active."""

    def handle_resume(self) -> None:
        """Hook: update the page after it became active without a request, or a dialog closed."""

    def handle_job_update(self, handle: JobHandle) -> None:
        is_displayed = self.track_job(handle)
        if handle.result:
            self.redraw_content()
        elif self._has_bars and is_displayed:
            self.redraw_progress()
        elif self._has_bars:
            self._top_bar.update_status()

    def redraw_progress(self) -> None:
        """Hook: redraw the top bar and whatever shows a job's new report."""
        self.redraw_content()

    def shows_failure(self, handle: JobHandle) -> bool:
        """Hook: return whether this page shows why `handle` failed, so no notification need."""
        return False

    def track_job(self, handle: JobHandle) -> bool:
        """Hook: take the new report or result of `handle`; return whether this page shows it."""
        return False
