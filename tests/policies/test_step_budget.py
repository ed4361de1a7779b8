"""Budgets of environment steps, a learner's own metrics, and masks of legal actions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine import InputError
from policies.components.agent_learner import AgentLearner
from policies.components.episode_tracker import EpisodeTracker
from policies.core.policy import Policy
from policies.evaluation.sampled import SampledEvaluator
from policies.models.q_table import QTable
from policies.policy_file import read_run
from policies.runs.comparison import list_measures
from policies.runs.run import StopReason
from policies.training import train
from policies.training.job import Job
from policies.training.sweep import run_sweep
from policies.training.trainer import Trainer
from tests.extension import MaskedLadderTask
from tests.support import have_equal_weights, save_run


def test_steps_are_the_sum_of_the_episodes_lengths():
    metrics = train("cliff-walking", episodes=20).metrics
    assert metrics["steps"][1:].tolist() == metrics["episode_steps"][1:].cumsum().tolist()


def test_a_run_stops_at_its_budget_of_steps_however_it_is_stepped():
    job = Job.from_names("cliff-walking", steps=1001, epsilon_floor=0.05, epsilon=1.0, max_moves=50)
    run, trainer = Trainer(job).run_to_end(), Trainer(job)
    assert (run.metrics["steps"][-1], run.info.updates) == (1001, 1001)
    assert run.info.stop_reason == StopReason.COMPLETED
    assert np.diff(run.metrics["steps"]).max() == 6  # 200 rows at most
    assert run.metrics["epsilon"][-1] == 0.05
    while not trainer.stop_reason:
        trainer.advance(4)
    assert have_equal_weights(trainer.get_policy(), run.policy)
    assert Trainer(Job.from_parent(run)).run_to_end().metrics["steps"][-1] == 2002


def test_two_budgets_are_refused():
    with pytest.raises(InputError, match="either episodes or steps"):
        train("cliff-walking", episodes=5, steps=100)


@pytest.mark.parametrize("names", [("tictactoe",), ("cliff-walking", "value-iteration")])
def test_planning_and_self_play_take_no_steps(names):
    with pytest.raises(InputError, match="no setting 'steps'"):
        train(*names, steps=10)


def test_an_argument_of_a_users_agent_named_steps_is_not_a_budget():
    class Agent:
        def __init__(self, observation_space, action_space, rng, steps=3):
            self.steps = steps

        def select_action(self, observation, greedy):
            return 0

        def update(self, *transition):
            pass

    run = train("cliff-walking", Agent, episodes=2, max_moves=10, steps=4)
    assert (run.agent.steps, run.metrics["steps"][-1]) == (4, 20)


def test_a_sweep_with_a_budget_of_steps_is_plotted_by_step():
    plot = run_sweep("cliff-walking", ["sarsa"], seeds=2, steps=3000, metric="mean_return")
    assert (plot.panels[0].x_label, plot.series[0].x[-1]) == ("Step", 3000)


def test_a_learners_own_metrics_are_averaged_saved_and_plotted(monkeypatch):
    advance = AgentLearner.advance
    monkeypatch.setattr(
        AgentLearner,
        "advance",
        lambda *arguments: replace(advance(*arguments), metrics=[{"entropy": 1}, {"entropy": 4}]),
    )
    run = read_run(save_run(train("cliff-walking", episodes=2), Path("run")))
    np.testing.assert_equal(run.metrics["entropy"], [np.nan, 2.5, 2.5])
    assert list_measures([(run.info, run.metrics)])[-1] == "entropy"


def test_evaluation_and_learners_see_the_mask_of_legal_actions():
    task, climber = MaskedLadderTask(rungs=3), Policy(QTable(3, 1, 2), {"q": np.eye(2)[[1] * 3]})
    assert SampledEvaluator(task).evaluate_policy(climber)["mean_return"] == 0
    assert climber.select_action(1, mask=np.array([True, False])) == 0
    tracker = EpisodeTracker(task, 2, np.random.default_rng(0))
    tracker.step(np.array([0, 1]))
    assert tracker.get_action_masks().tolist() == [[True, True], [True, False]]


def test_a_job_recognizes_a_run_that_spent_its_steps():
    job = Job.from_names("cliff-walking", "q-learning", steps=300)
    trainer = Trainer(job)
    assert not job.has_produced(trainer.get_run().info)
    assert job.has_produced(trainer.run_to_end().info)
