"""The challenges on neural policies. Each trains one seed here, since several take too long."""

from dataclasses import replace

import pytest

from policies.course.chapters import CHALLENGES, deep
from policies.training.sweep_runner import compute_plot


@pytest.mark.parametrize(
    ("id", "changes", "earns_star"),
    [
        ("network-baseline", {}, False),
        ("network-baseline", {"baseline": True, "learning_rate": 0.03}, True),
        ("undecided-actor", {}, False),
        ("undecided-actor", {"entropy_weight": 0.01}, True),
        ("collapse-policy", {}, False),
        ("collapse-policy", {"clip": 100.0}, True),
        ("myopic-pendulum", {"discount": 0.95}, True),
        ("few-steps", {}, False),
        ("few-steps", {"recipe": "sac", "learning_rate": 0.01}, True),
    ],
)
def test_only_a_solution_earns_a_star(id, changes, earns_star):
    challenge = replace(CHALLENGES[id], seed_count=1)
    values = challenge.starting_values | changes
    plot = compute_plot(challenge.create_request(values))
    assert (challenge.judge_trial(values, plot, 1).stars > 0) == earns_star


def test_no_setting_of_a_neural_learner_comes_from_a_preset():
    challenges = [each for chapter in deep.CHAPTERS for each in chapter.challenges]
    jobs = [
        each.job for each in challenges if each.recipe != "actor-critic" and each.kind != "Duel"
    ]
    jobs.append(CHALLENGES["few-steps"].create_job({"recipe": "sac"}))
    for job in jobs:
        assert job.settings.keys() == job.overrides.keys(), job.name


def predict_gradient(given):
    """Differentiate PPO's objective numerically, from the two decimals that the user sees."""
    old, new, advantage, clip = (round(value, 2) for value in given.values())

    def compute_objective(probability):
        ratio = probability / old
        return min(ratio * advantage, min(max(ratio, 1 - clip), 1 + clip) * advantage)

    slope = compute_objective(new + 1e-6) - compute_objective(new)
    return "up" if slope > 0 else "down" if slope < 0 else "right"


def test_the_slope_of_the_objective_answers_whether_a_sample_is_clipped():
    challenge = CHALLENGES["clipped-sample"]
    questions = challenge.create_questions(0)
    answers = [predict_gradient(each.given) for each in questions]
    assert challenge.judge_answers(questions, answers).stars == 3
    assert not challenge.is_finished(questions, answers[:2])
    outside = [each for each in questions if abs(each.trace.terms["ratio"] - 1) > 0.2]
    assert {each.answer == "right" for each in outside} == {True, False}
