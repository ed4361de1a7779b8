"""The view of any two-player game, as text. A game's own view overrides parts of it."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from textual.color import Color

from engine.games.interfaces import GameTask
from policies.components.tree_search import WIN
from policies.core.update_trace import GameScene, UpdateTrace
from policies.games.analysis import Analysis
from policies.training.messages import ProgressReport
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas
from tui.drawing.play_scene import PlayScene
from tui.formats import format_compact
from tui.theme import Palette
from tui.views.base import View

_GAME_WIDTH = 76


def format_value(value: float) -> str:
    return f"{round(value, 2) + 0.0:+.2f}"


class GameView(View):
    screen = "play"
    trace_unit = "game"
    default_measure = "score"

    introduction = "Choose a move by its digit, the arrows or the mouse."
    action_noun = "move"
    move_preposition = ""  # between a player and an action
    illegal_reason = "illegal"
    letter_keys = ""  # [action] -> a key beside its digit, which also names it
    value_legend = "+1 win, 0 draw, -1 loss"
    has_values_on_board = False
    pause_frames = 6  # before the opponent replies, so that the two moves are seen separately

    task: GameTask

    @property
    def action_names(self) -> Sequence[str]:
        return self.letter_keys or self.task.action_names

    @property
    def column_count(self) -> int:
        """The width of the grid of actions in which the cursor moves."""
        return 1

    def get_outcome_colors(self, palette: Palette) -> tuple[Color, Color, Color]:
        return palette.primary, palette.warning, palette.muted

    def describe_action(self, action: int) -> str:
        name = self.action_names[action]
        return f"{self.action_noun} {name}" if len(name) == 1 else name

    def describe_move(self, player: int, action: int) -> str:
        words = self.task.player_names[player], self.move_preposition, self.action_names[action]
        return " ".join(filter(None, words))

    def describe_illegal_action(self, action: int) -> str:
        return f"{self.describe_action(action)} is {self.illegal_reason}"

    def describe_unbound_key(self) -> str:
        digits = f"1 to {min(9, self.task.game.action_count)}"
        keys = f"{self.letter_keys}, {digits}" if self.letter_keys else digits
        return f"that key is not a {self.action_noun}. Use {keys}, the arrows or the mouse"

    def count_animation_frames(self, state: Any) -> int:
        """Return how many frames it takes to show the move that led to `state`."""
        return 0

    def draw_board(
        self, canvas: Canvas, scene: PlayScene, on_click: Callable[[int], object]
    ) -> None:
        """Draw the state of `scene`, and under it a row for each action, which calls `on_click`."""
        palette, lines = canvas.palette, self.task.format_state(scene.state).splitlines()
        legal_actions = self.task.game.get_legal_actions(scene.state)
        top = max(0, (canvas.height - len(lines) - 1 - len(self.action_names)) // 2)
        for y, line in enumerate(lines, top):
            canvas.write_centered(y, line.ljust(max(map(len, lines))), bold=True)
        left = max(0, (canvas.width - max(map(len, self.action_names))) // 2 - 3)
        rows = canvas.create_window(left, top + len(lines) + 1)
        first = max(0, (scene.cursor or 0) + 1 - rows.height)  # scrolls to the cursor
        for y, action in enumerate(range(first, len(self.action_names))):
            row, is_cursor = rows.create_window(0, y, height=1), action == scene.cursor
            digit, name = str(action + 1) if action < 9 else " ", self.action_names[action]
            text = f"{'›' if is_cursor else ' '} {digit} {name * (name != digit)}"
            color = palette.accent if is_cursor else palette.foreground
            x = row.write_text(0, 0, text, color if action in legal_actions else palette.line)
            row.write_text(x, 0, " ★" * (action == scene.suggested_action), palette.success)
            row.add_button(partial(on_click, action))

    def draw_moves(self, canvas: Canvas, moves: Sequence[tuple[int, int]]) -> None:
        """Draw, in one row, as many of `moves` as fit. Each is a player and an action."""
        x, colors = 0, self.get_outcome_colors(canvas.palette)
        for player, action in moves:
            text = f"{self.task.player_names[player]}{self.action_names[action]}"
            if x + len(text) > canvas.width:
                break
            x = canvas.write_text(x, 0, text, colors[player]) + 1

    def draw_analysis(
        self, canvas: Canvas, state: Any, analysis: Analysis, chosen: Collection[int]
    ) -> None:
        """Draw a row for each action in `state`, with a star on the `chosen` ones."""
        palette, moves = canvas.palette, analysis.moves
        results = {
            1: ("win", palette.success),
            0: ("draw", palette.accent),
            -1: ("loss", palette.error),
        }
        total_visits = sum(move.visits for move in moves.values())
        name_width = max(map(len, self.action_names))
        actions = range(count) if (count := self.task.game.action_count) <= canvas.height else moves
        has_header, is_wide = canvas.height > len(actions), canvas.width > 44
        if has_header:
            text = f"{'':{name_width + 4}}learned"
            text += f"{'  searched' * is_wide}  visits" * bool(total_visits)
            canvas.write_text(0, 0, text, palette.muted)
            canvas.write_right(0, "proven", palette.muted)
        for y, action in enumerate(actions, has_header):
            row, is_chosen = canvas.create_window(0, y, height=1), action in chosen
            text = f"{'★' if is_chosen else ' '} {self.action_names[action]:{name_width}}"
            if not (move := moves.get(action)):
                row.write_text(0, 0, f"{text}{self.illegal_reason:>9}", palette.muted)
                continue
            text += f"{format_value(move.learned_value):>9}"
            if total_visits:
                text += f"{format_value(move.search_value):>10}" * is_wide
                text += f"{format_compact(move.visits):>8}"
            x = row.write_text(0, 0, text, palette.accent if is_chosen else None, bold=is_chosen)
            if total_visits and is_wide:
                bar = row.create_window(x + 1, 0, row.width - x - 8)
                draw_bar(bar, move.visits / total_visits, palette.primary)
            if move.result is not None:
                row.write_right(0, *results[move.result], bold=True)

        if total_visits or any(moves[action].result == WIN for action in chosen):
            line = canvas.create_window(0, max(len(actions) + 1, canvas.height - 1))
            x, expected_moves = line.write_text(0, 0, "expects ", palette.muted), []
            for action in analysis.expected_line:
                expected_moves.append((self.task.game.get_current_player(state), action))
                state = self.task.game.apply_action(state, action)
            self.draw_moves(line.create_window(x, 0), expected_moves)

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        preview = report and report.preview
        if not isinstance(preview, dict):
            canvas.write_notice("The table's values will take shape here")
            return
        height = (canvas.height + 1) // len(preview)
        for index, (state, analysis) in enumerate(preview.items()):
            window = canvas.create_window(0, index * height, height=height - 1)
            self.draw_analysis(window, state, analysis, analysis.best_actions)
            name = self.task.player_names[self.task.game.get_current_player(state)]
            canvas.subtitle = f"values for {name}"

    def draw_game(self, canvas: Canvas, scene: GameScene) -> int:
        """Draw the boards of the training game `scene`. Return their height: by default, none."""
        return 0

    def draw_trace(self, canvas: Canvas, trace: UpdateTrace) -> None:
        scene = trace.scene
        assert isinstance(scene, GameScene)
        height = self.draw_game(canvas.create_window(0, 0, _GAME_WIDTH), scene)
        is_side_by_side = height and canvas.width >= 2 * _GAME_WIDTH
        left, top = (_GAME_WIDTH + 2, 0) if is_side_by_side else (0, height)
        self._draw_backups(canvas.create_window(left, top), scene)

        notes = ["Backups run from the last move back. V is the position before the move."]
        if any(move.explored for move in scene.moves):
            notes.append(
                "A random move (?) gets no backup: it says nothing of the greedy move (*)."
                if height
                else "A random move gets no backup: it says nothing of the greedy move."
            )
        if scene.states[0] != self.task.game.get_initial_state():
            notes.append("This game began from a random position.")
        top = height + 1 if is_side_by_side else min(top + 2 + len(scene.moves), canvas.height - 2)
        for y, note in enumerate(notes, top):
            canvas.write_text(0, y, note, canvas.palette.muted)

    def _draw_backups(self, canvas: Canvas, scene: GameScene) -> None:
        palette, names = canvas.palette, self.task.player_names
        left = 13 + max(map(len, self.action_names))
        canvas.write_text(0, 0, "move", palette.muted)
        for player, name in enumerate(names):
            canvas.write_text(left + 31 * player, 0, f"{name}: V + α×(next V − V)", palette.muted)
        for y, (state, move) in enumerate(zip(scene.states, scene.moves, strict=False), 1):
            mover = self.task.game.get_current_player(state)
            text = f"{y} {names[mover]} {self.action_names[move.action]} "
            x = canvas.write_text(0, y, text, self.get_outcome_colors(palette)[mover])
            kind = ("random", palette.error) if move.explored else ("greedy", palette.muted)
            canvas.write_text(x, y, *kind)
            for player, backup in enumerate(move.backups):
                has_changed = backup.terms["new V(S)"] != backup.terms["V(S)"]
                color = palette.foreground if has_changed else palette.muted
                color = color if backup.equations else palette.error
                canvas.write_text(left + 31 * player, y, _format_backup(backup), color)


def _format_backup(backup: UpdateTrace) -> str:
    before = f"{backup.terms['V(S)']:.3f}"
    if not backup.equations:
        return f"{before}, no backup"
    step_size, next_value, after = (backup.terms[name] for name in ("α", "V(S')", "new V(S)"))
    return f"{before}+{step_size:.3g}×({next_value:.3f}−{before})={after:.3f}"
