"""The page of Predict challenges: the numbers before an update, and then the update itself."""

from dataclasses import replace
from functools import partial
from random import Random

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input

from engine import InputError
from policies.core.interfaces import Transition
from policies.course.challenges.arithmetic import evaluate_arithmetic
from policies.course.challenges.clipping import ClipChallenge
from policies.course.challenges.prediction import PredictChallenge, Question
from policies.processes.function_process import FunctionProcess
from tui.drawing.canvas import Canvas, wrap_text
from tui.drawing.update_trace import draw_equations, fits_equations
from tui.formats import format_sentence
from tui.keys import bind_arrows, bind_key
from tui.screens.course.challenge_page import ChallengePage
from tui.state.background_task import BackgroundTask
from tui.views import create_episode_view
from tui.views.text import ARROW_KEYS, EpisodeFrame
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel
from tui.widgets.text_input import TextInput

_PAGE_KEYS = ("h", "y", "r", "n", "question_mark")


class AnswerInput(TextInput):
    """A field for arithmetic. While it is empty, the page's letter keys keep working.

    After that it takes every character, so that a typing error is reported and never dropped.
    """

    BINDINGS = [bind_key("enter", "submit", "answer", "Submit a number, or arithmetic such as 3/4")]
    DEFAULT_CSS = """
    AnswerInput { width: 18; margin-right: 1; }
    AnswerInput:focus { background: $primary 35%; }
    .-wide AnswerInput { width: 48; }
    """
    SCOPED_CSS = False  # `-wide` is a class of the screen

    def check_consume_key(self, key: str, character: str | None) -> bool:
        is_page_key = not self.value and key in _PAGE_KEYS
        return not is_page_key and super().check_consume_key(key, character)


def _format_number(value: float) -> str:
    return f"{round(value, 2) + 0.0:g}"


