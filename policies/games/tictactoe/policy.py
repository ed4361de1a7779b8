"""A trained tic-tac-toe agent, for both seats."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats
from engine.environments.interfaces import BaseTask
from engine.games.game_tree import get_game_tree
from policies.core.policy import Policy
from policies.models.value_tables import ValueTables

PREVIEW_BOARDS = ("X........", "X...O...X")  # where O must take the centre, and then an edge


@dataclass(frozen=True, eq=False)
class TicTacToePolicy(Policy):
    model: ValueTables

    def create_preview(self, task: BaseTask) -> dict[str, dict[int, float]]:
        return {board: self.get_move_values(board) for board in PREVIEW_BOARDS}

    def get_action_values(self, observation: str) -> Floats:
        """`observation` is a board. An illegal move has the value -inf."""
        return self._compute_move_values(get_game_tree().get_index(observation))

    @cached_property
    def _afterstate_values(self) -> Floats:
        """[position] -> its value to the player who has just moved there; -inf at ILLEGAL."""
        for_x, for_o = self.weights["values"]
        x_has_moved = get_game_tree().depth & 1
        return np.append(np.where(x_has_moved, for_x, for_o), -np.inf)  # ILLEGAL is the index -1

    def _compute_move_values(self, positions: int | slice) -> Floats:
        """[position, cell] -> the value, to the side that moves, of the position that results."""
        return self._afterstate_values[get_game_tree().children[positions]]

    def _is_best(self, values: Floats) -> Bools:
        threshold = values.max(axis=-1, keepdims=True) - self.model.tolerance
        best: Bools = (values >= threshold) & (values > -np.inf)
        return best

    @cached_property
    def choices(self) -> Bools:
        """[position, cell] -> whether it might choose that move."""
        return self._is_best(self._compute_move_values(slice(None)))

    def get_move_values(self, board: str) -> dict[int, float]:
        """What each legal move is worth to the side to move: 1 is a win, 0.5 a draw, 0 a loss."""
        values = self._compute_move_values(get_game_tree().get_index(board)).tolist()
        return {cell: value for cell, value in enumerate(values) if value > -np.inf}

    def best_moves(self, board: str) -> list[int]:
        """Every cell that it might choose for the side to move."""
        best = self._is_best(self._compute_move_values(get_game_tree().get_index(board)))
        return [int(cell) for cell in np.flatnonzero(best)]
