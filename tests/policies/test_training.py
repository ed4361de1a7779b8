"""The trainer: stopping, live changes, checkpoints, divergence and carrying on."""

import sys
from itertools import pairwise

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from engine import InputError, Maze
from engine.mazes.generators import generate_maze
from engine.mazes.modes import get_evaluation_mazes
from policies.core.checkpoint import list_distinct_checkpoints
from policies.curve import Column
from policies.games.tables.evaluator import compute_table_score
from policies.mazes.evaluator import MazeEvaluator
from policies.policy_file import read_run
from policies.runs.run import StopReason
from policies.training import train
from policies.training.history import MAX_CHECKPOINTS
from policies.training.job import Job
from policies.training.schedule import iterate_evaluation_episodes
from policies.training.trainer import Trainer
from tests.support import have_equal_weights, save_run, train_cached


def test_until_stops_at_that_score():
    run = train("tictactoe", until=0.9)
    assert run.info.stop_reason == StopReason.REACHED_SCORE
    assert 0.9 <= run.info.score < 1


@pytest.mark.parametrize(("game", "episodes"), [("maze", 1), ("maze", 333), ("tictactoe", 777)])
def test_a_run_plays_exactly_its_episodes(game, episodes):
    run = train(game, episodes=episodes)
    assert run.info.episodes == run.curve[-1, Column.GOALS_OR_X_WINS :].sum() == episodes


def test_a_run_that_is_stopped_between_grades_has_an_exact_score():
    training = Trainer(Job.from_names("tictactoe"))
    training.advance(7)
    training.stop_run()
    run = training.get_run()
    assert (run.info.stop_reason, run.info.episodes) == (StopReason.STOPPED, 7)
    assert run.info.score == compute_table_score(run.policy)


def test_a_live_change_takes_effect_and_is_recorded(tmp_path):
    training = Trainer(Job.from_names("tictactoe", "book", episodes=100))
    while training.episode_count < 10:
        training.advance(1)
    training.set_hyperparameter("epsilon", 1.0)
    training.set_hyperparameter("step_size", 0.25)
    training.advance(1, explain=True)
    assert all(move.explored for move in training.trace.scene.moves)
    assert training.trace.terms["α"] == 0.25
    changes = read_run(save_run(training.run_to_end(), tmp_path / "run")).info.changes
    assert [(each.episodes, each.setting, each.value) for each in changes] == [
        (10, "epsilon", 1.0),
        (10, "step_size", 0.25),
    ]


def test_a_live_change_is_checked_like_any_setting():
    with pytest.raises(InputError, match="epsilon must be"):
        Trainer(Job.from_names("tictactoe")).set_hyperparameter("epsilon", 2.0)


