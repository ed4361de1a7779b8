"""The neural algorithms on tiny tasks whose answers are known, and on Gymnasium's interface."""

from dataclasses import dataclass
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.box2d.lunar_lander import heuristic

from engine.environments.interfaces import Box, Discrete, Task
from engine.settings import define_setting
from policies import load, registry
from policies.evaluation.sampled import SampledEvaluator, SampleSize
from policies.policy_file import read_run
from policies.runs.run import StopReason
from policies.training import train
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import save_run


class SingleStep:
    """Pays 1 and ends. At discount 0.5, that is worth 1 if terminated and 2 if truncated."""

    observation_space = Box(np.array([-1.0]), np.array([1.0]))

    def __init__(self, action_space, terminates):
        self.action_space, self.terminates = action_space, terminates

    def reset(self, rng):
        return rng.uniform(-1, 1, 1)

    def step(self, action, rng):
        return self.reset(rng), 1.0, self.terminates, not self.terminates


@dataclass(frozen=True, kw_only=True)
class SingleStepTask(Task):
    terminates: bool = define_setting(True, "Whether an episode terminates, or is truncated.")
    continuous: bool = define_setting(False, "Whether the actions are continuous.")

    def create_environment(self):
        space = SingleStep.observation_space if self.continuous else Discrete(2)
        return SingleStep(space, self.terminates)


class BadlyScaledDial(gymnasium.Env):
    """The best action is the observation's distance from 50, in thousandths."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), np.float64)
    action_space = gymnasium.spaces.Box(2.0, 4.0, (1, 1))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.target = self.np_random.uniform(2, 4)
        return np.array([50 + self.target / 1000]), {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = -1e6 * float(action.item() - self.target) ** 2
        return np.array([50.003]), reward, True, False, {}


@pytest.fixture(autouse=True)
def register_tasks():
    capabilities = ("continuous", "control", "box-control")
    registry.register_environment("single", f"{__name__}:SingleStepTask", capabilities, "A step.")
    registry.register_environment("dial", "tests.extension:DialTask", capabilities[::2], "A dial.")
    yield
    del registry.ENVIRONMENTS["single"], registry.ENVIRONMENTS["dial"]


SETTINGS = {
    "neural-reinforce": dict(steps=2400),
    "a2c": dict(steps=4800, rollout_length=1),
    "ppo": dict(steps=2400, rollout_length=4),
    "pqn": dict(steps=4800, rollout_length=2, reward_scale=1.0),
    "sac": dict(steps=1200, batch=32, reward_scale=1.0, temperature=1e-6, target_rate=0.2),
}


@pytest.mark.parametrize(("terminates", "expected"), [(True, 1), (False, 2)])
@pytest.mark.parametrize("recipe", SETTINGS)
def test_only_a_truncated_episode_bootstraps(recipe, terminates, expected):
    settings = SETTINGS[recipe] | dict(discount=0.5, hidden_size=8, learning_rate=0.02)
    policy = train(
        "single", recipe, terminates=terminates, continuous=recipe == "sac", **settings
    ).policy
    branch = {"pqn": "", "sac": "q1"}.get(recipe, "critic")
    inputs = np.zeros((1, 2 if recipe == "sac" else 1))
    value = policy.model.compute_outputs(policy.weights, inputs, branch).max()
    assert value == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize("recipe", ["neural-reinforce", "a2c", "ppo", "sac"])
def test_continuous_actions_are_learned(recipe):
    run = train("dial", recipe, **SETTINGS[recipe], hidden_size=16, learning_rate=0.02)
    assert run.info.evaluation["mean_return"] > -0.05  # the best constant action gets -1/3


def test_the_default_for_gymnasium_copes_with_bad_scales_and_keeps_its_best_policy(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("BadlyScaledDial-v0", BadlyScaledDial)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    monkeypatch.setattr("policies.evaluation.sampled.SCREENING_SIZE", SampleSize(50))
    run = train(f"gym:{spec.id}", steps=6000, rollout_length=8, hidden_size=16, learning_rate=0.01)
    assert run.info.evaluation["mean_return"] > -5e4  # the best constant action gets -3.3e5
    action = load(save_run(run, Path("run"))).select_action([50.0035])
    assert action.shape == (1, 1)
    assert action.item() == pytest.approx(3.5, abs=0.3)
    # The best policy was chosen on other episodes than those that `eval` samples.
    info = read_run("run").info
    metrics = info.environment_spec.create_evaluator(info.create_task()).evaluate_policy(run.policy)
    assert metrics["mean_return"] == info.evaluation["mean_return"]
    assert metrics["mean_return"] not in run.metrics["mean_return"][:-1]


def test_a_run_that_no_longer_improves_stops_after_a_third_of_its_budget():
    run = train("single", "ppo", steps=3000, early_stopping=True, hidden_size=4)
    assert run.info.stop_reason == StopReason.STOPPED_IMPROVING
    assert 1000 <= run.metrics["steps"][-1] < 1500


def test_a_recipe_that_is_known_to_fail_warns_before_it_starts():
    assert "ppo suits it better" in Job.from_names("gym:Acrobot-v1", "dqn").warnings[0]
    assert not Job.from_names("acrobot").warnings


def test_the_landers_outcomes_agree_with_its_last_rewards():
    task, rng = Job.from_names("lunar-lander").task, np.random.default_rng(0)
    lander, outcomes = task.create_environment(), []
    for index in range(41):
        state, terminated, truncated = lander.reset(rng), False, False
        while not (terminated or truncated):  # Gymnasium's own controller flies the first
            action = int(rng.integers(4)) if index else heuristic(lander.env, state)
            state, reward, terminated, truncated = lander.step(action, rng)
        outcomes.append(task.classify_outcomes(np.array([state]), np.array([terminated]))[0])
        assert outcomes[-1] == {100: 0, -100: 1}.get(reward, 2)
    assert {0, 1} <= set(outcomes)


def test_a_step_limit_on_the_lander_shortens_training_but_not_evaluation():
    task = Job.from_names("lunar-lander", max_moves=5).task
    assert task.create_environment().env.spec.max_episode_steps == 5
    assert task.create_evaluation_environment().env.spec.max_episode_steps == 1000
    assert task.solved_return == 200


def test_a_run_from_before_a_setting_existed_continues_without_its_tuned_value():
    run = train("pendulum", steps=4096, activation="tanh")
    del run.info.settings["activation"]
    assert Job.from_names("pendulum").settings["activation"] == "relu"
    assert Job.from_parent(run).create_learner().parameters.model == run.policy.model


@pytest.mark.parametrize("early_stopping", [False, True])
def test_a_save_evaluates_in_full_only_after_the_end_and_only_once(early_stopping, monkeypatch):
    job = Job.from_names("single", "ppo", steps=3000, early_stopping=early_stopping, hidden_size=4)
    trainer, calls = Trainer(job), []
    trainer.advance(1)
    evaluate = SampledEvaluator.evaluate_policy
    monkeypatch.setattr(
        SampledEvaluator, "evaluate_policy", lambda *each: calls.append(each) or evaluate(*each)
    )
    trainer.get_run()
    assert not calls
    trainer.stop_run()
    assert trainer.get_run().info.evaluation == trainer.get_run().info.evaluation
    assert len(calls) == 1
