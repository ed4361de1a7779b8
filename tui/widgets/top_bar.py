"""The bar above every page: a tab for each page, and the status of training."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static, Tab, Tabs

from tui.formats import format_count
from tui.services import AppServices
from tui.state.training_manager import TrainingManager


class PageTabs(Tabs, can_focus=False):
    """Tabs that take no focus, so that a click on one leaves the arrow keys to the page."""


class TopBar(Horizontal):
    app: AppServices

    def __init__(self, tab_name: str) -> None:
        super().__init__(id="top-bar")
        self._tab_name = tab_name
        self._status = Static(id="training-status")

    def compose(self) -> ComposeResult:
        tabs = (Tab(page.tab_label, id=f"tab-{page.name}") for page in self.app.TABS)
        yield PageTabs(*tabs, active=f"tab-{self._tab_name}")
        yield self._status

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        """Show the clicked page, and keep this bar on its own page's tab."""
        if (name := str(event.tab.id).removeprefix("tab-")) != self._tab_name:
            event.tabs.active = f"tab-{self._tab_name}"
            self.app.show_tab(name)

    def update_status(self) -> None:
        status = _format_status(self.app.training_manager, self.screen.has_class("-wide"))
        if status != self._status.content:
            width_changed = status.cell_length != self._status.size.width
            self._status.update(status, layout=width_changed)


def _format_status(training_manager: TrainingManager, is_wide: bool) -> Content:
    """Return the status of training, in at most nine columns unless `is_wide`."""
    if handles := training_manager.handles:
        report = handles[0].report
        detail = f"{report.progress if report else 0:.0%}"
        detail = f"{len(handles)} runs" if len(handles) > 1 else detail
        return Content.styled(f"● {'training ' * is_wide}{detail}", "$text-success")
    if count := len(training_manager.unsaved):
        text = f"{format_count(count, 'run')} not saved" if is_wide else f"{count} unsaved"
        return Content.styled(text, "bold $text-error")
    return Content.styled("rlbook-tui" * is_wide, "$text-muted")
