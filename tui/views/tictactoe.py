"""The view of tic-tac-toe during training: two boards' values, and one game's backups."""

from textual.color import Color

from engine.games.tictactoe import EMPTY_BOARD
from policies.core.update_trace import GameScene, UpdateTrace
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.tictactoe_board import draw_values, get_mark_color
from tui.formats import KEYS
from tui.theme import Palette
from tui.views.base import View

_BOARDS_WIDTH = 76


class TicTacToeView(View):
    screen = "play"
    trace_unit = "game"

    @property
    def default_measure(self) -> str:
        return "score"

    def get_outcome_colors(self, palette: Palette) -> tuple[Color, Color, Color]:
        return palette.primary, palette.warning, palette.muted

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        preview = report and report.preview
        if not isinstance(preview, dict):
            canvas.write_notice("The table's values will take shape here")
            return
        canvas.subtitle = "values for O"
        height = (canvas.height + 1) // len(preview)
        for index, (board, values) in enumerate(preview.items()):
            best = [cell for cell in values if values[cell] == max(values.values())]
            draw_values(
                canvas.create_window(0, index * height, height=height - 1), board, values, best
            )

    def draw_trace(self, canvas: Canvas, trace: UpdateTrace) -> None:
        scene = trace.scene
        assert isinstance(scene, GameScene)
        is_side_by_side = canvas.width >= 2 * _BOARDS_WIDTH
        _draw_boards(canvas.create_window(0, 0, _BOARDS_WIDTH), scene)
        _draw_backups(
            canvas.create_window(_BOARDS_WIDTH + 2, 0)
            if is_side_by_side
            else canvas.create_window(0, 5),
            scene,
        )

        notes = ["Backups run from the last move back. V is the position before the move."]
        if any(move.explored for move in scene.moves):
            notes.append(
                "A random move (?) gets no backup: it says nothing of the greedy move (*)."
            )
        if scene.states[0] != EMPTY_BOARD:
            notes.append("This game began from a random position.")
        top = 6 if is_side_by_side else min(7 + len(scene.moves), canvas.height - 2)
        for y, note in enumerate(notes, top):
            canvas.write_text(0, y, note, canvas.palette.muted)


def _format_backup(backup: UpdateTrace) -> str:
    before = f"{backup.terms['V(S)']:.3f}"
    if not backup.equations:
        return f"{before}, no backup"
    step_size, next_value, after = (backup.terms[name] for name in ("α", "V(S')", "new V(S)"))
    return f"{before}+{step_size:.3g}×({next_value:.3f}−{before})={after:.3f}"


def _draw_backups(canvas: Canvas, scene: GameScene) -> None:
    palette = canvas.palette
    canvas.write_text(0, 0, "move", palette.muted)
    for player, mark in enumerate("XO"):
        canvas.write_text(14 + 31 * player, 0, f"{mark}: V + α×(next V − V)", palette.muted)
    for y, (board, move) in enumerate(zip(scene.states[1:], scene.moves, strict=True), 1):
        mark = board[move.action]
        x = canvas.write_text(
            0, y, f"{y} {mark} {KEYS[move.action]} ", get_mark_color(mark, palette)
        )
        canvas.write_text(
            x, y, *(("random", palette.error) if move.explored else ("greedy", palette.muted))
        )
        for player, backup in enumerate(move.backups):
            has_changed = backup.terms["new V(S)"] != backup.terms["V(S)"]
            color = palette.foreground if has_changed else palette.muted
            canvas.write_text(
                14 + 31 * player,
                y,
                _format_backup(backup),
                color if backup.equations else palette.error,
            )


def _draw_boards(canvas: Canvas, scene: GameScene) -> None:
    """The board after each move, with the new mark highlighted."""
    palette = canvas.palette
    for index, (board, move) in enumerate(zip(scene.states[1:], scene.moves, strict=True)):
        small = canvas.create_window(8 * index + 2, 0, 5)
        if index:
            canvas.write_text(8 * index, 2, "›", palette.line)
        small.write_centered(
            0,
            f"{index + 1}{' ?' * move.explored}",
            palette.error if move.explored else palette.muted,
        )
        small.create_window(0, 1, 5, 3).fill_background(palette.surface)
        for cell, mark in enumerate(board):
            x, y = 2 * (cell % 3), 1 + cell // 3
            if cell == move.action:
                small.write_text(
                    x, y, mark, palette.background, get_mark_color(mark, palette), bold=True
                )
            elif mark != ".":
                small.write_text(x, y, mark, get_mark_color(mark, palette), palette.surface)
            elif move.explored and cell in move.greedy_actions:
                small.write_text(x, y, "*", palette.success, palette.surface, bold=True)
            else:
                small.write_text(x, y, "·", palette.line, palette.surface)
