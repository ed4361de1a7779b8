"""REINFORCE and actor-critic on numbers that can be checked on paper, and the short corridor."""

import numpy as np
import pytest

from engine import Maze
from policies.core.interfaces import Transition
from policies.core.policy import Policy
from policies.envs.maze import MazeEnv
from policies.models.softmax import compute_softmax
from policies.training import train
from policies.training.job import Job
from policies.training.trainer import Trainer

GRADIENT = np.array([-0.25, -0.25, -0.25, 0.75])  # of ln π(right) where π is uniform


def run_two_steps(recipe, *, terminated=True, **settings):
    """Right twice, for the rewards 2 and 8, with V = (1, 2, 4) and both step sizes and γ at 0.5."""
    settings |= dict(step_size=0.5, value_step_size=0.5, discount=0.5)
    agent = Job.from_names("maze", recipe, Maze.parse("P..+"), **settings).create_learner().agent
    agent.policy.value_weights[:3] = 1, 2, 4
    rng = np.random.default_rng(0)
    agent.update(Transition(0, 3, 2.0, 1, False, False), rng)
    agent.update(Transition(1, 3, 8.0, 2, terminated, not terminated), rng)
    return agent


@pytest.mark.parametrize(
    ("recipe", "settings", "scales", "values"),
    [
        ("reinforce", dict(baseline=False), [3, 2], [1, 2]),  # G = 6 and 8
        ("reinforce", dict(baseline=False, terminated=False), [3, 2], [1, 2]),
        ("reinforce", {}, [2.5, 1.5], [3.5, 5]),  # δ = 5 and 6
        ("reinforce", dict(terminated=False), [3, 2], [4, 6]),  # G = 7 and 10
        ("actor-critic", {}, [1, 1.5], [2, 5]),  # δ = 2 + 0.5 × 2 - 1, and 8 - 2
        ("actor-critic", dict(terminated=False), [1, 2], [2, 6]),
    ],
)
def test_preferences_move_by_the_discounted_error_times_the_gradient(
    recipe, settings, scales, values
):
    weights = run_two_steps(recipe, **settings).get_parameters().weights
    assert weights["q"][:2] == pytest.approx(np.outer(scales, GRADIENT))
    assert weights["v"][:2].tolist() == values


@pytest.mark.parametrize("recipe", ["reinforce", "actor-critic"])
@pytest.mark.parametrize("terminated", [False, True])
def test_a_new_episode_starts_undiscounted(recipe, terminated):
    agent = run_two_steps(recipe, terminated=terminated)
    agent.update(Transition(2, 3, 6.0, 3, True, False), np.random.default_rng(0))
    assert agent.get_parameters().weights["q"][2] == pytest.approx(GRADIENT)  # 0.5 × (6 - 4)


def test_tilings_share_an_update():
    settings = dict(step_size=0.5, value_step_size=0.5, initial_value=2)
    agent = Job.from_names("mountain-car", "actor-critic", **settings).create_learner().agent
    state = (-0.5, 0.0)
    agent.update(Transition(state, 2, 8.0, state, True, False), np.random.default_rng(0))
    model, weights = agent.get_parameters()
    assert model.compute_action_values(weights, state) == pytest.approx([-1, -1, 2])
    assert model.compute_state_values(weights, np.array([state, (0.4, 0.06)])).tolist() == [5, 2]


def test_an_unavailable_action_has_no_probability():
    agent = Job.from_names("maximization-bias", "reinforce").create_learner().agent
    rng = np.random.default_rng(0)
    assert {agent.select_action(0, rng) for _ in range(50)} == {0, 1}
    assert Policy(*agent.get_parameters()).get_action_probabilities(0).tolist() == [0.5, 0.5]


def test_softmax_does_not_overflow():
    assert compute_softmax(np.array([1000, 1000 + np.log(3), -1000])) == pytest.approx(
        [0.25, 0.75, 0]
    )


@pytest.mark.parametrize("right", [0.05, 0.5, 0.59, 0.95])
def test_the_corridor_is_evaluated_exactly(right):
    row = Trainer(Job.from_names("short-corridor", initial_probability=right)).get_row()
    expected = -2 * (2 - right) / (right * (1 - right))  # from the three Bellman equations
    assert row["mean_return"] == pytest.approx(expected, rel=1e-4)
    assert row["optimal_return"] == pytest.approx(-6 - 4 * 2**0.5)
    assert (row["score"] > 0.99) == (right == 0.59)


def test_the_corridor_looks_alike_everywhere_and_swaps_the_middle_actions():
    environment = Job.from_names("short-corridor").task.create_environment()
    rng = np.random.default_rng(0)
    environment.reset(rng)
    steps = [(*environment.step(action, rng), environment.cell) for action in (0, 1, 1, 1, 0, 1)]
    assert steps == [(0, -1, cell == 3, False, cell) for cell in (0, 1, 0, 1, 2, 3)]


@pytest.mark.parametrize("recipe", ["actor-critic", "q-learning", "reinforce"])
def test_a_recipe_that_cannot_solve_the_corridor_warns(recipe):
    assert bool(Job.from_names("short-corridor", recipe).warnings) == (recipe != "reinforce")


def test_reinforce_finds_the_best_probability_in_the_corridor():
    policy = train("short-corridor").policy
    assert policy.model.is_stochastic
    assert policy.get_action_probabilities(0)[1] == pytest.approx(0.59, abs=0.04)


@pytest.mark.parametrize(("recipe", "min_return"), [("reinforce", -18), ("actor-critic", -16)])
def test_the_defaults_cross_the_cliff(recipe, min_return):
    assert train("cliff-walking", recipe).info.evaluation["mean_return"] > min_return


@pytest.mark.parametrize("recipe", ["reinforce", "actor-critic"])
def test_the_defaults_solve_the_maze_and_read_its_planes(recipe):
    run = train("maze", recipe)
    assert run.info.score == 1
    planes, _ = MazeEnv().reset(seed=0)
    probabilities = run.policy.get_action_probabilities(planes)
    assert 0.9 < probabilities[run.policy.select_action(planes)] < 1
