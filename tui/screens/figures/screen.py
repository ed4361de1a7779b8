"""The Figures screen: the textbook's figures, each of which fills in as its runs finish."""

from typing import Literal, get_args

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import OptionList

from engine.settings import Value
from policies.course.figures import FigureRequest
from policies.course.figures.catalog import FIGURES
from policies.course.figures.spec import FigureSpec
from tui.drawing.canvas import Canvas, wrap_text
from tui.keys import bind_key
from tui.navigation import NavigationRequest
from tui.screens.shared.plot_page import PLOT_BINDINGS, PlotPage
from tui.screens.shared.plot_session import PlotSession, draw_plot
from tui.widgets.form import Form
from tui.widgets.form_field import Field
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel

# A CSS class that decides what a narrow terminal shows: the list, the figure, or figure and form.
Mode = Literal["-choosing", "-viewing", "-adjusting"]


class FigureList(OptionList):
    BINDINGS = [bind_key("up", "cursor_up", "figure", "Choose a figure", "↑↓")]

    def __init__(self) -> None:
        super().__init__(*map(_format_option, FIGURES.values()), id="figure-list", classes="framed")
        self.border_title = "Sutton and Barto's figures"
        self.highlighted = 0


def _format_option(figure: FigureSpec) -> Content:
    number = figure.id.replace("example-", "Ex ")
    return Content.assemble((f"{number:>7} ", "bold $text-accent"), figure.title)


class FiguresScreen(PlotPage):
    AUTO_FOCUS = "FigureList"
    BINDINGS = [
        bind_key("space", "run_figure", "run", "Compute the figure"),
        bind_key("s", "show_settings", "settings", "Change its settings, which runs it again"),
        bind_key("r", "reset_settings", "reset", "Run it with the default settings again"),
        bind_key("escape", "show_list", "list", "Return to the list of figures", "esc"),
        *PLOT_BINDINGS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._requests: dict[str, FigureRequest] = {}  # by id, of the figures that have been run
        self._sessions: dict[str, PlotSession] = {}
        self._list = FigureList()
        self._form = Form(self._list_fields, self._set_value, title="Settings")
        self._panel = Panel(self._draw_figure, "figure")
        self._panel.can_focus = True  # in place of the list, while that is hidden
        self.add_class("-choosing")

    def compose_body(self) -> ComposeResult:
        summary = Panel(self._draw_summary, "summary")
        yield Container(self._list, summary, self._form, id="catalog")
        yield self._panel

    @property
    def figure(self) -> FigureSpec:
        return list(FIGURES.values())[self._list.highlighted or 0]

    @property
    def visible_session(self) -> PlotSession | None:
        return self._sessions.get(self.figure.id)

    @property
    def _changed_settings(self) -> dict[str, Value]:
        request = self._requests.get(self.figure.id)
        return request.changed_settings if request else {}

    def _draw_summary(self, canvas: Canvas) -> None:
        canvas.title = "What to see"
        canvas.write_paragraph(0, self.figure.caption)

    def _draw_figure(self, canvas: Canvas) -> None:
        canvas.title = self.figure.full_title
        if session := self.visible_session:
            draw_plot(session, canvas)
            return
        lines = wrap_text(self.figure.caption, min(64, canvas.width - 2))
        top = (canvas.height - len(lines) - 2) // 2
        for y, line in enumerate(lines, top):
            canvas.write_centered(y, line)
        canvas.write_centered(
            top + len(lines) + 1, "Press Space to compute it.", canvas.palette.warning
        )

    def _list_fields(self) -> list[Field]:
        changed = self._changed_settings
        specs = sorted(self.figure.specs.values(), key=lambda spec: not spec.primary)
        return [
            Field(spec, changed.get(spec.name, spec.default), modified=spec.name in changed)
            for spec in specs
        ]

    def _set_value(self, name: str, value: Value) -> None:
        self._start_figure(self._changed_settings | {name: value})
        self.redraw_content()

    def _start_figure(self, settings: dict[str, Value]) -> None:
        id, previous = self.figure.id, self.visible_session
        self._requests[id] = request = FigureRequest(id, settings)
        self._sessions[id] = session = self.start_session(request, f"figure-{id}")
        session.page_index = previous.page_index if previous else 0

    def _set_mode(self, mode: Mode) -> None:
        self.update_classes({each: each == mode for each in get_args(Mode)})
        self._form.update_fields()
        if mode == "-adjusting":
            self.call_after_refresh(self._form.restore_focus)  # once its rows are mounted
        else:
            self.set_focus(self._list if mode == "-choosing" else self._panel)

    def _show_figure(self) -> None:
        if self.has_class("-narrow") and self.has_class("-choosing"):
            self._set_mode("-viewing")

    def handle_request(self, request: NavigationRequest) -> None:
        self._list.highlighted = list(FIGURES).index(request.figure_id)
        self._set_mode("-choosing")
        self._start_figure(self._changed_settings)
        self._show_figure()

    @on(OptionList.OptionHighlighted, "#figure-list")
    @user_action
    def _follow_cursor(self) -> None:
        if self._form.display:
            self._form.update_fields()

    @on(OptionList.OptionSelected, "#figure-list")
    @user_action
    def _open_figure(self) -> None:
        """Show the figure, and compute it only if it is neither running nor complete."""
        session = self.visible_session
        if not session or not (session.is_running or session.is_complete):
            self._start_figure(self._changed_settings)
        self._show_figure()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """Follow a click on the list, the figure or the form."""
        modes: dict[object, Mode] = {self._list: "-choosing", self._panel: "-viewing"}
        mode = modes.get(event.widget, "-adjusting")
        if event.widget is self.focused and not self.has_class(mode):
            self.update_classes({each: each == mode for each in get_args(Mode)})
            self.redraw_content()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "show_settings": not self.has_class("-adjusting"),
            "reset_settings": bool(self._changed_settings),
            "show_list": not self.has_class("-choosing"),
        }.get(action, super().check_action(action, parameters))

    @user_action
    def action_run_figure(self) -> None:
        previous = self.visible_session
        if self._form.commit_edits() and self.visible_session is previous:  # an edit starts it
            self._start_figure(self._changed_settings)
        if self.has_class("-narrow") and self.visible_session is not previous:
            self._set_mode("-viewing")

    @user_action
    def action_show_settings(self) -> None:
        self._set_mode("-adjusting")

    @user_action
    def action_reset_settings(self) -> None:
        self._start_figure({})
        self._form.update_fields()

    @user_action
    def action_show_list(self) -> None:
        self._set_mode("-choosing")
