"""The rules of tic-tac-toe. A board is nine characters in reading order, such as "X...O...."."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.arrays import Ints
from engine.errors import InputError
from engine.games.game_tree import SmallGameTask
from engine.mazes.symmetry import get_cell_permutations

EMPTY_BOARD = "........."
PLAYERS = "XO"
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


@lru_cache(maxsize=1)  # `apply_action` asks again for each move on one board
def find_winning_line(board: str) -> tuple[int, int, int] | None:
    for a, b, c in LINES:
        if "." != board[a] == board[b] == board[c]:
            return a, b, c
    return None


def find_winner(board: str) -> str | None:
    line = find_winning_line(board)
    return board[line[0]] if line else None


class TicTacToe:
    """A `Game` whose actions are the cells from 0 to 8."""

    action_count = 9

    def get_initial_state(self) -> str:
        return EMPTY_BOARD

    def get_current_player(self, state: str) -> int:
        return 1 - state.count(".") % 2

    def get_legal_actions(self, state: str) -> list[int]:
        return [] if find_winning_line(state) else [cell for cell in range(9) if state[cell] == "."]

    def apply_action(self, state: str, action: int) -> str:
        if find_winning_line(state) or not (0 <= action < 9 and state[action] == "."):
            is_over = not self.get_legal_actions(state)
            raise InputError("the game is over" if is_over else f"cell {action} is not free")
        return state[:action] + PLAYERS[self.get_current_player(state)] + state[action + 1 :]

    def get_returns(self, state: str) -> tuple[int, int]:
        return {"X": (1, -1), "O": (-1, 1), None: (0, 0)}[find_winner(state)]


@dataclass(frozen=True, kw_only=True)
class TicTacToeTask(SmallGameTask):
    game = TicTacToe()
    preview_states = ("X........", "X...O...X")  # O must take the centre, and then an edge

    def parse_state(self, state: str) -> str:
        return state.upper()

    def find_canonical_positions(self) -> Ints:
        boards = np.array(self.tree.states, "S9")
        marks = boards.view("S1").reshape(-1, 9)
        permuted = np.ascontiguousarray(marks[:, get_cell_permutations((3, 3))]).view("S9")[..., 0]
        canonical: Ints = np.searchsorted(boards, permuted).min(axis=1)
        return canonical
