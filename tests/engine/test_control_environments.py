"""The pendulum and the acrobot, against Gymnasium's."""

import gymnasium
import numpy as np
import pytest

from engine.environments.acrobot import AcrobotTask
from engine.environments.pendulum import PendulumTask
from engine.environments.vector import SerialVectorEnvironment
from policies.components.vector_environments import create_fast_vector_environment


@pytest.mark.parametrize(
    ("task", "gym_id"), [(PendulumTask(), "Pendulum-v1"), (AcrobotTask(), "Acrobot-v1")]
)
def test_each_step_equals_gymnasiums(task, gym_id):
    ours, theirs, rng = task.create_environment(), gymnasium.make(gym_id), np.random.default_rng(0)
    endings = set()
    for seed in range(4):
        ours.reset(rng)
        expected, ending = [theirs.reset(seed=seed)[0]], ()
        while not any(ending):
            ours.episode[:-1] = theirs.unwrapped.state  # the acrobot is chaotic, so rounding grows
            action = task.action_space.sample_batch(1, rng)[0]
            if gym_id == "Acrobot-v1" and seed:  # pump with the joint, to reach the goal
                action = 2 * int(expected[0][5] > 0)
            observation, reward, *ending = ours.step(action, rng)
            expected = theirs.step(action)
            assert observation == pytest.approx(expected[0], abs=1e-5)
            assert (reward, *ending) == pytest.approx(expected[1:4])
        endings.add(tuple(ending))
    assert len(endings) == len(task.outcome_names)


@pytest.mark.parametrize("task", [PendulumTask(), AcrobotTask()])
def test_compiled_episodes_equal_interpreted_ones(task):
    def sample_steps(environment):
        rng = np.random.default_rng(0)
        steps = [environment.reset(np.ones(3, bool), rng)]
        for index in range(6):
            steps.append(environment.step(task.action_space.sample_batch(3, rng), rng))
            steps.append(environment.reset(np.arange(3) == index, rng))
        return steps

    serial = SerialVectorEnvironment([task.create_environment() for _ in range(3)])
    np.testing.assert_equal(
        sample_steps(create_fast_vector_environment(task, 3)), sample_steps(serial)
    )
