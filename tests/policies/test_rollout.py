"""Evaluation by sampled episodes."""

from unittest.mock import Mock

import gymnasium
import numpy as np
import pytest

from engine.environments.mountain_car import MountainCarTask
from policies import load
from policies.core.policy import Policy
from policies.evaluation.rollout import PolicyActor
from policies.evaluation.sampled import SampledEvaluator, SampleSize
from policies.models.q_table import QTable
from tests.extension import Ladder, LadderTask
from tests.support import save_run, train_cached


def create_ladder_policy(action):
    return Policy(QTable(4, 1, 2), {"q": np.eye(2)[[action] * 4]})


def create_ladder_evaluator(threshold):
    return SampledEvaluator(type("Task", (LadderTask,), {"solved_return": threshold})())


def test_the_score_runs_from_a_random_policy_to_the_solved_return():
    evaluator, climber = create_ladder_evaluator(2.0), create_ladder_policy(1)
    random_return = evaluator.scale.random_return
    assert random_return == pytest.approx(0.787, abs=0.06)  # P(3 heads in a row in 20 tosses)
    score = (1 - random_return) / (2 - random_return)
    assert evaluator.evaluate_policy(climber) == pytest.approx(
        {
            "mean_return": 1,
            "mean_steps": 3,
            "truncation_rate": 0,
            "score": score,
        }
    )
    assert evaluator.evaluate_policy(create_ladder_policy(0))["score"] == 0
    assert create_ladder_evaluator(0.99).evaluate_policy(climber)["score"] == 1
    assert "score" not in create_ladder_evaluator(None).evaluate_policy(climber)


@pytest.mark.parametrize(("action", "expected_count"), [(1, 2 + 100), (0, 2)])
def test_a_score_of_one_rests_on_a_hundred_episodes(action, expected_count):
    ladder, actor = Mock(wraps=Ladder(4)), PolicyActor(create_ladder_policy(action))
    create_ladder_evaluator(1.0).evaluate_actor(actor, ladder, SampleSize(2))
    assert ladder.reset.call_count == expected_count


def test_compiled_rollouts_equal_those_of_the_policy():
    task, policy = MountainCarTask(), train_cached("mountain-car").policy
    evaluator = SampledEvaluator(task)
    expected = evaluator.evaluate_actor(
        PolicyActor(policy), task.create_evaluation_environment(), SampleSize(100)
    )
    assert evaluator.evaluate_policy(policy) == expected


def test_the_default_recipe_solves_gymnasiums_mountain_car(tmp_path):
    run = train_cached("mountain-car")
    policy = load(save_run(run, tmp_path / "car.safetensors"))
    environment, total = gymnasium.make("MountainCar-v0"), 0.0
    for seed in range(100):
        observation, ending = environment.reset(seed=seed)[0], ()
        while not any(ending):
            observation, reward, *ending, _ = environment.step(policy.select_action(observation))
            total += reward
    assert total / 100 >= -105
    assert (run.info.score, run.metrics["score"][0]) == (1, 0)
