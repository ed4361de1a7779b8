"""The view of Connect Four: its board in Play and, in Train, a game and its updates."""

import math
from collections.abc import Callable

from textual.color import Color

from engine.environments.interfaces import BaseTask
from engine.games.bitboards import COLUMN_COUNT, ROW_COUNT
from engine.games.connect_four import COLUMN_DIGITS, Cell, find_winner, get_discs
from policies.core.update_trace import AfterstateGameScene, UpdateTrace, format_term
from policies.games.connect_four.policy import SelfPlayPreview
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.chart import Scale, Series, draw_chart
from tui.drawing.connect_four_board import DISCS, BoardScene, draw_board, get_disc_color
from tui.drawing.play_scene import PlayScene
from tui.drawing.update_trace import draw_equations
from tui.theme import Palette
from tui.views.game import GameView, format_value

_SHOWN_LINE_LENGTH = 6
_FINAL_POSITION_MOVES = 4  # how long a finished game stays, in reports
_BOARD_WIDTH, _EQUATIONS_WIDTH, _EQUATIONS_HEIGHT = 17, 60, 9


def _list_updated_moves(scene: AfterstateGameScene) -> list[int]:
    """Return the indices of the updated moves of `scene`, from the last back."""
    return [index for index, move in enumerate(scene.moves) if move.update][::-1]


class ConnectFourView(GameView):
    episode_unit = "game"
    introduction = "Make four in a row: across, down or diagonally."
    action_noun, move_preposition, illegal_reason = "column", "in", "full"
    column_count = COLUMN_COUNT
    pause_frames = 2

    def __init__(self, task: BaseTask) -> None:
        super().__init__(task)
        self._game: SelfPlayPreview | None = None  # the one that is being replayed
        self._report_count = self._step_count = 0
        self._scene: AfterstateGameScene | None = None
        self._update_index = 0  # within `_scene`

    def get_outcome_colors(self, palette: Palette) -> tuple[Color, Color, Color]:
        return get_disc_color(0, palette), get_disc_color(1, palette), palette.muted

    def count_animation_frames(self, state: str) -> int:
        return ROW_COUNT - state.count(state[-1])  # the disc falls one row in each

    def draw_board(
        self, canvas: Canvas, scene: PlayScene, on_click: Callable[[int], object]
    ) -> None:
        moves, palette = scene.state, canvas.palette
        if frames := scene.animation_frames:
            board = BoardScene(moves, scene.cursor, moves.count(moves[-1]) - 1 + frames)
        elif cells := scene.highlighted_cells:
            labels = dict.fromkeys(cells, ("◆", palette.accent))
            highlights = dict.fromkeys(cells, palette.tint_color(palette.accent, 0.75))
            board = BoardScene(moves, scene.cursor, None, labels, highlights)
        else:
            board = BoardScene(moves, scene.cursor, None, _create_labels(scene, palette))
        draw_board(canvas, board, on_click)

    def _advance_game(self, report: ProgressReport) -> tuple[SelfPlayPreview, int]:
        """Return the game to show and its number of moves, one more with each `report`."""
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


def _create_labels(scene: PlayScene, palette: Palette) -> dict[Cell, tuple[str, Color]]:
    """Label the cursor's cell, the hint or the expected line, and the blunders of `scene`."""
    labels: dict[Cell, tuple[str, Color]] = {}
    moves = scene.state

    def label_next_cell(action: int, text: str, color: Color | None = None) -> None:
        cell = action, moves.count(COLUMN_DIGITS[action])
        labels[cell] = text, color or get_disc_color(len(moves) % 2, palette)

    if scene.is_user_turn and scene.cursor is not None:
        label_next_cell(scene.cursor, DISCS[len(moves) % 2])
    if scene.suggested_action is not None:
        label_next_cell(scene.suggested_action, "★", palette.success)
    elif scene.analysis:
        for number, action in enumerate(scene.analysis.expected_line[:_SHOWN_LINE_LENGTH], 1):
            label_next_cell(action, str(number))
            moves += COLUMN_DIGITS[action]
    for index, cell in enumerate(get_discs(scene.state)):
        if scene.review and index in scene.review.blunders:
            labels[cell] = "?", palette.foreground
    return labels


def _draw_targets(canvas: Canvas, scene: AfterstateGameScene, index: int) -> None:
    """Plot each move's value and target for the first player, and mark the move `index`."""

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
