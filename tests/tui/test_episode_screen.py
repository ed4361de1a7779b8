"""Watch beyond mazes, and Train with each kind of learner."""

from dataclasses import replace

import numpy as np
import pytest

from engine.environments.interfaces import Box
from policies import registry
from policies.core.model import Model, Parameters
from policies.core.policy import Policy
from policies.models.q_table import QTable
from policies.registry import ENVIRONMENTS
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.extension import Dial, MaskedLadderTask
from tests.tui.driver import open_app
from tui.screens.watch.episode_recording import EpisodeRecording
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
