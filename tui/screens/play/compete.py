"""A match between two tic-tac-toe tables."""

from functools import partial

from textual.app import ComposeResult

from engine.environments.tictactoe import TicTacToeTask
from policies.games.tictactoe.grading import Match, play_match
from policies.games.tictactoe.policy import TicTacToePolicy
from policies.runs.run import Run
from policies.training.job import Job
from tui.dialogs.dialog import Dialog
from tui.dialogs.pickers import pick_run
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas, truncate_text
from tui.keys import bind_key
from tui.state.background_task import BackgroundTask
from tui.views.tictactoe import TicTacToeView
from tui.widgets.actions import user_action
from tui.widgets.panel import Panel

GAME_COUNT = 1000


class CompeteDialog(Dialog):
    DEFAULT_CSS = "CompeteDialog #match { height: 8; }"
    BINDINGS = [
        bind_key("space,enter,m", "play_match", "again", "Play the match again"),
        bind_key("t", "swap_sides", "swap", "Swap the tables that play X and O"),
        bind_key("o", "pick_table", "other table", "Choose the table that plays O"),
    ]

    def __init__(self, name: str, policy: TicTacToePolicy) -> None:
        key_hints = "space again · t swap · o other table · esc close"
        super().__init__(f"Compete · {GAME_COUNT:,} games", key_hints)
        self._players = [(name, policy), (name, policy)]  # X, then O
        self._match: Match | None = None
        self._match_task = BackgroundTask(self)

    def compose_body(self) -> ComposeResult:
        yield Panel(self._draw_match, "match", framed=False)

    def on_mount(self) -> None:
        self.action_play_match()

    @user_action
    def action_play_match(self) -> None:
        def store_match(match: Match) -> None:
            self._match = match

        (_, x_policy), (_, o_policy) = self._players
        self._match = None
        self._match_task.submit(partial(play_match, x_policy, o_policy, GAME_COUNT), store_match)

    @user_action
    def action_swap_sides(self) -> None:
        self._players.reverse()
        self.action_play_match()

    @user_action
    def action_pick_table(self) -> None:
        def select_run(run: Run) -> None:
            self._players[1] = run.info.name, run.table
            self.action_play_match()

        pick_run(self.app, "The table that plays O", Job.from_names("tictactoe"), select_run)

    def _draw_match(self, canvas: Canvas) -> None:
        task = TicTacToeTask()
        colors = TicTacToeView(task).get_outcome_colors(canvas.palette)
        for y, (name, _) in enumerate(self._players):
            canvas.write_text(0, y, "XO"[y], colors[y], bold=True)
            canvas.write_text(3, y, truncate_text(name, canvas.width - 3))
        if not self._match:
            canvas.write_text(0, 3, "Playing…", canvas.palette.muted)
            return
        rows = zip(task.outcome_names.values(), colors, self._match, strict=True)
        for y, (name, color, count) in enumerate(rows, 3):
            canvas.write_text(0, y, f"{name:<7}{count:>6,}", color, bold=True)
            draw_bar(canvas.create_window(15, y, canvas.width - 22, 1), count / GAME_COUNT, color)
            canvas.write_right(y, f"{count / GAME_COUNT:.1%}")
        note = "Neither table explores, and each breaks its ties at random."
        if self._match.draws == GAME_COUNT:
            note = "Draws alone do not prove good play. In Play, b finds flaws."
        canvas.write_paragraph(7, note, canvas.palette.muted)
