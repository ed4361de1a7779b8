"""The quick, exhaustive graders agree with slow and obvious ones."""

from collections import Counter
from itertools import accumulate

import numpy as np
import pytest

from engine import InputError
from engine.games.tictactoe import EMPTY_BOARD, find_winner
from engine.mazes.gallery import BOOK_MAZE, GALLERY
from engine.mazes.modes import get_training_mazes
from engine.mazes.rollout import get_outcome
from engine.solvers.minimax import compute_optimal_moves, compute_result_probabilities
from engine.solvers.shortest_path import find_shortest_route
from policies.games.levels import list_levels
from policies.games.matches import Player, play_match
from policies.games.review import review_game
from policies.games.tables.evaluator import (
    BestResponse,
    compute_table_score,
)
from policies.mazes.evaluator import MazeEvaluator
from policies.training import train
from tests.support import TICTACTOE, TREE, train_cached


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
    policy, tree = train_cached("tictactoe", "book", episodes=500).policy, TREE
    right = [
        compute_optimal_moves(TREE)[tree.get_index(board), moves].all()
        for board in tree.states
        if (moves := policy.best_moves(board))
    ]
    assert len(right) == 4520
    assert compute_table_score(policy) == pytest.approx(np.mean(right))


def list_boards(cells):
    return list(accumulate(cells, TICTACTOE.apply_action, initial=EMPTY_BOARD))


def test_a_forced_loss_holds_whatever_the_table_picks():
    policy = train_cached("tictactoe", "book").policy
    best_response = BestResponse(policy, 1)

    def find_winners(board):
        if find_winner(board) or "." not in board:
            return {find_winner(board)}
        cells = (
            policy.best_moves(board)
            if TICTACTOE.get_current_player(board) == 1
            else best_response.find_winning_moves(board)[:1]
        )
        return set().union(*(find_winners(TICTACTOE.apply_action(board, cell)) for cell in cells))

    assert find_winners(EMPTY_BOARD) == {"X"}
    assert find_winner(list_boards(best_response.find_winning_moves())[-1]) == "X"


@pytest.mark.parametrize("seat", [0, 1])
def test_a_perfect_table_has_no_best_response(seat):
    best_response = BestResponse(train_cached("tictactoe").policy, seat)
    assert (best_response.get_win_probability(), best_response.find_winning_moves()) == (0, [])


def test_the_losing_move_is_the_one_that_gave_up_the_draw():
    policy = train_cached("tictactoe").policy
    review = review_game(policy, list_boards([0, 1, 4, 8, 6, 2, 3]), 0)
    assert (review.turning_point, review.saving_actions) == (1, [4])
    review = review_game(policy, list_boards([4, 0, 1, 7, 6, 2, 5, 3, 8]), 0)
    assert review.blunders == review.saving_actions == []


def test_in_a_match_the_perfect_table_never_loses():
    weak, *_, perfect = (level.player for level in list_levels(train_cached("tictactoe").history))
    as_x, as_o = play_match(perfect, weak, 500, seed=0), play_match(weak, perfect, 500, seed=0)
    assert as_x.second_wins == as_o.first_wins == 0
    assert min(as_x.first_wins, as_o.second_wins) > 100
    assert sum(as_x) == 500


def test_a_long_match_has_the_exact_rates_of_its_players():
    untrained = train_cached("tictactoe").history[0].policy
    expected = compute_result_probabilities(TREE, (untrained.choices, untrained.choices))
    match = play_match(Player(untrained), Player(untrained), 1_000_000, seed=0)
    assert np.array(match) / 1_000_000 == pytest.approx(expected, abs=0.002)
