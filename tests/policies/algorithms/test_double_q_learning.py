"""Double Q-learning, and the task that shows why it is needed."""

import numpy as np
import pytest

from engine import Maze
from engine.environments.maximization_bias import A, B, MaximizationBiasTask
from policies.core.interfaces import Transition
from policies.core.policy import Policy
from policies.evaluation.model import ModelEvaluator
from policies.models.q_table import QTable
from policies.training.job import Job


def update_once(seed, terminated):
    job = Job.from_names(
        "maze", "double-q-learning", Maze.parse("P.+"), step_size=0.5, discount=0.5
    )
    agent = job.create_learner().agent
    agent.q1.table[:2] = [[0, 0, 0, 0], [8, 6, 0, 0]]
    agent.q2.table[:2] = [[0, 0, 0, 0], [2, 10, 0, 0]]
    transition = Transition(0, 3, 1.0, 1, terminated, not terminated)
    agent.update(transition, np.random.default_rng(seed))
    return agent.q1.table[0, 3], agent.q2.table[0, 3], agent.get_parameters().weights["q"][0, 3]


def test_one_table_selects_the_next_action_and_the_other_evaluates_it():
    # 0.5 × (1 + 0.5 × 2) for Q₁, or 0.5 × (1 + 0.5 × 6) for Q₂; the mean is saved.
    assert {update_once(seed, False) for seed in range(8)} == {(1, 0, 0.5), (0, 2, 1)}
    assert {update_once(seed, True) for seed in range(8)} == {(0.5, 0, 0.25), (0, 0.5, 0.25)}


def test_it_acts_on_both_tables_and_only_on_available_actions():
    agent = Job.from_names("maximization-bias", epsilon=0).create_learner().agent
    rng = np.random.default_rng(0)
    agent.q1.table[B, :3], agent.q2.table[B, :3] = [5, 0, 3], [0, 5, 3]
    assert agent.select_action(B, rng) == 2
    agent.q1.table[A, :2] = [-2, -1]
    assert agent.select_action(A, rng) == Policy(*agent.get_parameters()).select_action(A) == 1
    assert {agent._replace(epsilon=1.0).select_action(A, rng) for _ in range(50)} == {0, 1}


def test_only_the_left_end_pays_a_noisy_reward():
    task, rng = MaximizationBiasTask(), np.random.default_rng(0)
    environment, rewards = task.create_environment(), []
    for index in range(4000):
        assert environment.reset(rng) == A
        assert environment.step(0, rng) == (B, 0, False, False)
        left_end, reward, _, _ = environment.step(index % 10, rng)
        rewards.append(reward)
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((-0.1, 1), abs=0.04)
    environment.reset(rng)
    right_end, *result = environment.step(1, rng)
    assert result == [0, True, False]
    outcomes = task.classify_outcomes(np.array([left_end, right_end]), np.ones(2, bool))
    assert [task.outcome_names[each] for each in outcomes] == ["left", "right"]


@pytest.mark.parametrize(("values", "expected"), [([-1, -2], (-0.1, 0)), ([-2, -1], (0, 1))])
def test_evaluation_is_exact(values, expected):
    task, q = MaximizationBiasTask(), np.zeros((4, 10))
    q[A, :2] = values
    metrics = ModelEvaluator(task).evaluate_policy(Policy(QTable.from_task(task), {"q": q}))
    assert (metrics["mean_return"], metrics["score"]) == pytest.approx(expected)
