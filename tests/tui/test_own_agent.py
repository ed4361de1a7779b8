from pathlib import Path

import pytest

from engine import InputError
from policies.policy_file import read_run
from policies.recipes import find_recipe
from policies.training import train
from policies.training.pool import WorkerPool
from tests.policies.exercises.solutions import ARRAY_SOLUTIONS
from tests.policies.test_policy_file import FORMAT_2
from tests.policies.test_user_agents import FirstAction
from tests.tui.driver import open_app
from tui.navigation import NavigationRequest

CODE = ARRAY_SOLUTIONS["q-learning"].replace("epsilon=0.1", "epsilon=0.1, episodes=40, rule='max'")


async def test_an_agent_is_chosen_fails_and_is_reloaded(monkeypatch):
    monkeypatch.setattr(WorkerPool, "warm_up_worker", lambda *_: None)
    path = Path("mine.py")
    path.write_text(CODE.replace("return error", "print('[b]hello'); return 1 // 0"))
    async with open_app("train", recipe=find_recipe("cliff-walking")) as driver:
        await driver.select_option("recipe", "your")
        await driver.submit_text("mine.py")
        await driver.wait_until(lambda: "rule max" in driver.get_text("Form"))
        await driver.focus_setting("epsilon")
        await driver.press("right space")
        await driver.wait_for_text("✗ mine.py, line 27: ZeroDivisionError")
        log = driver.get_text("#log")
        assert "[b]hello Traceback" in log
        assert log.count("File") == 2
        assert not driver.notifications  # one would cover the end of the traceback

        path.write_text(CODE.replace("step_size=0.5", "step_size=0.25"))
        await driver.press("r")
        await driver.wait_for_text("Completed")
        settings = driver.screen.controller.result.run.info.settings
        assert (settings["step_size"], settings["epsilon"]) == (0.25, 0.15)
        assert all(key in driver.get_text("#key-bar") for key in ("r reload", "l log", "^q quit"))


def test_an_older_run_without_a_policy_does_not_open_in_watch():
    with pytest.raises(InputError, match="only curves"):
        NavigationRequest.from_run(read_run(FORMAT_2 / "curves-only.safetensors"))


async def test_watch_replays_an_agents_recorded_episode():
    run = train("cartpole", FirstAction, episodes=1)
    async with open_app("episode", run=run) as driver:
        await driver.wait_for_text("cartpole · recorded")
        await driver.press("end")
        await driver.wait_for_text(f"Terminated after {run.policy.weights['lengths'][0]:.0f} steps")
