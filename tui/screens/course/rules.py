"""The page of the Design challenges in which the user sets a maze's rules."""

from functools import partial

from textual.app import ComposeResult

from engine.settings import Value
from policies.course.challenges.design import Behavior, RulesChallenge
from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import draw_whole_maze
from tui.screens.course.challenge_page import ChallengePage, create_settings_form
from tui.screens.course.panels import create_behavior_scene
from tui.state.background_task import BackgroundTask


class RulesScreen(ChallengePage[RulesChallenge]):
    def __init__(self) -> None:
        super().__init__()
        self._values = self.challenge.starting_values
        self._behavior: Behavior | None = None
        self._planning = BackgroundTask(self)
        self._form = create_settings_form(lambda: (self.challenge, self._values), self._set_value)

    def compose_controls(self) -> ComposeResult:
        yield self._form

    def start_challenge(self) -> None:
        self._values, self._behavior = self.challenge.starting_values, None
        self._form.reset_fields()
        self._plan_policy()

    def _set_value(self, name: str, value: Value) -> None:
        self.challenge.create_job(values := self._values | {name: value})
        self._values = values
        self._plan_policy()
        self.redraw_content()

    def _plan_policy(self) -> None:
        def judge_behavior(behavior: Behavior) -> None:
            self._behavior = behavior
            self.report_verdict(self.challenge.judge_behavior(behavior))

        self._planning.submit(partial(self.challenge.observe_design, self._values), judge_behavior)

    def get_status(self) -> str:
        return "Planning…" * self._planning.is_pending

    def draw_board(self, canvas: Canvas) -> None:
        canvas.title = "The optimal policy and its values"
        if self._behavior:
            draw_whole_maze(canvas, create_behavior_scene(self._behavior))
