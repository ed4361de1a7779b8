"""Watch beyond mazes, and Train with each kind of learner."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from engine.environments.interfaces import Box, Task
from policies import registry
from policies.core.interfaces import RunConfig
from policies.core.model import Model, Parameters
from policies.core.policy import Policy
from policies.models.q_table import QTable
from policies.registry import ENVIRONMENTS
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.extension import MaskedLadderTask
from tests.tui.driver import open_app
from tui.views.episode_recording import EpisodeRecording
from tui.views.text import TextView


async def test_an_environment_is_trained_on_the_spot_watched_and_stepped_by_hand(monkeypatch):
    # Value iteration needs no compilation.
    environment = replace(ENVIRONMENTS["small-gridworld"], default_recipe="value-iteration")
    monkeypatch.setitem(ENVIRONMENTS, environment.id, environment)
    async with open_app("episode") as user:
        await user.press("p")
        await user.click("small-gridworld")
        await user.wait_for_text("Action values for step 1")
        await user.press("end")
        assert "Terminated" in user.get_text("#episode")
        agent_return = user.screen.session.episode.episode_return
        await user.press("c down down down right right right")
        assert f"agent, same seed {agent_return:g}" in user.get_text("#episode")
        assert "Terminated" in user.get_text("#episode")
        await user.press("c left_square_bracket")
        assert "3 sweeps" in user.get_text("#agent")


async def test_the_car_runs_in_real_time_from_the_first_key_and_holds_it():
    run = Trainer(Job.from_names("mountain-car", "sarsa")).get_run()
    async with open_app("episode", run=run) as user:
        await user.press("c")
        assert "paused, 20 a second" in user.get_text("#episode")
        await user.press("plus plus plus plus left")
        await user.wait_for_text("A tie.")
        assert {step.action for step in user.screen.session.episode.transitions} == {0}
        assert "return -200" in user.get_text("#episode")


async def test_train_counts_sweeps_and_plots_the_error_of_prediction():
    async with open_app(
        "train", jobs=(Job.from_names("small-gridworld", "value-iteration"),)
    ) as user:
        await user.wait_for_text("Converged")
        assert "4 sweeps" in user.get_text("#outcomes")
        assert "sweeps" in user.get_text("#curve")
        await user.run_command("random-walk n-step-td")
        await user.press("n")
        await user.wait_for_text("Update 1")
        assert "exploitation" not in user.text
        await user.press("escape")
        assert "RMS error of values" in user.get_text("#curve")


async def test_the_bandit_has_new_arms_for_the_user_and_hides_their_means_until_the_end():
    trainer = Trainer(Job.from_names("bandit", "ucb"))
    async with open_app("episode", run=trainer.get_run()) as user:
        session = user.screen.session
        assert "──" in "".join(line[6:40] for line in user.lines[2:20])
        await user.press("c 3 0")
        assert [step.action for step in session.episode.transitions] == [2, 9]
        assert "──" not in "".join(line[6:40] for line in user.lines[2:20])
        assert not set(session.frame.hidden_state) & set(trainer.task.means)
        # UCB starts from nothing, so it first tries every arm.
        assert {step.action for step in session.agent_episode.transitions[:10]} == set(range(10))
        for _ in range(97):
            session.select_action(0)
        await user.press("1")
        assert "──" in "".join(line[6:40] for line in user.lines[2:20])
        assert "after 100 steps" in user.get_text("#episode")


class Counter:
    """Counts to 3. The reward is the first component of the action."""

    observation_space = Box(np.zeros(1), np.full(1, 3.0))
    action_space = Box(np.array([-2.0, 0.0]), np.array([2.0, 1.0]))

    def reset(self, rng):
        self.count = 0
        return np.zeros(1)

    def step(self, action, rng):
        self.count += 1
        return np.full(1, float(self.count)), float(action[0]), self.count == 3, False


@dataclass(frozen=True, kw_only=True)
class CounterTask(Task):
    action_names = ("torque", "thrust")

    def create_environment(self):
        return Counter()


class Ramp(Model, frozen=True):
    """As the count rises, the torque goes from its lower bound to its upper one."""

    def select_actions(self, weights, observations):
        return observations * [2, 0] + [-2, 0.25]


class RampAgent:
    @classmethod
    def create(cls, config, task, rng, weights):
        return cls()

    def get_parameters(self):
        return Parameters(Ramp(), {})


RampAgentConfig = RunConfig


@pytest.fixture
def continuous_run():
    registry.register_environment("counter", f"{__name__}:CounterTask", ("counting",), "Counts.")
    registry.register_algorithm("ramp", f"{__name__}:RampAgent", ("counting",), "Never learns.")
    yield Trainer(Job.from_names("counter", "ramp")).get_run()
    del registry.ENVIRONMENTS["counter"], registry.ALGORITHMS["ramp"]


async def test_each_component_of_a_continuous_action_is_shown_within_its_bounds(continuous_run):
    async with open_app("episode", run=continuous_run) as user:
        assert "torque -2.00 -2 ● 2 thrust +0.25 0 ● 1" in user.get_text("#action-values")
        assert "-2 ●─" in user.text
        await user.press("c right")
        assert "controls" not in user.text
        assert f"-2 {'─' * 11}●{'─' * 11} 2" in user.text
        await user.press("plus plus plus space")
        await user.wait_for_text("Terminated after 3 steps.")
        assert "─● 2" in user.text
        assert "reward 2 return 0" in user.get_text("#episode")


class StochasticTable(QTable, frozen=True):
    is_stochastic = True


@pytest.mark.parametrize("model_class", [QTable, StochasticTable])
def test_a_policy_takes_only_legal_actions(model_class):
    always_climb = Policy(model_class(3, 1, 2), {"q": np.eye(2)[[1] * 3]})
    episode = EpisodeRecording(TextView(MaskedLadderTask(rungs=3)), seed=0)
    episode.follow_policy(always_climb)
    assert [step.action for step in episode.transitions] == [1, 0] * 10


async def test_a_views_own_speed_changes_to_the_nearest_listed_one(continuous_run, monkeypatch):
    monkeypatch.setattr(TextView, "watch_speed", 25)
    async with open_app("episode", run=continuous_run) as user:
        await user.press("minus")
        assert "paused, 20 a second" in user.get_text("#episode")
