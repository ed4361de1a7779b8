"""The view of Connect Four during training: a self-play game, and one game's updates."""

import math

from textual.color import Color

from engine.environments.interfaces import BaseTask
from engine.games.connect_four import find_winner, get_discs
from policies.core.update_trace import AfterstateGameScene, UpdateTrace, format_term
from policies.games.connect_four.policy import SelfPlayPreview
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.chart import Scale, Series, draw_chart
from tui.drawing.connect_four_board import (
    DISCS,
    BoardScene,
    draw_board,
    format_value,
    get_disc_color,
)
from tui.drawing.update_trace import draw_equations
from tui.theme import Palette
from tui.views.base import View

_FINAL_POSITION_MOVES = 4  # how long a finished game stays, in reports
_BOARD_WIDTH, _EQUATIONS_WIDTH, _EQUATIONS_HEIGHT = 17, 60, 9


def _list_updated_moves(scene: AfterstateGameScene) -> list[int]:
    """Their indices, from the last back, as the targets are computed."""
    return [index for index, move in enumerate(scene.moves) if move.update][::-1]


class ConnectFourView(View):
    screen = "connect-four"
    trace_unit = episode_unit = "game"

    def __init__(self, task: BaseTask) -> None:
        super().__init__(task)
        self._game: SelfPlayPreview | None = None  # the one that is being replayed
        self._report_count = self._step_count = 0
        self._scene: AfterstateGameScene | None = None
        self._update_index = 0  # within `_scene`

    @property
    def default_measure(self) -> str:
        return "score"

    def get_outcome_colors(self, palette: Palette) -> tuple[Color, Color, Color]:
        return get_disc_color(0, palette), get_disc_color(1, palette), palette.muted

    def _advance_game(self, report: ProgressReport) -> tuple[SelfPlayPreview, int]:
        """Each report holds a whole game, so replay one at a move a report, then the latest."""
        assert isinstance(report.preview, SelfPlayPreview)
        if report.progress >= 1:
            return report.preview, len(report.preview.moves)
        self._report_count += report.step_count > self._step_count
        is_new_run, self._step_count = report.step_count < self._step_count, report.step_count
        game = self._game
        if not game or is_new_run or self._report_count > len(game.moves) + _FINAL_POSITION_MOVES:
            self._game = game = report.preview
            self._report_count = 0
        return game, min(self._report_count + 1, len(game.moves))

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        if not (report and isinstance(report.preview, SelfPlayPreview)):
            canvas.write_notice("It will play itself here")
            return
        game, move_count = self._advance_game(report)
        canvas.title, moves = "Self-play", game.moves[:move_count]
        draw_board(canvas.create_window(0, 0, height=canvas.height - 1), BoardScene(moves))
        if move_count < len(game.moves):
            status = f"value for {DISCS[0]} {format_value(game.values[move_count - 1])}"
        else:
            winner = find_winner(moves)
            status = "a draw" if winner is None else f"{DISCS[winner]} wins on move {move_count}"
        canvas.write_centered(canvas.height - 1, status)

    def _select_scene(self, trace: UpdateTrace) -> AfterstateGameScene:
        assert isinstance(trace.scene, AfterstateGameScene)
        if trace.scene != self._scene:
            self._scene, self._update_index = trace.scene, 0
        return trace.scene

    def advance_within_trace(self, trace: UpdateTrace) -> bool:
        update_count = len(_list_updated_moves(self._select_scene(trace)))
        has_next = self._update_index + 1 < update_count
        self._update_index += has_next
        return has_next

    def draw_trace(self, canvas: Canvas, trace: UpdateTrace) -> None:
        scene, palette = self._select_scene(trace), canvas.palette
        indices = _list_updated_moves(scene)
        index = indices[self._update_index]
        move, moves = scene.moves[index], scene.final_state[: index + 1]
        assert move.update
        canvas.subtitle = (
            f"update {self._update_index + 1} of {len(indices)}, from the last move back"
        )

        cell = next(reversed(get_discs(moves)))
        board = BoardScene(moves, labels={cell: ("◂", palette.foreground)})
        draw_board(canvas.create_window(0, 0, _BOARD_WIDTH, _EQUATIONS_HEIGHT - 1), board)
        canvas.write_text(1, _EQUATIONS_HEIGHT - 2, "afterstate S", palette.muted)

        text = canvas.create_window(_BOARD_WIDTH + 1, 0, _EQUATIONS_WIDTH, _EQUATIONS_HEIGHT)
        heading = (
            f"Move {index + 1} of {len(scene.moves)}: {DISCS[index % 2]} in column {moves[-1]}"
        )
        x = text.write_text(0, 0, heading, get_disc_color(index % 2, palette), bold=True)
        text.write_text(x, 0, ", at random" if move.explored else ", greedy", palette.muted)
        draw_equations(text.create_window(0, 1, height=_EQUATIONS_HEIGHT - 3), move.update)
        before, after = (format_term(move.update.terms[name]) for name in ("V(S)", "new V(S)"))
        text.write_text(
            0, _EQUATIONS_HEIGHT - 2, f"V(S) {before} → {after} after this batch of games"
        )

        chart_left = _BOARD_WIDTH + _EQUATIONS_WIDTH + 2
        is_side_by_side = canvas.width >= chart_left + 40
        chart = (
            canvas.create_window(chart_left, 0)
            if is_side_by_side
            else canvas.create_window(0, _EQUATIONS_HEIGHT)
        )
        _draw_targets(chart, scene, index)


def _draw_targets(canvas: Canvas, scene: AfterstateGameScene, index: int) -> None:
    """Each move's value and target, with the signs of the first player's."""

    def create_series(term: str, color: Color) -> Series:
        values = [
            (-1) ** count * move.update.terms[term] if move.update else math.nan
            for count, move in enumerate(scene.moves)
        ]
        return Series(range(1, len(values) + 1), values, color, term[0])

    series = [
        create_series("V(S)", canvas.palette.primary),
        create_series("G", canvas.palette.success),
    ]
    x_name = f"moves: the value V and its target G, for {DISCS[0]}"
    draw_chart(canvas, series, x_name, Scale(-1, 1, "{:g}".format), [(index + 1, "")])
