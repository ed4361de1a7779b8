from collections import Counter
from functools import cache

import numpy as np
import pytest

from engine import InputError
from engine.games.game_tree import DRAW, UNFINISHED
from engine.games.tictactoe import (
    EMPTY_BOARD,
    TicTacToeTask,
    find_winner,
    find_winning_line,
)
from engine.solvers.minimax import (
    compute_loss_probabilities,
    compute_minimax_values,
    compute_optimal_moves,
)

TICTACTOE, TREE = TicTacToeTask.game, TicTacToeTask().tree


def test_x_moves_first_and_turns_alternate():
    assert TICTACTOE.apply_action(TICTACTOE.apply_action(EMPTY_BOARD, 0), 4) == "X...O...."
    assert TICTACTOE.get_current_player("X...O....") == 0


def test_a_taken_square_cannot_be_played_again():
    with pytest.raises(InputError, match="not free"):
        TICTACTOE.apply_action("X........", 0)


def test_nothing_is_legal_after_a_win():
    board = "XXXOO...."
    assert (find_winner(board), find_winning_line(board), TICTACTOE.get_legal_actions(board)) == (
        "X",
        (0, 1, 2),
        [],
    )
    with pytest.raises(InputError, match="over"):
        TICTACTOE.apply_action(board, 8)


def test_the_counts_of_positions():
    tree = TREE
    assert len(tree.states) == 5478
    assert len(set(TicTacToeTask().find_canonical_positions().tolist())) == 765
    assert Counter(tree.result.tolist()) == {UNFINISHED: 4520, 0: 626, 1: 316, DRAW: 16}


@cache
def count_results(board, weigh_evenly):
    """X's wins, O's wins and draws below this board: as counts of games, or as chances."""
    children = [TICTACTOE.apply_action(board, cell) for cell in TICTACTOE.get_legal_actions(board)]
    if not children:
        return np.array([find_winner(board) == each for each in ("X", "O", None)], float)
    total = sum(count_results(child, weigh_evenly) for child in children)
    return total / len(children) if weigh_evenly else total


def test_the_counts_of_complete_games():
    assert count_results(EMPTY_BOARD, False).tolist() == [131_184, 77_904, 46_080]


def test_random_against_random():
    assert (100 * count_results(EMPTY_BOARD, True)).round(2).tolist() == [58.49, 28.81, 12.70]


@pytest.mark.parametrize(
    ("board", "result", "moves"),
    [
        (EMPTY_BOARD, 0, list(range(9))),
        ("X........", 0, [4]),
        ("X...O...X", 0, [1, 3, 5, 7]),
        ("XX.OO....", 1, [2]),
        ("XX.OO.X..", -1, [5]),
    ],
)
def test_perfect_play(board, result, moves):
    position = TREE.get_index(board)
    assert compute_minimax_values(TREE)[position] == result
    assert np.flatnonzero(compute_optimal_moves(TREE)[position]).tolist() == moves


@pytest.mark.parametrize("seat", [0, 1])
def test_perfect_play_cannot_be_beaten_and_random_play_can(seat):
    assert compute_loss_probabilities(TREE, compute_optimal_moves(TREE), seat)[0] == 0
    assert compute_loss_probabilities(TREE, TREE.children >= 0, seat)[0] > 0.9


@pytest.mark.parametrize("board", ["XX.......", "O........", "XXXOOO...", "X", "123456789"])
def test_a_board_that_cannot_arise_is_refused(board):
    with pytest.raises(InputError, match="not a position"):
        TREE.get_index(board)
