"""An environment and an agent that are registered from outside work throughout the product."""

import pytest

from policies import load, registry
from policies.runs.maze_runs import create_maze_task
from policies.storage.run_store import list_runs
from policies.training import train
from tests.support import save_run
from tests.tui.driver import open_app


@pytest.fixture(autouse=True)
def register_extension():
    registry.register_environment(
        "ladder", "tests.extension:LadderTask", ("discrete", "control"), "Climb to the top."
    )
    registry.register_algorithm(
        "random-learner",
        "tests.extension:RandomLearner",
        ("discrete",),
        "Acts at random.",
    )
    yield
    del registry.ENVIRONMENTS["ladder"]
    registry.ALGORITHMS.pop("random-learner", None)


@pytest.mark.parametrize("recipe", ["random-learner", "sarsa"])
def test_they_are_trained_saved_listed_and_loaded(recipe, home):
    path = save_run(train("ladder", recipe, rungs=5, episodes=200), home / "run.safetensors")
    (entry,) = list_runs().entries
    assert (entry.info.environment, entry.info.recipe, entry.info.score) == ("ladder", recipe, None)
    assert entry.info.evaluation == {"mean_return": 1, "mean_steps": 4, "truncation_rate": 0}
    assert [load(path).select_action(rung) for rung in range(4)] == [1] * 4


def test_the_agent_runs_on_the_maze_and_its_run_opens_without_it(tmp_path):
    path = save_run(train("maze", "random-learner"), tmp_path / "run")
    del registry.ALGORITHMS["random-learner"]
    assert (
        load(path).route(create_maze_task(train("maze", "sarsa", episodes=1).info).board)
        == "ddllluu"
    )


async def test_they_are_trained_explained_watched_and_compared_in_the_app():
    async with open_app() as user:
        await user.run_command("ladder random-learner")
        await user.press("n")
        await user.wait_for_text("Update 1")
        assert "error = target − estimate" in user.get_text("#update-trace")
        await user.press("space")
        await user.wait_for_text("Saved as ladder-random-learner")
        assert "Return 1" in user.text
        await user.press("g right")
        assert "state 1" in user.get_text("#board")
        await user.press("end")
        assert "return 1 Terminated after 3 steps." in user.get_text("#episode")
        await user.press("f6")
        assert "return by episode" in user.text
        await user.press("f3")
        assert "state 3" in user.get_text("#board")
