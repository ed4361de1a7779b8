"""The base class of the challenges' pages: the task, the goals, the verdict and the stars."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Generic, Literal, TypeVar, cast

from textual.app import ComposeResult
from textual.containers import Container

from engine import InputError
from engine.settings import Value
from policies.course.challenges.challenge import MAX_STARS, Challenge, SettingsChallenge, Verdict
from policies.course.challenges.design import LayoutChallenge, RulesChallenge
from policies.course.challenges.duel import EpisodeDuel, LevelDuel, RealTimeDuel
from policies.course.challenges.prediction import PredictChallenge
from policies.course.challenges.tuning import TrainingChallenge
from tui.drawing.canvas import Canvas, truncate_text
from tui.formats import format_sentence
from tui.keys import bind_key
from tui.navigation import NavigationRequest
from tui.screens.course.panels import draw_goals, format_stars
from tui.screens.shared.page import Page
from tui.services import AppServices
from tui.widgets.form import Form
from tui.widgets.form_field import Field
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel

Kind = TypeVar("Kind", bound=Challenge)
Note = Literal["", "hint", "explanation"]

COURSE_BINDINGS = [
    bind_key("escape", "show_course", "course", "Return to the chapters; also F8", "esc"),
    bind_key("f8", "show_course"),
]
_PAGE_NAMES = {
    RealTimeDuel: "piloting",
    EpisodeDuel: "duel",
    RulesChallenge: "rules",
    LayoutChallenge: "layout",
    TrainingChallenge: "trial",
    PredictChallenge: "prediction",
}


def open_challenge(app: AppServices, challenge: Challenge) -> None:
    if isinstance(challenge, LevelDuel):
        app.open_request(NavigationRequest(challenge.page, game=challenge.environment))
        levels = "{}, {} and {}".format(*challenge.levels)
        app.show_notification(f"Levels {levels} each earn a star. F8 returns to the course.")
    else:
        name = next(name for kind, name in _PAGE_NAMES.items() if isinstance(challenge, kind))
        app.open_request(NavigationRequest(name, course_item=challenge.id))


def create_settings_form(
    get_state: Callable[[], tuple[SettingsChallenge, Mapping[str, Value]]],
    set_value: Callable[[str, Value], None],
) -> Form:
    def list_fields() -> list[Field]:
        challenge, values = get_state()
        return [
            Field(spec, values[name], modified=values[name] != spec.default)
            for name, spec in challenge.specs.items()
        ]

    return Form(list_fields, set_value, title="Settings")


class ChallengePage(Page, Generic[Kind]):
    """A page that opens through a request, and keeps its state until another challenge opens."""

    BINDINGS = [
        # With priority, since the maze editor takes `h` for a pit.
        replace(bind_key("h", "toggle_note('hint')", "hint", "Show a hint"), priority=True),
        bind_key("y", "toggle_note('explanation')", "why", "Explain the result"),
        bind_key("r", "restart_challenge", "restart", "Start this challenge again"),
        bind_key("n", "open_next", "next", "Go on to the next challenge that lacks stars"),
        *COURSE_BINDINGS,
    ]

    def __init__(self) -> None:
        super().__init__()
        assert self.app.request
        self.challenge = cast(
            Kind, self.app.course_progress.challenges[self.app.request.course_item]
        )
        self.verdict: Verdict | None = None
        self._note: Note = ""
        self._has_started = False

    def compose_body(self) -> ComposeResult:
        yield Panel(self._draw_brief, "brief")
        yield Container(
            Container(Panel(self._draw_goals, "goals"), *self.compose_controls(), id="controls"),
            Container(*self.compose_stage(), id="stage"),
            id="arena",
        )

    def compose_controls(self) -> ComposeResult:
        """Hook: yield the widgets under the goals."""
        raise NotImplementedError

    def compose_stage(self) -> ComposeResult:
        """Yield the widgets beside the goals: by default, `draw_board` and the status line."""
        yield Panel(self.draw_board, "board")
        yield self.create_status_line()

    def draw_board(self, canvas: Canvas) -> None:
        """Hook: draw the main picture of `challenge` on `canvas`."""

    def start_challenge(self) -> None:
        """Hook: put `challenge` in its starting state."""
        raise NotImplementedError

    def get_status(self) -> str:
        """Hook: return the text to show in place of the verdict, such as a run's progress."""
        return ""

    def create_status_line(self) -> Panel:
        return Panel(self._draw_status, "status", framed=False)

    def handle_request(self, request: NavigationRequest) -> None:
        if request.course_item != self.challenge.id or not self._has_started:
            self.challenge, self._note = (
                cast(Kind, self.app.course_progress.challenges[request.course_item]),
                "",
            )
            self.action_restart_challenge()

    def handle_resume(self) -> None:
        if not self._has_started:  # a quick key replaced the request before it arrived
            self.action_restart_challenge()

    @property
    def best_stars(self) -> int:
        return self.app.course_progress.get_stars(self.challenge)

    def report_verdict(self, verdict: Verdict) -> None:
        """Show `verdict`, and store it if it is the user's best."""
        had_all_stars = self.verdict and self.verdict.stars == MAX_STARS
        self.verdict = verdict
        if verdict.stars == MAX_STARS and not had_all_stars:
            self._note = "explanation"
        if verdict.stars > self.best_stars:
            try:
                self.app.course_progress.record_stars(self.challenge, verdict.stars)
            except InputError as error:
                self.show_error(format_sentence(error))
            self.refresh_bindings()

    def _draw_brief(self, canvas: Canvas) -> None:
        challenge, palette = self.challenge, canvas.palette
        canvas.title = f"{challenge.kind} · {challenge.title}"
        y = 0
        if not self._note or canvas.height > 3:
            y = canvas.write_paragraph(0, challenge.task) + (canvas.width > 120)
        if self._note == "hint":
            canvas.write_paragraph(y, f"Hint: {challenge.hint}", palette.accent)
        elif self._note:
            canvas.write_paragraph(y, f"Why: {challenge.explanation}", palette.success)

    def _draw_goals(self, canvas: Canvas) -> None:
        star_count = self.verdict.stars if self.verdict else 0
        canvas.title = "Solved! n goes on" if star_count == MAX_STARS else "Goals, in order"
        canvas.subtitle = f"best {format_stars(self.best_stars)}"
        draw_goals(canvas, self.challenge, star_count)
        self.set_class(star_count == MAX_STARS, "-solved")

    def _draw_status(self, canvas: Canvas) -> None:
        palette = canvas.palette
        if status := self.get_status():
            canvas.write_text(1, 0, truncate_text(status, canvas.width - 1), palette.accent)
        elif verdict := self.verdict:
            x = canvas.write_text(1, 0, format_stars(verdict.stars), palette.warning, bold=True) + 1
            canvas.write_text(x, 0, truncate_text(verdict.summary, canvas.width - x), bold=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return parameters != ("explanation",) or self.best_stars > 0

    @user_action
    def action_toggle_note(self, note: Note) -> None:
        self._note = "" if note == self._note else note

    @user_action
    def action_restart_challenge(self) -> None:
        self.verdict, self._has_started = None, True
        self._note = "hint" if self._note == "hint" else ""
        self.start_challenge()

    @user_action
    def action_open_next(self) -> None:
        challenge = self.app.course_progress.find_next_challenge(self.challenge)
        if challenge and not isinstance(challenge, LevelDuel):
            open_challenge(self.app, challenge)
        else:  # the list states its task, which the game's own page does not
            self.action_show_course(challenge)

    def action_show_course(self, selected: Challenge | None = None) -> None:
        self.app.open_request(
            NavigationRequest("course", course_item=(selected or self.challenge).id)
        )
