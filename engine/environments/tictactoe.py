"""Tic-tac-toe as a task for self-play."""

from dataclasses import dataclass

from engine.games.game_tree import GameTree, get_game_tree
from engine.games.interfaces import GameTask
from engine.games.tictactoe import TicTacToe


@dataclass(frozen=True, kw_only=True)
class TicTacToeTask(GameTask):
    outcome_names = {0: "X wins", 1: "O wins", 2: "draws"}
    game = TicTacToe()

    @property
    def tree(self) -> GameTree:
        return get_game_tree()
