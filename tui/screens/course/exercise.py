"""The page of an exercise: write its starter file, and check a solution."""

import re
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from policies.course.exercises.catalog import EXERCISES
from policies.course.exercises.checking import CheckHandle
from policies.course.exercises.result import CheckResult
from policies.course.exercises.starter import write_starter
from tui.dialogs.dialog import Callback, Prompt
from tui.dialogs.paths import PathSuggester, ask_where_to_save, parse_path
from tui.formats import sanitize_text
from tui.keys import bind_key
from tui.navigation import NavigationRequest
from tui.screens.course.challenge_page import COURSE_BINDINGS
from tui.screens.shared.page import Page
from tui.widgets.frame import user_action
from tui.widgets.interval_timer import IntervalTimer

_POLLS_PER_SECOND = 10


def _format_text(text: str, style: str = "") -> Content:
    """Apply `style` to `text`, which may quote a student's file and so is never markup."""
    return Content.styled("\n".join(map(sanitize_text, text.expandtabs().splitlines())), style)


class ExerciseScreen(Page):
    AUTO_FOCUS = "#report"
    BINDINGS = [
        bind_key("s", "write_starter", "starter file", "Write a file for you to complete"),
        bind_key("c", "choose_file", "check a file", "Check a solution, which runs its code"),
        bind_key("space", "check_again", "check", "Check the same file, as it is now"),
        bind_key("x", "cancel_check", "stop", "Cancel the check"),
        *COURSE_BINDINGS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._exercise = next(iter(EXERCISES.values()))
        self._paths: dict[str, Path] = {}  # by exercise, the file that the user last named
        self._check: CheckHandle | None = None  # while it runs
        self._timer = IntervalTimer(self, self._poll_check)
        self._text = Static()
        self._report = VerticalScroll(self._text, id="report", classes="framed")

    def compose_body(self) -> ComposeResult:
        yield self._report

    def handle_request(self, request: NavigationRequest) -> None:
        self._exercise = EXERCISES[request.course_item]
        self._report.border_title = f"Exercise · {self._exercise.title}"
        self.action_cancel_check()

    def _show_report(self, *paragraphs: Content) -> None:
        """Show `paragraphs`, followed by the instructions."""
        exercise = self._exercise
        # They are wrapped for the starter file. Indented lines are formulas, and stay.
        instructions = re.sub(r"(?<=\S)\n(?=\S)", " ", exercise.instructions.strip())
        instructions = instructions.replace("\n    ", "\n  ")  # so that they fit in 80 columns
        heading = f"The task ({exercise.reading})"
        task = Content.styled(heading, "bold"), _format_text(instructions)
        self._text.update(Content("\n\n").join(each for each in (*paragraphs, *task) if each))
        self._report.scroll_home(animate=False)
        self.refresh_bindings()

    def _show_result(self, result: CheckResult) -> None:
        name = self._paths[self._exercise.name].name
        self._show_report(
            _format_text(f"✓ {name} passed.", "bold $text-success")
            if result.passed
            else _format_text(f"✗ {name} failed. Edit it, and press Space.", "bold $text-error"),
            _format_text(result.diagnosis),
            _format_text(result.traceback, "$text-warning"),
            _format_text(result.output and f"It printed:\n{result.output}", "$text-muted"),
        )

    def redraw_content(self) -> None:
        self._timer.set_rate(_POLLS_PER_SECOND if self._check else None)
        super().redraw_content()

    def _poll_check(self) -> None:
        if self._check and (result := self._check.poll()):
            self._check = None
            self._show_result(result)
            if result.passed:
                self.app.course_progress.record_pass(self._exercise.name)

    def _cancel_process(self) -> None:
        if self._check:
            self._check.cancel()
        self._check = None

    def on_unmount(self) -> None:
        self._cancel_process()

    def on_screen_suspend(self) -> None:
        """Cancel the check, since a hidden page does not poll and could not enforce its timeout."""
        if self._check:
            self.action_cancel_check()

    def _check_file(self, path: Path) -> None:
        self._cancel_process()
        self._paths[self._exercise.name], self._check = path, CheckHandle(self._exercise, path)
        self._show_report(_format_text(f"Checking {path}…", "$text-accent"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "check_again": self._exercise.name in self._paths,
            "cancel_check": self._check is not None,
        }.get(action, True)

    @user_action
    def action_write_starter(self) -> None:
        def write_file(path: Path) -> None:
            write_starter(self._exercise, path, force=True)  # the dialog has asked already
            self._paths[self._exercise.name] = path
            text = f"Complete {path} in your editor, and then press Space to check it."
            self._show_report(_format_text(text, "$text-accent"))

        default_path = Path.cwd() / self._exercise.file_name
        ask_where_to_save(self.app, "Write the starter file", default_path, write_file)

    @user_action
    def action_choose_file(self) -> None:
        def submit_path(text: str) -> Callback:
            return partial(self._check_file, parse_path(text))

        path = str(self._paths.get(self._exercise.name, self._exercise.file_name))
        label = "The file to check. This runs its code."
        self.app.push_screen(Prompt("Check a solution", label, path, submit_path, PathSuggester()))

    @user_action
    def action_check_again(self) -> None:
        self._check_file(self._paths[self._exercise.name])

    @user_action
    def action_cancel_check(self) -> None:
        self._cancel_process()
        text = "Press s for a starter file, complete it in your editor, and check it with c."
        self._show_report(Content.styled(text, "$text-accent"))

    def action_show_course(self) -> None:
        self.app.show_page("course")