def test_checkpoints_and_the_curve_are_bounded_and_dense_at_the_start():
    run = train("tictactoe", "book", episodes=250_000)
    episodes = [each.info.episodes for each in run.history]
    assert len(episodes) == MAX_CHECKPOINTS
    assert 200 < len(run.curve) < 400
    assert episodes == sorted(episodes)
    assert (episodes[0], episodes[-1]) == (0, 250_000)
    assert episodes[len(episodes) // 2] < 25_000


def test_levels_are_real_earlier_agents_with_their_measured_scores():
    levels = list_distinct_checkpoints(train_cached("tictactoe").history)
    scores = [compute_table_score(level.policy) for level in levels]
    assert scores == [level.info.score for level in levels] == sorted(scores)
    assert scores[0] < 0.75
    assert scores[-1] == 1


def test_a_run_that_diverges_stops_and_keeps_its_best_checkpoint(tmp_path):
    training = Trainer(Job.from_names("maze", "fast"))
    while training.score < 0.5:
        training.advance()
    training.set_hyperparameter("learning_rate", 10.0)
    run = read_run(save_run(training.run_to_end(), tmp_path / "run"))
    assert run.info.stop_reason == StopReason.DIVERGED
    assert (
        MazeEvaluator(get_evaluation_mazes("random")).compute_score(run.policy)
        == run.info.score
        >= 0.5
    )


@pytest.mark.parametrize(
    ("game", "recipe"), [("tictactoe", "fast"), ("maze", "sarsa"), ("maze", "book")]
)
def test_training_further_starts_where_a_run_ended(game, recipe):
    parent = train(game, recipe, episodes=20)
    training = Trainer(Job.from_parent(parent))
    assert have_equal_weights(training.get_policy(), parent.policy)
    run = training.run_to_end()
    assert run.info.episodes == 40
    assert np.array_equal(run.curve[: len(parent.curve)], parent.curve)


def test_repeating_a_saved_run_gives_the_same_policy(tmp_path):
    run = read_run(save_run(train("maze", "sarsa", Maze.parse("P.\n-+"), seed=4), tmp_path / "run"))
    assert have_equal_weights(Trainer(Job.from_run_info(run.info)).run_to_end().policy, run.policy)


@pytest.mark.parametrize(
    ("request_", "settings", "cause"),
    [
        (("chess",), {}, "no environment 'chess'"),
        (("maze", "quick"), {}, "no recipe 'quick'"),
        (("tictactoe",), {"learning_rate": 0.1}, "no setting 'learning rate'"),
        (("tictactoe", None, Maze.parse("P+")), {}, "not played on a maze"),
        (("maze", None, Maze.parse("PW+")), {}, "cannot be won"),
        (("maze", "fast", Maze.parse("P+")), {"mode": "random"}, "deals its own boards"),
        (("maze", "book", generate_maze("rooms", 17, 17)), {}, "at most 256 cells"),
        (("maze",), {"memory": 10}, "memory must be at least"),
    ],
)
def test_a_job_that_makes_no_sense_is_refused(request_, settings, cause):
    with pytest.raises(InputError, match=cause):
        train(*request_, **settings)


def test_returns_and_steps_are_recorded_for_every_episode_of_a_short_run():
    metrics = train("maze", "q-learning", Maze.parse("P..+"), episodes=300).metrics
    assert metrics["episodes"].tolist() == list(range(301))
    assert metrics["episode_steps"][1:].tolist() == np.diff(metrics["updates"]).tolist()
    assert (metrics["episode_return"][1:] == 11 - metrics["episode_steps"][1:]).all()
    assert metrics["mean_return"][-1] == metrics["optimal_return"][-1] == 8


@pytest.mark.parametrize("arguments", [("maze", "sarsa"), ("maze", "fast"), ("tictactoe", "book")])
def test_seeds_are_logged_at_the_same_episodes(arguments):
    first, second = (train(*arguments, episodes=2500, seed=seed).metrics for seed in (0, 1))
    assert first["episodes"].tolist() == second["episodes"].tolist()
    assert first["updates"].tolist() != second["updates"].tolist()


@pytest.mark.parametrize("min_interval", [1, 500, 2000])
@pytest.mark.parametrize("total", [1, 1001, 300_000, 100_000_000])
def test_the_evaluation_schedule_is_bounded_and_ends_at_the_last_episode(total, min_interval):
    episodes = list(iterate_evaluation_episodes(total, min_interval))
    assert len(episodes) < 600
    assert episodes[-1] == total
    assert all(earlier < later for earlier, later in pairwise([0, *episodes]))


def test_sarsas_safe_route_reads_as_reaching_the_goal():
    assert train("maze", "sarsa", "cliff-walk").info.evaluation == {
        "mean_return": -4,
        "optimal_return": -2,
        "mean_steps": 15,
        "goal_rate": 1,
    }


@pytest.mark.parametrize("flush_denormals", [False, True])
@pytest.mark.parametrize("gradient_mode", [torch.no_grad, torch.inference_mode, torch.enable_grad])
def test_train_leaves_the_callers_process_state_as_it_was(gradient_mode, flush_denormals):
    def get_state():
        thread_counts = [pool["num_threads"] for pool in threadpool_info()]
        is_flushing = sys.float_info.min / 2 == 0
        return torch.get_num_threads(), thread_counts, is_flushing, torch.is_grad_enabled()

    expected_policy, thread_count = (
        train_cached("maze", "book", episodes=3).policy,
        torch.get_num_threads(),
    )
    try:
        torch.set_num_threads(2)
        torch.set_flush_denormal(flush_denormals)
        with threadpool_limits(2), gradient_mode():
            before = get_state()
            run = train("maze", "book", episodes=3)
            assert get_state() == before
    finally:
        torch.set_num_threads(thread_count)
        torch.set_flush_denormal(False)
    assert have_equal_weights(run.policy, expected_policy)
