"""Play: tic-tac-toe against a learned table."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from engine import InputError
from engine.mazes.cells import OFFSETS
from tui.formats import KEYS
from tui.keys import bind_arrows, bind_key
from tui.screens.play import tictactoe_panels as panels
from tui.screens.play.compete import CompeteDialog
from tui.screens.play.screen import GAME_BINDINGS, OPPONENT_BINDINGS, PlayScreen
from tui.screens.play.tictactoe_session import TicTacToeSession
from tui.widgets.actions import user_action
from tui.widgets.interval_timer import IntervalTimer
from tui.widgets.panel import Panel

OPPONENT_MOVES_PER_SECOND = 4  # a short delay, so that the two moves are seen separately


def _bind_square(square: int) -> Binding:
    """The first square's binding stands for all nine in the key bar and in help."""
    keys, action = f"{KEYS[square]},{KEYS[square].upper()},{square + 1}", f"take_square({square})"
    if square == 0:
        binding = bind_key(keys, action, "square", "Take a square; 1 to 9 work too", KEYS)
    else:
        row, column = divmod(square, 3)
        tooltip = f"Take the square in row {row + 1}, column {column + 1}"
        binding = bind_key(keys, action, "", tooltip)
    return replace(binding, group=Binding.Group("square"))


class TicTacToeScreen(PlayScreen[TicTacToeSession]):
    DEFAULT_CSS = """
    TicTacToeScreen #game { height: 1fr; }
    TicTacToeScreen #move-values, TicTacToeScreen #opponent { height: 5; }
    TicTacToeScreen #scores { height: 3; }
    TicTacToeScreen.-tall #move-values { height: 13; }
    TicTacToeScreen.-tall #opponent { height: 18; }
    """
    BINDINGS = [
        *map(_bind_square, range(9)),
        *bind_arrows("move_cursor", "move", "Move the cursor"),
        bind_key("enter,space", "confirm", "take", "Take the cursor's square, or start a new game"),
        *GAME_BINDINGS,
        bind_key("v", "toggle_values", "values", "Show or hide the table's value for each square"),
        *OPPONENT_BINDINGS,
        bind_key("b", "start_guide", "beat it", "Let the solver show how to beat this opponent"),
        bind_key("m", "open_compete", "compete", "Play 1,000 games of table against table"),
        bind_key("g", "show_game('connect-four')", "game", "Play Connect Four"),
    ]

    environment_id = "tictactoe"

    def __init__(self) -> None:
        super().__init__()
        self.session = TicTacToeSession(self.app.training_manager, self)
        self._timer = IntervalTimer(self, self.session.make_opponent_move)

    def compose_body(self) -> ComposeResult:
        yield Panel(partial(panels.draw_game_board, self.session, self.action_take_square), "board")
        yield Container(
            Panel(partial(panels.draw_game_status, self.session), "game"),
            Panel(partial(panels.draw_move_values, self.session), "move-values"),
            Panel(partial(panels.draw_opponent, self.session), "opponent"),
            Panel(partial(panels.draw_scores, self.session), "scores"),
            id="side",
        )

    def describe_unbound_key(self) -> str:
        return "That key is not a square. Use q w e, a s d, z x c, or 1 to 9."

    def redraw_content(self) -> None:
        is_waiting = self.session.is_opponent_turn and self.session.policy and self.is_active
        self._timer.set_rate(OPPONENT_MOVES_PER_SECOND if is_waiting else None)
        super().redraw_content()

    @user_action
    def action_take_square(self, square: int) -> None:
        self.session.message = ""
        self.session.take_square(square)

    @user_action
    def action_move_cursor(self, direction: int) -> None:
        row, column = (
            min(2, max(0, coordinate + offset))
            for coordinate, offset in zip(
                divmod(self.session.cursor, 3), OFFSETS[direction], strict=True
            )
        )
        self.session.cursor = 3 * row + column

    @user_action
    def action_confirm(self) -> None:
        if self.session.is_over:
            self.session.start_game()
        else:
            self.session.take_square(self.session.cursor)

    @user_action
    def action_toggle_values(self) -> None:
        self.session.show_values = not self.session.show_values

    @user_action
    def action_start_guide(self) -> None:
        self.session.start_guide()

    @user_action
    def action_open_compete(self) -> None:
        agent, policy = self.session.agent, self.session.policy
        if not (agent.run and policy):
            raise InputError("wait for your opponent")
        suffix = "" if agent.is_at_last_checkpoint else f", level {self.session.level}"
        self.app.push_screen(CompeteDialog(f"{agent.run.info.name}{suffix}", policy))