class PredictionScreen(ChallengePage[PredictChallenge]):
    BINDINGS = [
        *bind_arrows("answer_action", "answer", "Give the answer of that arrow key"),
        bind_key("enter,space", "show_next_question", "next question", "Go on"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.questions: list[Question] = []
        self.rng = Random()
        self._answers: list[float | str] = []
        self._index = 0  # of the question that is shown
        self._sampling = BackgroundTask(self)
        self._process = FunctionProcess()  # for a neural learner, to keep torch out of the app
        self._input = AnswerInput(placeholder="such as 1+0.5*3", compact=True)
        self._input_error = ""  # drawn above the input, which a notification would cover

    def compose_controls(self) -> ComposeResult:
        yield Panel(self._draw_given, "given")

    def compose_stage(self) -> ComposeResult:
        yield Panel(self.draw_board, "board")
        yield Horizontal(Panel(self._draw_prompt, "status", framed=False), self._input, id="answer")

    def start_challenge(self) -> None:
        self.questions, self._answers, self._index = [], [], 0
        self._update_input()
        create_questions = partial(self.challenge.create_questions, self.rng.getrandbits(32))
        process = self._process if isinstance(self.challenge, ClipChallenge) else None
        if not process:
            self._process.kill_process()
        self._sampling.submit(create_questions, self._set_questions, process)

    def on_unmount(self) -> None:
        self._process.kill_process()

    def _set_questions(self, questions: list[Question]) -> None:
        self.questions = questions
        self._update_input()

    @property
    def _is_answered(self) -> bool:
        return len(self._answers) > self._index

    @property
    def _is_asking(self) -> bool:
        return bool(self.questions) and not self._is_answered

    @property
    def _is_finished(self) -> bool:
        return self.challenge.is_finished(self.questions, self._answers)

    def _format_answer(self, answer: float | str) -> str:
        return self.challenge.choices[answer] if isinstance(answer, str) else _format_number(answer)

    def _update_input(self) -> None:
        self._input.value = ""
        self._input.display = self._is_asking and not self.challenge.choices
        self.set_focus(self._input if self._input.display else None)
        self.refresh_bindings()

    def _submit_answer(self, answer: float | str) -> None:
        self._answers.append(answer)
        self.report_verdict(self.challenge.judge_answers(self.questions, self._answers))
        self._update_input()

    def _draw_given(self, canvas: Canvas) -> None:
        canvas.title = "Before the update"
        given = self.questions[self._index].given if self.questions else {}
        row_height = 1 + (canvas.height > 2 * len(given))
        for index, (name, value) in enumerate(given.items()):
            canvas.write_text(0, y := index * row_height, name)
            canvas.write_right(y, _format_number(value), canvas.palette.accent, bold=True)

    def _draw_prompt(self, canvas: Canvas) -> None:
        challenge, palette = self.challenge, canvas.palette
        if self._is_answered:
            question, answer = self.questions[self._index], self._answers[self._index]
            expected = self._format_answer(question.answer)
            if challenge.is_correct(question, answer):
                canvas.write_text(1, 0, f"✓ Correct: {expected}", palette.success, bold=True)
            else:
                text = f"✗ It is {expected}, not {self._format_answer(answer)}"
                canvas.write_text(1, 0, text, palette.error, bold=True)
            canvas.write_right(
                0, "r: again " if self._is_finished else "enter: next ", palette.muted
            )
        elif challenge.choices:
            canvas.write_text(1, 0, challenge.prompt, palette.warning, bold=True)
        else:
            canvas.write_right(0, f"{challenge.prompt} ", palette.warning, bold=True)

    def draw_board(self, canvas: Canvas) -> None:
        if not self.questions:
            canvas.write_notice("Running the learner…")
            return
        question, asks_action = self.questions[self._index], self.challenge.asks_action
        noun = "Question" if self.challenge.choices else "Try"
        canvas.title = f"{noun} {self._index + 1} of {len(self.questions)}"
        board = canvas
        if self._input_error:
            height = canvas.height - len(wrap_text(self._input_error, canvas.width))
            canvas.write_paragraph(height, self._input_error, canvas.palette.error)
            canvas = canvas.create_window(0, 0, height=height)
        trace, picture = question.trace, canvas
        if self._is_answered:
            picture = canvas.create_window(0, 0, height=canvas.height * 2 // 3)
            below = canvas.create_window(1, picture.height)
            last = [each.result for each in trace.equations].index(self.challenge.result)
            equations = trace.equations[: last + 1]
            trace = replace(trace, equations=equations, step=None, note=question.reason)
            if asks_action and not fits_equations(below, trace):
                trace = replace(trace, equations=trace.equations[-1:])
            elif not fits_equations(below, trace):
                picture, below = canvas.create_window(0, 0, 0, 0), canvas.create_window(1, 0)
            draw_equations(below, trace)
        if picture.height:
            self._draw_scene(picture, question)
        board.subtitle = self.challenge.describe_step(question)  # in place of the view's own

    def _draw_scene(self, canvas: Canvas, question: Question) -> None:
        job, scene = self.challenge.job, question.scene
        view, policy = create_episode_view(job.recipe.environment, job.task), question.policies[0]
        if not job.recipe.algorithm.samples_episodes:  # mid-sweep, its table mixes old and new
            view.draw_step(canvas, scene)
        elif self._is_answered or scene.next_state is None:  # a trail would hide the new arrow
            state = scene.state if scene.next_state is None else scene.next_state
            view.draw_state(canvas, EpisodeFrame(state, (), question.policies[self._is_answered]))
        else:
            step = Transition(scene.state, scene.action, 0.0, scene.next_state, False, False)
            view.draw_state(canvas, EpisodeFrame(scene.next_state, (step,), policy))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "answer_action": self._is_asking and bool(self.challenge.choices),
            "show_next_question": self._is_answered and not self._is_finished,
        }.get(action, super().check_action(action, parameters))

    @user_action
    def action_answer_action(self, direction: int) -> None:
        if (key := ARROW_KEYS[direction]) in self.challenge.choices:
            self._submit_answer(key)

    @on(Input.Submitted)
    @user_action
    def _submit_number(self) -> None:
        if self._is_asking and (text := self._input.value.strip()):
            try:
                self._submit_answer(evaluate_arithmetic(text))
            except InputError as error:
                self._input_error = format_sentence(error)

    @on(Input.Changed)
    @user_action
    def _clear_input_error(self) -> None:
        self._input_error = ""
        self.refresh_bindings()  # the page's letter keys work only while the input is empty

    @user_action
    def action_show_next_question(self) -> None:
        self._index += 1
        self._update_input()
