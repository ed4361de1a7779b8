"""Prediction, and Monte Carlo control with exploring starts."""

import numpy as np
import pytest

from policies.core.interfaces import Transition
from policies.training import train
from policies.training.job import Job
from policies.training.trainer import Trainer

# The states 3, 2, 3 and 4, with the rewards 1, 2, 4 and 8.
EPISODE = [(3, 0, 1.0, 2), (2, 0, 2.0, 3), (3, 0, 4.0, 4), (4, 0, 8.0, 5)]


def learn_episode(environment, recipe, terminated=True, **settings):
    agent = Job.from_names(environment, recipe, discount=0.5, **settings).create_learner().agent
    for step in EPISODE:
        is_last = step is EPISODE[-1]
        transition = Transition(*step, is_last and terminated, is_last and not terminated)
        agent.update(transition, np.random.default_rng(0))
    return agent.get_parameters().weights


@pytest.mark.parametrize(
    ("recipe", "settings", "expected"),
    [
        # The returns are 4, 6, 8 and 8.
        ("monte-carlo-prediction", {}, [6, 4, 8]),
        ("monte-carlo-prediction", dict(first_visit=False), [6, 6, 8]),
        ("monte-carlo-prediction", dict(step_size=0.5), [11, 10, 12]),
        ("monte-carlo-prediction", dict(terminated=False), [8, 5, 16]),
        # The targets are 1 + 16/2, 2 + 12.5/2, 4 + 16/2 and 8.
        ("n-step-td", dict(step_size=0.5), [12.125, 12.25, 12]),
        # The targets are 2 + 16/4, 4 + 16/4, 8 and 8.
        ("n-step-td", dict(step_size=0.5, n=2), [12, 9.5, 12]),
        ("n-step-td", dict(step_size=None, n=8), [6, 6, 8]),
    ],
)
def test_a_prediction_moves_to_its_own_target(recipe, settings, expected):
    weights = learn_episode("random-walk", recipe, initial_value=16, **settings)
    assert weights["v"][2:5].tolist() == expected


def test_exploring_starts_averages_first_visit_returns():
    weights = learn_episode("small-gridworld", "monte-carlo-es")
    assert weights["q"][2:5, 0].tolist() == [6, 4, 8]
    assert weights["counts"].sum() == 3


def test_exploring_starts_reach_every_state_and_action():
    trainer = Trainer(Job.from_names("cliff-walking", "monte-carlo-es", episodes=2000, max_moves=1))
    counts = trainer.run_to_end().policy.weights["counts"]
    assert counts[:37].all()
    assert not counts[37:].any()  # the cliff and the goal


def test_the_rms_error_is_against_the_exact_values():
    run = train("random-walk", "n-step-td")
    assert run.metrics["rms_error"][0] == pytest.approx(np.sqrt(10 / 5) / 6)
    assert run.metrics["rms_error"][-1] < 0.06
    assert run.info.score is None
    assert run.info.evaluation["mean_steps"] == pytest.approx(9)
    start = train("random-walk", "n-step-td", states=19, initial_value=0, episodes=1)
    assert start.metrics["rms_error"][0] == pytest.approx(np.sqrt(0.3))


def test_monte_carlo_agrees_with_dynamic_programming_on_blackjack():
    exact = train("blackjack", "policy-evaluation").policy.weights["v"]
    sampled = train("blackjack", "monte-carlo-prediction").policy.weights["v"]
    assert np.abs(sampled - exact)[:100].mean() < 0.02

    optimal, learned = (
        train("blackjack", recipe, episodes=2_000_000).policy.weights["q"][:200].argmax(axis=1)
        for recipe in ("value-iteration", "monte-carlo-es")
    )
    assert np.count_nonzero(optimal != learned) <= 5
    # Figure 5.2: the lowest sum on which to stick, by the dealer's card.
    lowest_sums = 12 + optimal.reshape(2, 10, 10).argmin(axis=1)
    assert lowest_sums.tolist() == [
        [17, 13, 13, 12, 12, 12, 17, 17, 17, 17],
        [19, 18, 18, 18, 18, 18, 18, 18, 19, 19],
    ]


def test_a_continued_run_extends_its_sample_averages():
    parent = train("random-walk", "monte-carlo-prediction", episodes=10)
    run = Trainer(Job.from_parent(parent)).run_to_end()
    assert run.policy.weights["counts"][3] == 20  # every episode starts in the middle


def test_the_rms_error_leaves_out_states_that_no_episode_reaches():
    run = train("windy-gridworld", "n-step-td", discount=0.5, episodes=100, step_size=0.5)
    assert run.policy.weights["counts"][6 * 10 + 6] == 0  # the wind lifts the agent past it
    assert run.info.evaluation["rms_error"] < 0.3
