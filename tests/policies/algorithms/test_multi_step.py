"""n-step SARSA and SARSA(λ), on numbers that can be checked on paper."""

import numpy as np
import pytest

from engine import Maze
from policies.core.interfaces import Transition
from policies.training.job import Job
from tests.support import have_equal_weights

RIGHT = 3


def create_agent(recipe, **settings):
    """Step size 0.5, discount 0.5 and no exploration, with every value 0."""
    shared = dict(step_size=0.5, discount=0.5, epsilon=0.0, epsilon_floor=None, initial_value=0.0)
    job = Job.from_names("maze", recipe, Maze.parse("P....+"), **shared | settings)
    return job.create_learner().agent


def take_step(agent, state, reward, next_state, *, terminated=False, truncated=False):
    transition = Transition(state, RIGHT, reward, next_state, terminated, truncated)
    return agent.update(transition, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("terminated", "targets"),
    [(True, [6, 8, 8]), (False, [8, 12, 16])],  # truncation adds 16 × 1/8, 1/4 and 1/2
)
def test_n_step_targets_sum_n_rewards_and_fewer_at_the_end(terminated, targets):
    agent = create_agent("n-step-sarsa", n=3, step_size=1.0)
    agent.q.table[3], agent.q.table[4] = 24.0, 16.0
    assert take_step(agent, 0, 1.0, 1) is None
    assert take_step(agent, 1, 2.0, 2) is None
    assert take_step(agent, 2, 4.0, 3).target == 6  # 1 + 2/2 + 4/4 + 24/8
    update = take_step(agent, 3, 8.0, 4, terminated=terminated, truncated=not terminated)
    assert update.update_count == 3
    assert agent.q.table[:4, RIGHT].tolist() == [6, *targets]
    assert take_step(agent, 0, 1.0, 1) is None  # the next episode starts with an empty queue


@pytest.mark.parametrize("ending", ["terminated", "truncated"])
def test_an_error_reaches_earlier_steps_of_its_own_episode_only(ending):
    agent = create_agent("sarsa-lambda", trace_decay=0.5)
    agent.q.table[3] = 32.0
    take_step(agent, 0, 0.0, 1)
    take_step(agent, 1, 0.0, 2)
    error = take_step(agent, 2, 16.0, 3, **{ending: True}).error
    assert error == (16 if ending == "terminated" else 32)
    expected = [error / 32, error / 8, error / 2]  # α δ (γ λ)^age
    assert agent.q.table[:3, RIGHT].tolist() == expected
    take_step(agent, 4, 100.0, 5)
    assert agent.q.table[:3, RIGHT].tolist() == expected


@pytest.mark.parametrize(("accumulating", "trace"), [(False, 1), (True, 1.25)])
def test_a_second_visit_replaces_or_adds_to_a_trace(accumulating, trace):
    agent = create_agent("sarsa-lambda", trace_decay=0.5, accumulating_traces=accumulating)
    take_step(agent, 0, 0.0, 0)
    explanation = agent.explain_update(take_step(agent, 0, 8.0, 1))
    assert agent.q.table[0, RIGHT] == 4 * trace
    assert explanation.terms["z(S, A)"] == trace


@pytest.mark.parametrize("environment", ["maze", "mountain-car"])
@pytest.mark.parametrize(
    ("recipe", "settings"), [("n-step-sarsa", {"n": 1}), ("sarsa-lambda", {"trace_decay": 0.0})]
)
def test_the_one_step_case_is_sarsa(environment, recipe, settings):
    shared = dict(step_size=0.5, discount=0.9, epsilon=0.3, max_moves=9, initial_value=0.0)
    learners = [
        Job.from_names(environment, name, epsilon_floor=None, **shared | extra).create_learner()
        for name, extra in ((recipe, settings), ("sarsa", {}))
    ]
    for learner in learners:
        learner.advance(300, 300)
    assert have_equal_weights(*(learner.get_parameters() for learner in learners))


@pytest.mark.parametrize("accumulating", [False, True])
def test_sparse_traces_match_dense_ones_and_drop_negligible_entries(accumulating):
    job = Job.from_names(
        "mountain-car", "sarsa-lambda", trace_decay=0.5, accumulating_traces=accumulating
    )
    learner = job.create_learner()
    agent, dense = learner.agent, np.zeros(learner.agent.q.table.shape)
    for _ in range(150):
        features = agent.q.get_features(learner.current_state).copy()
        action = learner.advance_with_trace().trace.scene.action
        dense *= 0.5
        dense[features, action] = 1 + accumulating * dense[features, action]
        traces = learner.get_diagnostics()["eligibility_traces"]
        np.testing.assert_allclose(traces, dense, atol=2e-4)
    assert agent.z.length[0] == np.count_nonzero(traces) < np.count_nonzero(dense)
