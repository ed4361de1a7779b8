"""The recipes really learn, and a seed repeats."""

import numpy as np
import pytest

from engine import Maze
from engine.games.game_tree import UNFINISHED
from engine.games.tictactoe import EMPTY_BOARD, find_winner
from engine.mazes.gallery import BOOK_MAZE, GALLERY
from engine.mazes.generators import generate_maze
from engine.mazes.maze_set import MazeSet
from engine.mazes.modes import get_training_mazes
from engine.mazes.rollout import get_outcome
from engine.solvers.shortest_path import find_shortest_route
from policies.core.metrics import get_outcome_counts, get_row, to_fractions
from policies.games.matches import Player, play_match
from policies.games.tables.evaluator import BestResponse
from policies.mazes.evaluator import MazeEvaluator
from policies.training import train
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import TICTACTOE, TREE, train_cached


def test_the_books_network_fails_after_ten_episodes_and_is_shortest_after_a_thousand():
    untrained, trained = train("maze", "book", episodes=10), train_cached("maze", "book")
    assert get_outcome(BOOK_MAZE, untrained.policy.roll_out_episode(BOOK_MAZE)).name != "GOAL"
    assert trained.policy.route(BOOK_MAZE) in ("ddllluu", "dldlluu", "lddlluu")
    assert (untrained.info.score, trained.info.score) == (0, 1)


def test_fast_takes_a_shortest_route_on_every_random_board():
    evaluator = MazeEvaluator(
        [get_training_mazes("random")]
    )  # every board as dealt, not its standard form
    assert evaluator.boards == 43_472
    assert evaluator.compute_score(train_cached("maze").policy) == 1


def test_replay_learns_on_boards_that_change():
    run = train("maze", "replay", episodes=400, copy_every=100, batch=32, max_moves=15)
    assert run.info.score > run.history[0].info.score + 0.1


def create_unseen_evaluator(kind, side, count):
    return MazeEvaluator(
        [
            MazeSet.from_mazes(
                *(generate_maze(kind, side, side, seed=9000 + n) for n in range(count))
            )
        ]
    )


@pytest.mark.parametrize(("kind", "side", "count"), [("scattered", 16, 200), ("corridors", 31, 20)])
def test_the_planner_solves_unseen_mazes_only_once_it_has_learned(kind, side, count):
    evaluator = create_unseen_evaluator(kind, side, count)
    assert evaluator.compute_score(train_cached("maze", "planner").policy) == 1
    for seed in range(3):
        assert (
            evaluator.compute_score(
                Trainer(Job.from_names("maze", "planner", seed=seed)).get_policy()
            )
            < 0.1
        )


def test_the_planner_follows_a_corridor_for_hundreds_of_moves():
    maze = generate_maze("corridors", 63, 63, density=1, seed=5)
    assert (
        len(train_cached("maze", "planner").policy.route(maze))
        == len(find_shortest_route(maze))
        > 500
    )


@pytest.mark.parametrize("name", GALLERY)
def test_q_learning_finds_a_shortest_route_on_every_gallery_maze(name):
    assert train_cached("maze", "q-learning", GALLERY[name]).info.score == 1


@pytest.mark.parametrize("recipe", ["sarsa", "expected-sarsa", "monte-carlo"])
def test_the_other_tables_reach_the_goal(recipe):
    assert (
        get_outcome(BOOK_MAZE, train("maze", recipe).policy.roll_out_episode(BOOK_MAZE)).name
        == "GOAL"
    )


def test_q_learning_walks_the_cliffs_edge_and_sarsa_keeps_away():
    cliff = GALLERY["cliff-walk"]
    q_learning, sarsa = (
        train_cached("maze", recipe, cliff).policy for recipe in ("q-learning", "sarsa")
    )
    assert q_learning.route(cliff) == "u" + "r" * 11 + "d"
    assert len(sarsa.route(cliff)) > 13
    assert get_outcome(cliff, sarsa.roll_out_episode(cliff)).name == "GOAL"


def test_an_agent_trains_on_a_maze_of_any_rectangle():
    maze = Maze.parse("P.W\n-..\nW.+\n...\n-W-")
    assert train("maze", maze=maze).policy.route(maze) in ("rddr", "rdrd")


@pytest.mark.parametrize("seed", range(20))
def test_fast_self_play_is_perfect(seed):
    assert train("tictactoe", seed=seed).info.score == 1


def test_the_fast_table_takes_any_win_at_once_and_varies_its_play():
    policy, tree = train_cached("tictactoe").policy, TREE
    for position in np.flatnonzero(tree.result == UNFINISHED):
        board = tree.states[position]
        cells = TICTACTOE.get_legal_actions(board)
        if wins := {cell for cell in cells if find_winner(TICTACTOE.apply_action(board, cell))}:
            assert set(policy.best_moves(board)) <= wins
    assert len(policy.best_moves(EMPTY_BOARD)) > 4


def test_the_books_self_play_matches_the_published_rates_and_shares_their_flaw():
    run = train_cached("tictactoe", "book")
    x_wins, o_wins, _ = to_fractions(get_outcome_counts(get_row(run.metrics, -1)))
    assert (round(x_wins, 2), round(o_wins, 2)) == (0.03, 0.01)
    assert play_match(Player(run.policy), Player(run.policy), 1000, seed=0) == (0, 0, 1000)
    assert BestResponse(run.policy, 1).get_win_probability() == 1
    assert 0.8 < run.info.score < 0.9
