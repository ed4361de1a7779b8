"""The keyword arguments of Gymnasium's environments, in the app."""

from policies.training import train
from tests.policies.test_policy_file import rewrite_file
from tests.support import save_run
from tests.tui.driver import LARGE, open_app

LAKE = "gym:FrozenLake-v1"


async def test_train_takes_arguments_with_an_id_and_edits_them_in_a_prompt():
    async with open_app() as user:
        await user.select_option("environment", "another")
        user.screen.query("Input").last().value = "map_name=8x8"
        await user.submit_text("FrozenLake-v1")
        await user.wait_for_text("map_name=8x8")
        await user.select_option("recipe", "value-iteration")
        await user.focus_setting("env-args")
        await user.press("enter")
        await user.submit_text("is_slippery=maybe")
        assert "must be True or False" in user.text
        await user.submit_text("desc=[SF,HG], is_slippery=false")
        await user.press("space")
        await user.wait_until(lambda: user.screen.controller.result)
        info = user.screen.controller.result.run.info
        assert info.env_kwargs == {"desc": ["SF", "HG"], "is_slippery": False}
        assert (info.recipe, info.evaluation["mean_steps"]) == ("value-iteration", 2)


async def test_runs_shows_the_arguments_and_a_sweep_inherits_and_edits_them(home):
    run = train(LAKE, "value-iteration", env_kwargs={"is_slippery": False})
    save_run(run, home / "run.safetensors")
    async with open_app("runs", LARGE) as user:
        await user.wait_for_text("FrozenLake-v1 is_slippery=False")
        await user.press("w")
        assert "is_slippery=False" in user.get_text("Form")
        await user.focus_setting("env-args")
        await user.press("right")
        await user.submit_text("map_name=8x8")
        request = user.screen._setup.create_request()
        assert request.jobs["value-iteration"].task.observation_space.n == 64


async def test_continuing_a_run_with_an_unknown_recipe_gives_a_message(table):
    rewrite_file(table, recipe="new")
    async with open_app("runs") as user:
        await user.press("f")
        assert "does not know the recipe 'new'" in user.notifications + user.text
