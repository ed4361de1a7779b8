"""Exact evaluation, against closed forms and a plain recursion."""

from types import SimpleNamespace

import numpy as np
import pytest

from engine.environments.cliff_walking import CliffWalkingTask
from engine.environments.tabular import TabularModel
from engine.solvers.markov_chain import MAX_DENSE_STATES, MarkovChain, count_state_visits
from policies.core.checkpoint import CheckpointInfo
from policies.core.model import Model
from policies.core.policy import Policy
from policies.evaluation.model import ModelEvaluator
from policies.models.q_table import QTable
from policies.training import train

UP, DOWN, LEFT, RIGHT = range(4)


def create_cliff_policy(route_row):
    actions = np.full((4, 12), UP)
    actions[route_row], actions[:, 11] = RIGHT, DOWN
    return Policy(QTable(4, 12), {"q": np.eye(4)[actions.ravel()]})


def test_only_the_shortest_route_along_the_cliff_scores_1():
    evaluator = ModelEvaluator(CliffWalkingTask())
    results = [evaluator.evaluate_policy(create_cliff_policy(row)) for row in range(3)]
    assert [each["mean_return"] for each in results] == [-17, -15, -13]
    assert (results[2]["mean_steps"], results[2]["optimal_return"]) == (13, -13)
    assert [each["score"] for each in results] == pytest.approx([83 / 87, 85 / 87, 1])
    ranks = [CheckpointInfo(0, 0, each["score"], each).rank for each in results]
    assert ranks[0] < ranks[1] < ranks[2]


def create_random_task(state_count, branch_count, max_steps, rng):
    shape = (state_count, 3, branch_count)
    model = TabularModel(
        rng.dirichlet(np.ones(branch_count), shape[:2]).round(15),
        rng.integers(state_count, size=shape),
        rng.normal(size=shape),
        rng.random(shape) < 0.1,
        np.array([0, 1, 1]),
    )
    return SimpleNamespace(model=model, max_steps=max_steps)


def create_endless_task(task):
    model = TabularModel(*map(np.copy, task.model))
    for index in zip(*np.nonzero(model.terminated), strict=True):
        model.next_states[index], model.rewards[index] = index[0], task.model.rewards.min()
    model.terminated[:] = False
    return SimpleNamespace(model=model, max_steps=task.max_steps)


def compute_return(task, combine_actions):
    model, values = task.model, np.zeros(len(task.model.rewards))
    for _ in range(task.max_steps):
        returns = model.rewards + np.where(model.terminated, 0, values[model.next_states])
        values = combine_actions((model.probabilities * returns).sum(axis=2))
    return values[model.start_states].mean()


@pytest.mark.parametrize("max_steps", [1, 13, 64, 700])
@pytest.mark.parametrize("branch_count", [1, 3])
@pytest.mark.parametrize("state_count", [9, MAX_DENSE_STATES + 1])
def test_every_method_agrees_with_the_recursion(state_count, branch_count, max_steps):
    rng = np.random.default_rng(0)
    task = create_random_task(state_count, branch_count, max_steps, rng)
    q = (task.model.probabilities * task.model.rewards).sum(axis=2)
    metrics = ModelEvaluator(task).evaluate_policy(Policy(QTable(state_count, 1, 3), {"q": q}))

    def select_greedy(values):
        return values[np.arange(state_count), q.argmax(axis=1)]

    greedy = compute_return(task, select_greedy)
    optimal = compute_return(task, lambda values: values.max(axis=1))
    random = compute_return(task, lambda values: values.mean(axis=1))
    stalling = compute_return(create_endless_task(task), lambda values: values.max(axis=1))
    baseline = max(random, stalling) if stalling < optimal - 1e-9 else random
    task.model.rewards[:] = task.model.terminated
    termination_rate = compute_return(task, select_greedy)
    assert metrics.pop("truncation_rate", None) == (
        pytest.approx(1 - termination_rate, abs=1e-8) if stalling < optimal - 1e-9 else None
    )
    task.model.rewards[:] = 1
    assert metrics == pytest.approx(
        {
            "mean_return": greedy,
            "optimal_return": optimal,
            "mean_steps": compute_return(task, select_greedy),
            "score": max(0, (greedy - baseline) / (optimal - baseline)),
        }
    )


@pytest.mark.parametrize("drift", [0.02, 0.3, 0.9])
def test_a_long_chain_loses_no_visits_as_its_mass_moves_along(drift):
    states, step_count = np.arange(400), 3001
    chain = MarkovChain(
        np.tile(states, 2),
        np.concatenate([states, (states + 1).clip(max=399)]),
        np.repeat([1 - drift, drift], 400),
    )
    mass, expected = np.eye(400)[0], np.zeros(400)
    visits = count_state_visits(chain, mass, step_count)
    for _ in range(step_count):
        expected += mass
        mass = np.bincount(chain.targets, chain.probabilities * mass[chain.sources])
    assert visits == pytest.approx(expected, rel=1e-10, abs=1e-10)


def test_a_stochastic_policy_is_evaluated_by_its_probabilities():
    class Mixture(Model, frozen=True):
        def compute_action_probabilities(self, weights, observation):
            return np.array([0.2, 0.5, 0.3])

    task = create_random_task(9, 3, 20, np.random.default_rng(0))
    metrics = ModelEvaluator(task).evaluate_policy(Policy(Mixture(), {}))
    expected = compute_return(task, lambda values: values @ [0.2, 0.5, 0.3])
    assert metrics["mean_return"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("FrozenLake-v1", (0.740, 0.744)),
        ("FrozenLake8x8-v1", (0.863, 0.913)),
        ("Taxi-v4", (7.93, 7.93)),
    ],
)
def test_the_known_returns_within_the_step_limits_of_gymnasium(name, expected):
    metrics = train(f"gym:{name}", "value-iteration", discount=0.99).info.evaluation
    assert (metrics["mean_return"], metrics["optimal_return"]) == pytest.approx(expected, abs=5e-4)
