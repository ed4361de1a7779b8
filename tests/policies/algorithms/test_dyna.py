"""Dyna-Q and Dyna-Q+."""

import numpy as np
import pytest

from engine import Maze
from policies.core.interfaces import Transition
from policies.training import train
from policies.training.job import Job

LEFT, RIGHT = 2, 3


def create_agent(recipe, **settings):
    job = Job.from_names("maze", recipe, Maze.parse("P..+"), discount=0.5, **settings)
    return job.create_learner().agent


def test_each_planning_step_repeats_the_update_from_the_model():
    agent = create_agent("dyna-q", step_size=0.5, planning_steps=2)
    update = agent.update(Transition(2, RIGHT, 8.0, 3, True, False), np.random.default_rng(0))
    assert (update.error, update.update_count) == (8, 3)
    assert agent.q.table[2].tolist() == [0, 0, 0, 7]  # 4 by the real step, then 6 and 7


def test_planning_carries_a_reward_back_and_follows_the_latest_transition():
    agent, rng = create_agent("dyna-q", step_size=1, planning_steps=100), np.random.default_rng(0)
    for state, reward in ((0, 0.0), (1, 0.0), (2, 8.0)):
        agent.update(Transition(state, RIGHT, reward, state + 1, state == 2, False), rng)
    assert agent.q.table[:3, RIGHT].tolist() == [2, 4, 8]
    agent.update(Transition(2, RIGHT, 16.0, 3, True, False), rng)
    assert agent.q.table[:3, RIGHT].tolist() == [4, 8, 16]


def test_the_bonus_grows_with_the_root_of_the_steps_since_an_action_was_taken():
    agent = create_agent("dyna-q-plus", step_size=1, planning_steps=500, bonus=0.5)
    rng = np.random.default_rng(0)
    agent.update(Transition(2, RIGHT, 8.0, 3, True, False), rng)
    for _ in range(9):
        agent.update(Transition(0, LEFT, 0.0, 0, False, False), rng)
    assert agent.q.table[2, RIGHT] == 8 + 0.5 * 3
    # An action that was never taken stays in its state with reward 0, for all 10 steps so far.
    assert agent.q.table[2, LEFT] == pytest.approx(0.5 * 10**0.5 + 0.5 * 9.5)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("environment", "recipe", "expected_steps"),
    [
        ("dyna-maze", "dyna-q", 14),
        ("blocking-maze", "dyna-q-plus", 16),
        ("shortcut-maze", "dyna-q", 16),
        ("shortcut-maze", "dyna-q-plus", 10),  # only it finds the shortcut
    ],
)
def test_the_greedy_route_at_the_end(environment, recipe, expected_steps, seed):
    assert train(environment, recipe, seed=seed).info.evaluation["mean_steps"] == expected_steps
