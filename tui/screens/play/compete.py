"""A match of many games between two policies, of which only the results are shown."""

from functools import partial

from textual.app import ComposeResult

from policies.games.levels import get_game_policy
from policies.games.matches import Match, Player, get_default_game_count, play_match
from policies.games.policy import GamePolicy
from policies.runs.run import Run
from policies.training.job import Job
from tui.dialogs.dialog import Dialog
from tui.dialogs.pickers import pick_run
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas, truncate_text
from tui.keys import bind_key
from tui.state.background_task import BackgroundTask
from tui.views.game import GameView
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel


class CompeteDialog(Dialog):
    DEFAULT_CSS = "CompeteDialog #match { height: 8; }"
    BINDINGS = [
        bind_key("space,enter,m", "play_match", "again", "Play the match again"),
        bind_key("t", "swap_sides", "swap", "Swap the agents that move first and second"),
        bind_key("o", "pick_other_run", "other run", "Choose the agent that moves second"),
    ]

    def __init__(self, job: Job, view: GameView, name: str, policy: GamePolicy) -> None:
        """Let `policy`, called `name`, play itself at the game that `job` trains."""
        self._game_count = get_default_game_count(policy)
        key_hints = "space again · t swap · o other run · esc close"
        super().__init__(f"Compete · {self._game_count:,} games", key_hints)
        self._job, self._view = job, view
        self._players = [(name, Player(policy))] * 2
        self._match_task: BackgroundTask[Match] = BackgroundTask(self)

    def compose_body(self) -> ComposeResult:
        yield Panel(self._draw_match, "match", framed=False)

    def on_mount(self) -> None:
        self.action_play_match()

    @user_action
    def action_play_match(self) -> None:
        (_, first), (_, second) = self._players
        play = partial(play_match, first, second, self._game_count)
        self._match_task.request_result(object(), play)  # a new key, so that it plays again

    @user_action
    def action_swap_sides(self) -> None:
        self._players.reverse()
        self.action_play_match()

    @user_action
    def action_pick_other_run(self) -> None:
        def select_run(run: Run) -> None:
            self._players[1] = run.info.name, Player(get_game_policy(run.history[-1]))
            self.action_play_match()

        pick_run(self.app, "The agent that moves second", self._job, select_run)

    def _draw_match(self, canvas: Canvas) -> None:
        task, colors = self._view.task, self._view.get_outcome_colors(canvas.palette)
        for y, (name, _) in enumerate(self._players):
            canvas.write_text(0, y, task.player_names[y], colors[y], bold=True)
            canvas.write_text(3, y, truncate_text(name, canvas.width - 3))
        if not (match := self._match_task.result):
            canvas.write_text(0, 3, "Playing…", canvas.palette.muted)
            return
        labels = *(f"{name} wins" for name in task.player_names), "draws"
        for y, (label, color, count) in enumerate(zip(labels, colors, match, strict=True), 3):
            share = count / self._game_count
            canvas.write_text(0, y, f"{label:<7}{count:>6,}", color, bold=True)
            draw_bar(canvas.create_window(15, y, canvas.width - 22, 1), share, color)
            canvas.write_right(y, f"{share:.1%}")
        note = "Neither explores or searches, and each breaks ties at random."
        if match.draws == self._game_count:
            note = "Draws alone do not prove good play. In Play, b finds flaws."
        canvas.write_paragraph(7, note, canvas.palette.muted)
