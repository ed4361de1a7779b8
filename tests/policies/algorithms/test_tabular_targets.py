"""Each tabular update, on numbers that can be checked on paper."""

from collections import Counter

import numpy as np
import pytest

from engine import Maze
from policies.components.exploration import decay_epsilon, select_greedy, select_greedy_batch
from policies.core.interfaces import Transition
from policies.training.job import Job

UP, DOWN, LEFT, RIGHT = range(4)
NEXT_Q = [4.0, 0.0, 8.0, -4.0]


def create_agent(recipe, **settings):
    """Step size 0.5 and discount 0.5, with Q(0, ·) = 2 and Q(1, ·) = NEXT_Q."""
    settings = {"step_size": 0.5, "discount": 0.5, "epsilon": 0.5, "epsilon_floor": None} | settings
    agent = Job.from_names("maze", recipe, Maze.parse("P..+"), **settings).create_learner().agent
    agent.q.table[0], agent.q.table[1] = 2.0, NEXT_Q
    return agent


def update_once(agent, *, terminated=False, truncated=False, seed=0):
    transition = Transition(0, RIGHT, -1.0, 1, terminated, truncated)
    return agent.update(transition, np.random.default_rng(seed))


@pytest.mark.parametrize("truncated", [False, True])
@pytest.mark.parametrize(
    ("recipe", "target", "new_value"),
    [
        ("q-learning", 3.0, 2.5),  # -1 + 0.5 × 8
        ("expected-sarsa", 1.5, 1.75),  # -1 + 0.5 × (0.125 × (4 + 0 - 4) + 0.625 × 8)
    ],
)
def test_one_step_targets_bootstrap_even_when_truncated(recipe, target, new_value, truncated):
    agent = create_agent(recipe)
    assert update_once(agent, truncated=truncated).target == target
    assert agent.q.table[:2].tolist() == [[2, 2, 2, new_value], NEXT_Q]


@pytest.mark.parametrize("recipe", ["q-learning", "sarsa", "expected-sarsa", "monte-carlo"])
def test_the_target_is_the_reward_alone_on_termination(recipe):
    agent = create_agent(recipe)
    assert update_once(agent, terminated=True).target == -1
    assert agent.q.table[0, RIGHT] == 0.5


def test_sarsa_bootstraps_from_the_action_that_it_then_takes():
    targets = {}
    for seed in range(60):
        agent = create_agent("sarsa")
        target = update_once(agent, seed=seed).target
        targets.setdefault(agent.select_action(1, np.random.default_rng(999)), set()).add(target)
    assert targets == {UP: {1}, DOWN: {-1}, LEFT: {3}, RIGHT: {-3}}


def test_sarsa_does_not_carry_its_next_action_into_a_new_episode():
    agent = create_agent("sarsa", epsilon=0.0)
    agent.q.table[2] = [0, 9, 0, 0]
    assert update_once(agent, truncated=True).target == 3
    assert agent.select_action(2, np.random.default_rng(0)) == DOWN


@pytest.mark.parametrize(
    ("terminated", "returns"),
    [(True, [1, 4, 10]), (False, [2, 6, 14])],  # truncation adds 0.5 × 8 to the last reward
)
def test_monte_carlo_waits_and_then_uses_whole_returns(terminated, returns):
    agent, rng = create_agent("monte-carlo", epsilon=0.0), np.random.default_rng(0)
    agent.q.table[:] = 100.0  # a one-step target would bootstrap from this
    agent.q.table[3] = NEXT_Q
    assert agent.update(Transition(0, RIGHT, -1.0, 1, False, False), rng) is None
    assert agent.update(Transition(1, RIGHT, -1.0, 2, False, False), rng) is None
    assert (agent.q.table[:3] == 100).all()
    update = agent.update(Transition(2, RIGHT, 10.0, 3, terminated, not terminated), rng)
    assert agent.q.table[:3, RIGHT].tolist() == [50 + each / 2 for each in returns]
    assert update.update_count == 3


def test_q_learning_selects_its_next_action_after_its_update():
    """After a bump, the bumping action is no longer among the best."""
    for seed in range(30):
        job = Job.from_names("maze", "q-learning", Maze.parse("P+"), epsilon=0.0, seed=seed)
        learner, actions = job.create_learner(), []
        while "right" not in actions:
            actions.append(learner.advance_with_trace().trace.step.action)
        assert len(actions) == len(set(actions))


def test_ties_are_broken_uniformly():
    values, rng = np.array([1.0, 0.0, 1.0, 1.0]), np.random.default_rng(0)
    scalar = [select_greedy(values, rng) for _ in range(3000)]
    for actions in (scalar, select_greedy_batch(np.tile(values, (3000, 1)), rng).tolist()):
        assert Counter(actions) == pytest.approx({0: 1000, 2: 1000, 3: 1000}, abs=90)


def test_epsilon_falls_by_one_over_episodes_to_its_floor():
    assert decay_epsilon(1.0, 0.1, 1 / 1000) == 0.999
    assert decay_epsilon(0.1005, 0.1, 1 / 1000) == 0.1
    assert decay_epsilon(0.3, None, 1 / 1000) == 0.3
