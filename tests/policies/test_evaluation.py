"""The quick, exhaustive graders agree with slow and obvious ones."""

from collections import Counter
from itertools import accumulate

import numpy as np
import pytest

from engine import InputError
from engine.games.game_tree import get_game_tree
from engine.games.tictactoe import EMPTY_BOARD, apply_move, find_winner, get_current_mark
from engine.mazes.gallery import BOOK_MAZE, GALLERY
from engine.mazes.modes import get_training_mazes
from engine.mazes.rollout import get_outcome
from engine.solvers.minimax import compute_optimal_moves
from engine.solvers.shortest_path import find_shortest_route
from policies.games.tictactoe.grading import (
    BestResponse,
    Blunder,
    compute_table_score,
    find_losing_move,
    play_match,
)
from policies.mazes.evaluator import MazeEvaluator
from policies.training import train
from tests.support import train_cached


def test_the_maze_evaluator_agrees_with_walking_every_board():
    lake = GALLERY["frozen-lake"]
    policy = train("maze", "q-learning", lake, mode="player", episodes=150).policy
    maze_set = get_training_mazes("player", lake)
    walks = {
        maze: policy.roll_out_episode(maze) for maze in map(maze_set.get_maze, maze_set.starts)
    }
    failed = {
        maze
        for maze, steps in walks.items()
        if (steps[-1].cell, len(steps)) != (maze.goals[0], len(find_shortest_route(maze)))
    }
    evaluator = MazeEvaluator([maze_set])
    count, failures = evaluator.find_failures(policy)
    assert 0 < count == len(failed) < len(walks)
    assert set(failures) == failed
    assert evaluator.compute_score(policy) == pytest.approx(1 - len(failed) / len(walks))
    assert Counter(evaluator.count_outcomes(policy)) == Counter(
        get_outcome(*each) for each in walks.items()
    )


def test_q_values_are_those_at_each_players_cell():
    policy = train_cached("maze", "q-learning", mode="player").policy
    q = policy.q_values([BOOK_MAZE, BOOK_MAZE.with_player(4), BOOK_MAZE.with_player(2)])
    assert q.shape == (3, 4)
    assert [q[0].max(), q[1, 0], q[2, 2]] == pytest.approx([0.6288, 10, -10], abs=1e-3)


def test_a_policy_says_why_it_cannot_read_a_maze():
    with pytest.raises(InputError, match="reads only 4x4 boards, and this maze is 15x15"):
        train_cached("maze", "book", episodes=3).policy.route(GALLERY["spiral"])


def test_a_position_counts_only_if_every_move_that_it_might_choose_is_optimal():
    policy, tree = train_cached("tictactoe", "book", episodes=500).policy, get_game_tree()
    right = [
        compute_optimal_moves()[tree.get_index(board), moves].all()
        for board in tree.boards
        if (moves := policy.best_moves(board))
    ]
    assert len(right) == 4520
    assert compute_table_score(policy) == pytest.approx(np.mean(right))


def list_boards(cells):
    return list(accumulate(cells, apply_move, initial=EMPTY_BOARD))


def test_a_forced_loss_holds_whatever_the_table_picks():
    policy = train_cached("tictactoe", "book").policy
    best_response = BestResponse(policy, "O")

    def find_winners(board):
        if find_winner(board) or "." not in board:
            return {find_winner(board)}
        cells = (
            policy.best_moves(board)
            if get_current_mark(board) == "O"
            else best_response.find_winning_moves(board)[:1]
        )
        return set().union(*(find_winners(apply_move(board, cell)) for cell in cells))

    assert find_winners(EMPTY_BOARD) == {"X"}
    assert find_winner(list_boards(best_response.find_winning_moves())[-1]) == "X"


@pytest.mark.parametrize("seat", "XO")
def test_a_perfect_table_has_no_best_response(seat):
    best_response = BestResponse(train_cached("tictactoe").policy, seat)
    assert (best_response.get_win_probability(), best_response.find_winning_moves()) == (0, [])


def test_the_losing_move_is_the_one_that_gave_up_the_draw():
    assert find_losing_move(list_boards([0, 1, 4, 8, 6, 2, 3])) == Blunder(
        move=2, cell=1, better=[4]
    )
    assert find_losing_move(list_boards([4, 0, 1, 7, 6, 2, 5, 3, 8])) is None


def test_in_a_match_the_perfect_table_never_loses():
    perfect, weak = train_cached("tictactoe").policy, train_cached("tictactoe").levels[0].policy
    as_x, as_o = play_match(perfect, weak, 500, seed=0), play_match(weak, perfect, 500, seed=0)
    assert as_x.second_wins == as_o.first_wins == 0
    assert min(as_x.first_wins, as_o.second_wins) > 100
    assert sum(as_x) == 500
