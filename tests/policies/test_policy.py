"""What `Policy` accepts as an observation."""

from functools import cache

import numpy as np
import pytest

from engine import InputError
from policies.training.job import Job


@cache
def create_policy(environment):
    """Its greedy action is always 1."""
    job = Job.from_names(environment, "q-learning")
    model, weights = job.create_learner().get_parameters()
    for table in weights.values():
        table[:, 1] = 1
    return job.recipe.environment.create_policy((model, weights), job.task)


@pytest.mark.parametrize(
    ("environment", "observation"),
    [
        *(("cliff-walking", each) for each in (0, 47, np.uint8(3), np.array(3), np.float32(3))),
        *(("mountain-car", each) for each in ([0, 0], np.array([-1.2, 0.07], np.float32))),
    ],
)
def test_select_action_accepts_builtin_and_numpy_values(environment, observation):
    action = create_policy(environment).select_action(observation)
    assert (type(action), action) == (int, 1)


@pytest.mark.parametrize("observation", [-1, 48, 2.5, np.nan, np.inf, 10**30, "3", None, [3], True])
def test_select_action_refuses_an_observation_outside_a_discrete_space(observation):
    with pytest.raises(InputError, match="a whole number from 0 to 47"):
        create_policy("cliff-walking").select_action(observation)


@pytest.mark.parametrize("observation", [0, [0], [0.7, 0], [0, np.nan], [0, [0]], ["0", "0"]])
def test_select_action_refuses_an_observation_outside_a_box(observation):
    with pytest.raises(InputError, match=r"2 numbers from \[-1.2, -0.07\] to \[0.6, 0.07\]"):
        create_policy("mountain-car").select_action(observation)


def test_a_greedy_policy_gives_one_action_all_the_probability():
    policy = create_policy("cliff-walking")
    assert not policy.model.is_stochastic
    assert policy.get_action_probabilities(0).tolist() == [0, 1, 0, 0]
