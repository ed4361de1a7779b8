"""Dynamic programming, against the values in the book."""

import numpy as np
import pytest

from engine import InputError, Maze
from engine.environments.blackjack import STATE_INDICES, BlackjackState
from engine.environments.maze import create_maze_edit
from policies.runs.run import StopReason
from policies.training import train
from policies.training.job import Job
from policies.training.sweep import run_sweep
from policies.training.trainer import Trainer

CONTROL_METHODS = ("policy-iteration", "value-iteration")


def compute_values(environment, recipe, **settings):
    return train(environment, recipe, **settings).policy.weights["v"]


def test_policy_evaluation_finds_the_known_values():
    assert compute_values("gridworld", "policy-evaluation")[:5] == pytest.approx(
        [3.31, 8.79, 4.43, 5.32, 1.49], abs=0.005
    )
    assert compute_values("small-gridworld", "policy-evaluation")[:8] == pytest.approx(
        [0, -14, -20, -22, -14, -18, -20, -20], abs=1e-3
    )
    assert compute_values("random-walk", "policy-evaluation")[1:-1] == pytest.approx(
        np.arange(1, 6) / 6, abs=1e-4
    )
    assert compute_values("random-walk", "policy-evaluation", states=19)[1:-1] == pytest.approx(
        np.arange(-9, 10) / 10, abs=1e-3
    )
    state = STATE_INDICES[BlackjackState(13, 2, usable_ace=True)]
    value = compute_values("blackjack", "policy-evaluation")[state]
    assert value == pytest.approx(-0.27726, abs=1e-4)


def test_the_second_sweep_is_that_of_figure_4_1():
    values = compute_values("small-gridworld", "policy-evaluation", episodes=2)
    assert values[:8].tolist() == [0, -1.75, -2, -2, -1.75, -2, -2, -2]


@pytest.mark.parametrize("recipe", CONTROL_METHODS)
def test_control_finds_the_optimum(recipe):
    assert compute_values("gridworld", recipe)[:5] == pytest.approx(
        [21.98, 24.42, 21.98, 19.42, 17.48], abs=0.005
    )
    for environment, expected in (("windy-gridworld", -15), ("cliff-walking", -13), ("maze", 4)):
        info = train(environment, recipe).info
        assert (info.score, info.evaluation["mean_return"]) == (1, expected)
        assert info.stop_reason == StopReason.CONVERGED
    assert train("blackjack", recipe).info.score == 1


def test_policy_iteration_improves_only_after_a_complete_evaluation():
    evaluated = train("small-gridworld", "policy-evaluation")
    sweep_count = evaluated.info.episodes
    before, after = (
        train("small-gridworld", "policy-iteration", evaluation_sweeps=None, episodes=count).policy
        for count in (sweep_count - 1, sweep_count)
    )
    assert (before.weights["policy"] == 0.25).all()
    assert after.weights["policy"][1].tolist() == [0, 0, 1, 0]  # left, into the corner
    assert (after.weights["v"] == evaluated.policy.weights["v"]).all()


def test_a_step_backs_up_one_state_and_a_sweep_records_no_return():
    trainer = Trainer(Job.from_names("small-gridworld", "value-iteration"))
    trainer.advance(explain=True)
    assert trainer.get_policy().weights["v"].tolist() == [0, -1] + [0] * 14
    assert (trainer.trace.step.state, trainer.trace.terms["new V(S)"]) == ("(0, 1)", -1)
    run = trainer.run_to_end()
    assert (run.info.episodes, run.info.updates) == (4, 4 * 14)  # the last sweep changes nothing
    assert np.isnan(run.metrics["episode_return"]).all()
    assert not run.metrics["goals_or_x_wins"].any()


@pytest.mark.parametrize("recipe", CONTROL_METHODS)
def test_discount_1_is_refused_where_it_defines_no_policy(recipe):
    with pytest.raises(InputError, match="discount must be below 1"):
        train("gridworld", recipe, discount=1.0)
    with pytest.raises(InputError, match="discount must be below 1"):
        train("dyna-maze", recipe, discount=1.0)


@pytest.mark.parametrize("recipe", ["policy-evaluation", *CONTROL_METHODS])
def test_an_enclosed_cell_does_not_prevent_convergence_at_discount_1(recipe):
    info = train("maze", recipe, Maze.parse("P.+\nWWW\n..W"), discount=1.0).info
    assert (info.stop_reason, info.score) == (StopReason.CONVERGED, 1)


def test_values_follow_an_edit_of_the_maze():
    trainer = Trainer(Job.from_names("maze", "value-iteration", Maze.parse("P.+\n..."), discount=1))
    trainer.advance(7)
    trainer.edit_task(create_maze_edit(Maze.parse("PW+\n...")))
    assert trainer.run_to_end().policy.weights["v"][:2].tolist() == [7, 0]


def test_a_sweep_of_planning_methods_plots_the_greedy_return():
    plot = run_sweep("cliff-walking", ["value-iteration"], seeds=1, episodes=30)
    assert plot.series[0].y[-1] == -13
    with pytest.raises(InputError, match="runs no episodes"):
        run_sweep("cliff-walking", ["value-iteration"], metric="episode_return")
