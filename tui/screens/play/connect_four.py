"""Play: Connect Four against the levels of a run, which is trained meanwhile if there is none."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from engine import InputError
from engine.games.bitboards import COLUMN_COUNT
from policies.games.connect_four.levels import list_levels
from policies.runs.run import Run
from policies.training.job import Job
from tui.dialogs.dialog import Choice, Picker
from tui.dialogs.pickers import pick_run
from tui.formats import format_sentence
from tui.keys import bind_key, bind_pair
from tui.screens.play import connect_four_analysis_panels as analysis_panels
from tui.screens.play import connect_four_panels as panels
from tui.screens.play.connect_four_opponent import ENVIRONMENT_ID
from tui.screens.play.connect_four_session import ConnectFourSession
from tui.screens.play.screen import GAME_BINDINGS, OPPONENT_BINDINGS, PlayScreen
from tui.widgets.actions import user_action
from tui.widgets.interval_timer import IntervalTimer
from tui.widgets.panel import Panel

FRAMES_PER_SECOND = 25  # a disc falls one row in each
_LEVEL_LIST_MIN_HEIGHT = 32  # of the terminal


def _bind_column(action: int) -> Binding:
    """The first column's binding stands for all seven in the key bar and in help."""
    texts = ("", "") if action else ("drop", "Drop a disc in that column; a click works too", "1-7")
    binding = bind_key(str(action + 1), f"drop_disc({action})", *texts)
    return replace(binding, group=Binding.Group("drop"))


class ConnectFourScreen(PlayScreen[ConnectFourSession]):
    DEFAULT_CSS = """
    ConnectFourScreen #game { height: 6; }
    ConnectFourScreen #why { height: 1fr; }
    ConnectFourScreen #opponent { height: 4; }
    ConnectFourScreen #review { display: none; height: 1fr; }
    ConnectFourScreen.-lists-levels #why { height: 12; }
    ConnectFourScreen.-lists-levels #opponent { height: 1fr; }
    ConnectFourScreen.-tall #game { height: 7; }
    ConnectFourScreen.-tall #review { display: block; }
    ConnectFourScreen.-tall #opponent { height: 12; }
    """
    BINDINGS = [
        *map(_bind_column, range(COLUMN_COUNT)),
        *bind_pair("left", "right", "move_cursor", "aim", "Choose a column", "←→"),
        *bind_pair("left", "right", "step_review", "review", "Go through a finished game", "←→"),
        bind_key("enter,space,down", "confirm", "drop", "Drop a disc in the chosen column"),
        bind_key("enter,space", "start_next_game", "again", "After a game, start the next"),
        bind_key("r", "replay_game", "retry", "Play on from the turning point, or the move shown"),
        *GAME_BINDINGS,
        bind_key("h", "show_hint", "hint", "The move that it would make at full strength"),
        bind_key("v", "toggle_analysis", "values", "Analyze each position at full strength"),
        bind_key("w", "select_tuple", "tuples", "Light the tuples that weigh most, one by one"),
        *OPPONENT_BINDINGS,
        bind_key("m", "pick_substitute", "match", "Watch another agent play your side"),
        bind_key("m", "end_match", "take over", "End the match, and play on yourself"),
        bind_key("g", "show_game('play')", "game", "Play tic-tac-toe"),
    ]

    environment_id = ENVIRONMENT_ID

    def __init__(self) -> None:
        super().__init__()
        self.session = ConnectFourSession(self.app.training_manager, self)
        self._timer = IntervalTimer(self, self.session.advance_animation)

    def compose_body(self) -> ComposeResult:
        session = self.session
        yield Panel(partial(panels.draw_game_board, session, self.action_drop_disc), "board")
        yield Container(
            Panel(partial(panels.draw_game_status, session), "game"),
            Panel(lambda canvas: analysis_panels.draw_why(session, self._is_tall, canvas), "why"),
            Panel(partial(analysis_panels.draw_review, session), "review"),
            Panel(partial(panels.draw_opponent, session), "opponent"),
            id="side",
        )

    @property
    def _is_tall(self) -> bool:
        return self.has_class("-tall")

    def redraw_content(self) -> None:
        is_active = self.is_attached and self.is_active
        if is_active:
            try:
                self.session.update_tasks()
            except InputError as error:  # `handle_input_errors` would redraw again
                self.show_error(format_sentence(error))
        self._timer.set_rate(FRAMES_PER_SECOND if is_active and self.session.is_animating else None)
        super().redraw_content()

    def describe_unbound_key(self) -> str:
        if self.session.is_over:
            return "The game is over. Enter starts another."
        if self.session.substitute:
            return "Two agents are playing. m takes over."
        return "That key is not a column. Use 1 to 7, the arrows or the mouse."

    def on_resize(self) -> None:
        self.set_class(self.size.height >= _LEVEL_LIST_MIN_HEIGHT, "-lists-levels")

    def on_unmount(self) -> None:
        self.session.kill_processes()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_over, is_match = self.session.is_over, bool(self.session.substitute)
        if action in ("drop_disc", "move_cursor", "confirm", "show_hint"):
            return not (is_over or is_match)
        if action in ("step_review", "start_next_game", "replay_game"):
            return is_over
        if action in ("pick_substitute", "undo_move"):
            return not is_match
        return action != "end_match" or is_match

    @user_action
    def action_drop_disc(self, action: int) -> None:
        self.session.message = ""
        self.session.drop_disc(action)

    @user_action
    def action_move_cursor(self, offset: int) -> None:
        self.session.cursor = min(COLUMN_COUNT - 1, max(0, self.session.cursor + offset))

    @user_action
    def action_confirm(self) -> None:
        self.session.drop_disc(self.session.cursor)

    @user_action
    def action_start_next_game(self) -> None:
        self.session.start_game()

    @user_action
    def action_step_review(self, offset: int) -> None:
        self.session.show_position(len(self.session.shown_board) + offset)

    @user_action
    def action_replay_game(self) -> None:
        self.session.replay_game()

    @user_action
    def action_show_hint(self) -> None:
        self.session.show_hint()

    @user_action
    def action_toggle_analysis(self) -> None:
        self.session.show_analysis = not self.session.show_analysis
        self.session.tuple_index = None

    @user_action
    def action_select_tuple(self) -> None:
        self.session.select_next_tuple()

    @user_action
    def action_pick_substitute(self) -> None:
        session, job = self.session, Job.from_names(ENVIRONMENT_ID)

        def select_run(run: Run) -> None:
            session.start_match(list_levels(run.history)[-1]._replace(name=run.info.name))

        if not session.agent.level:
            raise InputError("wait for your opponent")
        title = f"Who plays against {session.agent.level.name}?"
        choices = [
            Choice(level.name, panels.describe_level(level), partial(session.start_match, level))
            for level in session.agent.levels
        ]
        pick_other_run = partial(pick_run, self.app, title, job, select_run)
        choices.append(Choice("Another run…", "at full strength", pick_other_run))
        self.app.push_screen(Picker(title, choices))

    @user_action
    def action_end_match(self) -> None:
        self.session.end_match()
