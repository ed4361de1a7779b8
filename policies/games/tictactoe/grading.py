"""Grading a tic-tac-toe policy in every position, and against another one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine import InputError
from engine.games.game_tree import ILLEGAL, UNFINISHED, get_game_tree
from engine.games.tictactoe import EMPTY_BOARD, PLAYERS, get_current_mark
from engine.solvers.minimax import (
    compute_loss_probabilities,
    compute_minimax_values,
    compute_optimal_moves,
    compute_result_probabilities,
)
from policies.games.tictactoe.policy import TicTacToePolicy

MAX_GAMES = 1_000_000


def count_unfinished_positions() -> int:
    return int(np.count_nonzero(get_game_tree().result == UNFINISHED))


def compute_table_score(policy: TicTacToePolicy) -> float:
    """The share of unfinished positions in which every move that it might choose is optimal."""
    wrong_moves = np.flatnonzero(policy.choices & ~compute_optimal_moves())
    wrong_positions = len(set((wrong_moves // 9).tolist()))
    return 1 - wrong_positions / count_unfinished_positions()


class ResultRates(NamedTuple):
    win: float
    loss: float
    draw: float


def compute_rates_against_random(policy: TicTacToePolicy) -> ResultRates:
    """The exact rates of `policy` against uniformly random moves, averaged over X and O."""
    legal_moves = get_game_tree().children != ILLEGAL
    as_x = compute_result_probabilities(policy.choices, legal_moves)
    as_o = compute_result_probabilities(legal_moves, policy.choices)[[1, 0, 2]]
    return ResultRates(*((as_x + as_o) / 2).tolist())


class BestResponse:
    """How to beat a policy in one seat. It breaks ties at random, so a win has a chance."""

    def __init__(self, policy: TicTacToePolicy, seat: str) -> None:
        self._policy, self._seat = policy, seat
        self._chance = compute_loss_probabilities(policy.choices, PLAYERS.index(seat))

    def get_win_probability(self, board: str = EMPTY_BOARD) -> float:
        """1 if the win is forced whatever it picks, and 0 if it cannot be beaten from here."""
        return float(self._chance[get_game_tree().get_index(board)])

    def find_winning_moves(self, board: str = EMPTY_BOARD) -> list[int]:
        """Both sides' moves in a game that it loses; empty if there is none."""
        tree, moves = get_game_tree(), []
        position = tree.get_index(board)
        while self._chance[position] > 0 and tree.result[position] == UNFINISHED:
            after = tree.children[position]
            its_turn = get_current_mark(tree.boards[position]) == self._seat
            allowed = np.flatnonzero(
                self._policy.choices[position] if its_turn else after != ILLEGAL
            )
            # Among equal chances take a move that ends the game now.
            appeal = self._chance[after] + 1e-9 * (tree.result[after] != UNFINISHED)
            moves.append(int(allowed[appeal[allowed].argmax()]))
            position = int(after[moves[-1]])
        return moves


@dataclass(frozen=True)
class Blunder:
    move: int  # counted from 1
    cell: int
    better: list[int]


def find_losing_move(boards: list[str]) -> Blunder | None:
    """In a game that somebody won, the loser's last move from a position that was not yet lost."""
    tree, results = get_game_tree(), compute_minimax_values()
    positions = [tree.get_index(board) for board in boards]
    final = results[positions[-1]]
    if final == 0:
        return None
    index = max(index for index, position in enumerate(positions) if results[position] != final)
    cell = tree.children[positions[index]].tolist().index(positions[index + 1])
    return Blunder(
        index + 1, cell, np.flatnonzero(compute_optimal_moves()[positions[index]]).tolist()
    )


class Match(NamedTuple):
    first_wins: int
    second_wins: int
    draws: int


def play_match(
    first: TicTacToePolicy, second: TicTacToePolicy, games: int, seed: int | None = None
) -> Match:
    """Play all the games side by side, `first` as X, with no exploration and random tie-breaks."""
    if not 1 <= games <= MAX_GAMES:
        raise InputError(f"games must be from 1 to {MAX_GAMES:,}, not {games}")
    tree, random = get_game_tree(), np.random.default_rng(seed)
    positions = np.zeros(games, int)
    for move in range(9):
        playing = tree.result[positions] == UNFINISHED
        choices = (first, second)[move % 2].choices[positions[playing]]
        cells = (choices * (1 - random.random(choices.shape, np.float32))).argmax(axis=1)
        positions[playing] = tree.children[positions[playing], cells]
    return Match(*np.bincount(tree.result[positions], minlength=3).tolist())
