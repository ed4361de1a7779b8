"""The view of tic-tac-toe."""

from collections.abc import Callable, Collection

from policies.core.update_trace import GameScene
from policies.games.analysis import Analysis
from tui.drawing.canvas import Canvas
from tui.drawing.play_scene import PlayScene
from tui.drawing.tictactoe_board import KEYS, draw_board, draw_training_game, draw_values
from tui.views.game import GameView


class TicTacToeView(GameView):
    introduction = "Choose a square by its letter, its digit, the arrows or the mouse."
    action_noun, move_preposition, illegal_reason = "square", "on", "taken"
    letter_keys = KEYS
    column_count = 3
    value_legend = "1 win, 0.5 draw, 0 loss"
    has_values_on_board = True

    def draw_board(
        self, canvas: Canvas, scene: PlayScene, on_click: Callable[[int], object]
    ) -> None:
        draw_board(canvas, scene, on_click)

    def draw_analysis(
        self, canvas: Canvas, state: str, analysis: Analysis, chosen: Collection[int]
    ) -> None:
        draw_values(canvas, state, analysis, chosen)

    def draw_game(self, canvas: Canvas, scene: GameScene) -> int:
        draw_training_game(canvas, scene)
        return 5
