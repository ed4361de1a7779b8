"""The part of the app that screens and dialogs may use, so that none of them imports `tui.app`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from textual.app import App
from textual.geometry import Size
from textual.message import Message
from textual.screen import Screen

if TYPE_CHECKING:  # these import numpy, which the first frame does without
    from policies.training.pool import JobHandle
    from tui.navigation import NavigationRequest
    from tui.state.course_progress import CourseProgress
    from tui.state.maze_draft import MazeDraft
    from tui.state.training_manager import TrainingManager

MIN_SIZE = Size(76, 22)  # a little under 80x24, since tmux and the like take a row or two


class PageEntry(NamedTuple):
    name: str  # the tab's label, and `NavigationRequest.screen`
    key: str
    class_path: str  # "module:Class", imported on first use so that the first frame need not wait
    summary: str
    shares_tab_of: str = ""  # a page whose tab and key lead to whichever of the two showed last
    shows_scores: bool = False  # opening the page reports a score file that cannot be read

    @property
    def tab_label(self) -> str:
        return f"{self.key.upper()} {self.name.title()}"

    @property
    def tab_name(self) -> str:
        return self.shares_tab_of or self.name

    def create_page(self) -> Screen[None]:
        page: Screen[None] = resolve_name(self.class_path)()
        return page


class RequestPending(Message):
    """The message to the active page that `AppServices.request` is for that page."""


class AppServices(App[None], inherit_bindings=False):
    """State that outlives any one screen, navigation, and notifications."""

    PAGES: ClassVar[tuple[PageEntry, ...]]
    TABS: ClassVar[tuple[PageEntry, ...]]  # those of `PAGES` that have a tab of their own

    def __init__(self, request: NavigationRequest | None = None) -> None:
        super().__init__()
        self.job_listeners: list[Callable[[JobHandle], None]] = []
        self.request = request  # pending until the screen that it names has handled it
        self._last_page_by_tab: dict[str, str] = {}

    @cached_property
    def training_manager(self) -> TrainingManager:
        from tui.state.training_manager import TrainingManager

        return TrainingManager(self, self._publish_job_update)

    @cached_property
    def draft(self) -> MazeDraft:
        from tui.state.maze_draft import MazeDraft

        return MazeDraft()

    @cached_property
    def course_progress(self) -> CourseProgress:
        from tui.state.course_progress import CourseProgress

        return CourseProgress()

    def _publish_job_update(self, handle: JobHandle) -> None:
        """Call the listeners synchronously, so that no key sees a result before they do."""
        for listener in self.job_listeners:
            listener(handle)

    def get_page_name(self, screen: Screen[Any]) -> str | None:
        """Return the name of `screen` in `PAGES`, or None for a dialog."""
        class_path = f"{type(screen).__module__}:{type(screen).__name__}"
        return next((page.name for page in self.PAGES if page.class_path == class_path), None)

    def show_page(self, name: str) -> None:
        """Switch to page `name`, unless a dialog is open: `switch_screen` would replace that.

        Pages are installed screens and not modes, since `switch_mode` delays the repaint by
        50 ms and parses the stylesheet again for each new screen.
        """
        if self.get_page_name(self.screen):
            self._last_page_by_tab[self.get_tab_name(name)] = name
            self.switch_screen(name)
            self.report_unreadable_scores(name)

    def report_unreadable_scores(self, page_name: str) -> None:
        """Show why the scores cannot be read, if page `page_name` would show them as zeros."""
        from engine import InputError
        from policies.storage.score_store import read_scores
        from tui.formats import format_sentence

        if any(page.name == page_name and page.shows_scores for page in self.PAGES):
            try:
                read_scores()
            except InputError as error:
                self.show_notification(format_sentence(error), is_error=True)

    def get_tab_name(self, page_name: str) -> str:
        return next(page.tab_name for page in self.PAGES if page.name == page_name)

    def show_tab(self, name: str) -> None:
        self.show_page(self._last_page_by_tab.get(name, name))

    def open_request(self, request: NavigationRequest) -> None:
        self.request = request
        if request.screen == self.get_page_name(self.screen):
            self.screen.post_message(RequestPending())
        else:
            self.show_page(request.screen)

    def show_notification(self, text: str, *, is_error: bool = False) -> None:
        self.clear_notifications()
        self.notify(
            text,
            severity="error" if is_error else "information",
            timeout=10 if is_error else 4,
            markup=False,
        )
