"""The bandit and its algorithms, on numbers that can be checked on paper."""

import math

import numpy as np
import pytest

from engine import InputError
from engine.environments.bandit import BanditTask
from policies.core.interfaces import Transition
from policies.core.policy import Policy
from policies.evaluation.bandit import BanditEvaluator
from policies.models.arms import Arms
from policies.policy_file import read_run
from policies.recipes import list_recipes
from policies.training import train
from policies.training.job import Job
from tests.support import save_run

RNG = np.random.default_rng(0)


def create_agent(recipe, pulls, **settings):
    """Three arms, after `pulls`, which are pairs of an arm and a reward."""
    agent = Job.from_names("bandit", recipe, arms=3, **settings).create_learner().agent
    for arm, reward in pulls:
        agent.update(Transition(0, arm, reward, 1 + arm, True, False), RNG)
    return agent


def sample_shares(agent):
    rng = np.random.default_rng(0)
    return np.bincount([agent.select_action(0, rng) for _ in range(4000)], minlength=3) / 4000


def compute_margins(agent):
    model, weights = agent.get_parameters()
    return model.compute_margins(weights)


def test_the_best_of_ten_arms_averages_1_54():
    means = np.array([BanditTask(seed=seed, mean_reward=4.0).means for seed in range(5000)])
    assert means.max(axis=1).mean() == pytest.approx(4 + 1.54, abs=0.03)
    assert means.std() == pytest.approx(1, abs=0.02)


def test_a_saved_seed_keeps_its_means():
    # The normal quantiles of 0.8444 and 0.7580, which are the first draws of `Random(0)`.
    assert Job.from_names("bandit").task.means[:2] == pytest.approx([1.013, 0.700], abs=0.001)
    assert Job.from_names("bandit", seed=1).task.means[0] < 0


def test_a_pull_pays_its_mean_with_unit_noise_and_is_classified():
    task, rng = BanditTask(arms=3, seed=1), np.random.default_rng(0)
    environment = task.create_environment()
    rewards = [environment.step(2, rng)[1] for _ in range(4000)]
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((task.means[2], 1), abs=0.05)
    observations = np.array([environment.step(arm, rng)[0] for arm in task.means.argsort()])
    outcomes = task.classify_outcomes(observations, np.ones(3, bool))
    assert [task.outcome_names[each] for each in outcomes] == ["suboptimal"] * 2 + ["optimal"]


def test_the_score_runs_from_a_random_arm_to_the_best():
    task = BanditTask(arms=3)
    task.means[:] = [0, 4, 5]
    metrics = [BanditEvaluator(task).evaluate_policy(Policy(Arms(3), {"q": q})) for q in np.eye(3)]
    assert [(each["mean_return"], each["score"]) for each in metrics] == [(0, 0), (4, 0.5), (5, 1)]


@pytest.mark.parametrize(("step_size", "expected"), [(None, 3), (0.5, 4.75)])
def test_epsilon_greedy_averages_or_takes_constant_steps(step_size, expected):
    settings = dict(step_size=step_size, initial_value=9, epsilon=0.3)
    agent = create_agent("epsilon-greedy", [(1, 2.0), (1, 4.0)], **settings)
    assert agent.estimates.q.tolist() == [9, expected, 9]
    assert sample_shares(agent) == pytest.approx([0.45, 0.1, 0.45], abs=0.03)
    assert compute_margins(agent) == pytest.approx([math.inf, 0.5**0.5, math.inf])


@pytest.mark.parametrize(("confidence", "expected_arm"), [(1.4, 0), (1.5, 1)])
def test_ucb_adds_a_bonus_for_few_pulls(confidence, expected_arm):
    # At t = 7 the bounds are 1 + 0.697 c and 0 + 1.395 c, which cross at c = 1.434.
    agent = create_agent("ucb", [(0, 1.0)] * 4 + [(1, 0.0), (2, -9.0)], confidence=confidence)
    assert agent.select_action(0, RNG) == expected_arm
    assert compute_margins(agent) / confidence == pytest.approx([0.697, 1.395, 1.395], abs=0.001)


@pytest.mark.parametrize("confidence", [0, 2])
def test_ucb_pulls_an_untried_arm_first(confidence):
    agent = create_agent("ucb", [(0, 99.0)], confidence=confidence)
    assert sample_shares(agent) == pytest.approx([0, 0.5, 0.5], abs=0.03)
    assert np.isinf(compute_margins(agent)).tolist() == [False, True, True]


def test_the_gradient_bandit_compares_a_reward_with_the_average_of_earlier_ones():
    agent = create_agent("gradient-bandit", [(0, 2.0), (1, 2.0), (2, 8.0)], step_size=0.5)
    assert agent.preferences == pytest.approx([-1, -1, 2])  # 0.5 × (8 - 2) × (-1/3, -1/3, 2/3)
    assert sample_shares(agent) == pytest.approx([0.045, 0.045, 0.909], abs=0.02)


def test_the_gradient_bandit_without_a_baseline_uses_the_reward():
    agent = create_agent("gradient-bandit", [(0, 6.0)], step_size=0.5, baseline=False)
    assert agent.preferences == pytest.approx([2, -1, -1])


def test_thompson_pulls_an_arm_with_the_posterior_probability_that_it_is_best():
    agent = create_agent("thompson", [(0, 2.0)] * 3 + [(2, -99.0)], prior_deviation=1)
    assert agent.estimates.q == pytest.approx([1.5, 0, -49.5])
    assert compute_margins(agent) == pytest.approx([0.5, 1, 0.5**0.5])
    # Φ(1.5 / √(0.25 + 1)) = 0.910
    assert sample_shares(agent) == pytest.approx([0.91, 0.09, 0], abs=0.02)


@pytest.mark.parametrize("recipe", list_recipes("bandit"))
def test_a_saved_run_has_found_a_good_arm_and_continues_from_its_counts(recipe, tmp_path):
    run = read_run(save_run(train("bandit", recipe, seed=3), tmp_path / "run"))
    assert run.info.score > 0.8
    job = Job.from_parent(run)
    assert job.task.means.max() == run.info.evaluation["optimal_return"]
    learner = job.create_learner()
    learner.advance(5, 5)
    assert learner.get_parameters().weights["counts"].sum() == 1005
    with pytest.raises(InputError, match="of 10 arms, not of 11"):
        job.with_settings(arms=11).create_learner()
