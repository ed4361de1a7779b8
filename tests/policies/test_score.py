"""The score's baseline, and the words that go with it. Expected values are worked out by hand."""

import numpy as np
import pytest

from engine import Maze
from engine.environments.cliff_walking import CliffWalkingTask
from engine.environments.interfaces import Task
from policies.core.policy import Policy
from policies.evaluation.model import ModelEvaluator
from policies.evaluation.sampled import SampledEvaluator
from policies.evaluation.score import ScoreScale
from policies.models.q_table import QTable
from policies.training import train
from policies.training.job import Job
from policies.training.trainer import Trainer
from tui.evaluation_text import describe_ending, describe_score, format_score

UP, DOWN, LEFT, RIGHT = range(4)


def create_cliff_policy(row):
    """Walk along `row` to the last column, and then down to the goal."""
    actions = np.full((4, 12), UP)
    actions[row], actions[:, -1] = RIGHT, DOWN
    return Policy(QTable(4, 12, 4), {"q": np.eye(4)[actions.ravel()]})


STALLING_POLICY = Policy(QTable(4, 12, 4), {"q": np.zeros((48, 4))})


class CliffWithoutModel(Task):
    solved_return, max_steps = -13.0, 100

    def create_environment(self):
        return CliffWalkingTask().create_evaluation_environment()


@pytest.mark.parametrize(
    ("scale", "mean_return", "expected"),
    [
        (ScoreScale(-10, -1000, -100), -100, 0),
        (ScoreScale(-10, -1000, -100), -55, 0.5),
        (ScoreScale(-10, -50, -100), -30, 0.5),
        (ScoreScale(500, 20, 500), 260, 0.5),  # stalling is the aim
        (ScoreScale(-110, -200), -90, 1),
        (ScoreScale(1, 0.5), 0.25, 0),
    ],
)
def test_the_baseline_is_the_better_of_random_play_and_stalling(scale, mean_return, expected):
    assert scale.compute_score(mean_return) == expected


@pytest.mark.parametrize(
    "create_evaluator",
    [lambda: ModelEvaluator(CliffWalkingTask()), lambda: SampledEvaluator(CliffWithoutModel())],
    ids=["exact", "sampled"],
)
def test_stalling_on_the_cliff_scores_zero(create_evaluator):
    evaluator = create_evaluator()
    stalled = evaluator.evaluate_policy(STALLING_POLICY)
    assert (stalled["score"], stalled["mean_return"]) == (0, -100)
    assert describe_ending(stalled) == "never finishes"
    safe = evaluator.evaluate_policy(create_cliff_policy(0))
    assert safe["score"] == pytest.approx((100 - 17) / (100 - 13))
    assert describe_ending(safe) == ""


@pytest.mark.parametrize(
    "environment",
    ["windy-gridworld", "dyna-maze", "mountain-car", "gym:Taxi-v4", "gym:CliffWalking-v1"],
)
def test_an_untrained_policy_never_finishes_and_scores_zero(environment):
    metrics = Trainer(Job.from_names(environment)).history.checkpoints[0].info.metrics
    assert describe_ending(metrics) in ("never finishes", "never reaches the goal")
    assert metrics["score"] == 0


def test_until_does_not_stop_a_policy_that_stalls():
    run = train("cliff-walking", "q-learning", until=0.9)
    assert run.info.episodes > 1
    assert run.info.evaluation["truncation_rate"] == 0


@pytest.mark.parametrize("environment", ["cartpole", "gridworld"])
def test_the_step_limit_is_not_reported_where_reaching_it_is_the_aim(environment):
    run = train(environment, "q-learning", episodes=1)
    assert "truncation_rate" not in run.info.evaluation


def test_a_detour_costs_score_where_steps_are_free():
    metrics = train("shortcut-maze", "dyna-q").info.final_checkpoint.metrics
    assert metrics["score"] == pytest.approx(10 / 16)
    assert describe_ending(metrics) == "reaches the goal in 16 steps (best 10)"
    assert describe_score(metrics) == "score 62.5%"
    assert train("shortcut-maze").info.score == 1


@pytest.mark.parametrize(
    ("discount", "summary", "cell"),
    [
        (0.8, "return -20 (best -10), but 100% shortest routes", "(100%)"),
        (0.99, "return -10 (best -10), but 0.0% shortest routes", "(0.0%)"),
    ],
)
def test_the_return_leads_where_the_score_disagrees(discount, summary, cell):
    maze = Maze.parse(f"-P{'.' * 30}+")
    metrics = train("maze", "q-learning", maze, discount=discount).info.final_checkpoint.metrics
    assert (describe_score(metrics), format_score(metrics)) == (summary, cell)


def test_a_draw_in_self_play_does_not_contradict_a_weak_score():
    assert describe_score({"score": 0.75, "mean_return": 0, "optimal_return": 0}) == "score 75.0%"


def test_a_few_boards_on_which_a_pit_pays_more_do_not_contradict_a_perfect_score():
    metrics = {"score": 1, "goal_rate": 1, "mean_return": -24.128, "optimal_return": -24.125}
    assert format_score(metrics) == "100%"
