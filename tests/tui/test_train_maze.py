"""Train's form for every environment, and edits to a maze during a run."""

import threading

import numpy as np
import pytest

from engine import Maze
from engine.mazes.cells import Cell
from engine.mazes.generators import generate_maze
from policies.mazes.policy import MazePreview
from policies.runs.maze_runs import create_maze_task
from policies.storage.run_store import list_runs
from policies.training.job import Job
from policies.training.messages import ProgressReport
from tests.support import TIMEOUT_SECONDS
from tests.tui.driver import open_app
from tui.drawing.canvas import Canvas
from tui.screens.train import setup as training_setup
from tui.theme import DARK, get_palette
from tui.views.maze import MazeView

SHORTCUT_CELL = 3 * 9 + 8


async def test_dyna_q_plus_finds_a_shortcut_that_is_opened_during_its_run():
    async with open_app() as user:
        await user.select_option("environment", "shortcut")
        await user.press("e")
        controller = user.screen.controller

        def get_greedy_steps():
            return controller.report and controller.report.now["mean_steps"]

        await user.press("right_square_bracket")
        await user.wait_until(lambda: get_greedy_steps() == 16)
        await user.press("up up w u right right right right right w")
        await user.wait_until(lambda: get_greedy_steps() == 10)
        assert "edit" in user.get_text("#steps")
        await user.press("x")
        await user.wait_for_text("an edit starts another")
        await user.press("escape")
        assert "›environment" in user.text
    cells = create_maze_task(list_runs().entries[0].info).board.cells
    assert (cells[SHORTCUT_CELL], cells[3 * 9 + 3]) == (Cell.FLOOR, Cell.WALL)


async def test_a_refused_edit_is_reported_and_the_mouse_and_the_rules_edit_the_run():
    async with open_app() as user:
        await user.press("e")
        assert "The recipe is now dyna-q-plus" in user.notifications
        controller = user.screen.controller
        await user.pilot.click("#board", offset=(10, 7))  # the only cell that leads to the goal
        await user.wait_for_text("cursor: wall at 1,0")
        await user.wait_until(lambda: "cannot be won" in user.notifications)
        assert "cursor: floor at 1,0" in user.text
        await user.press("c down 2 0 enter")
        await user.wait_until(lambda: controller.report.preview.rules.goal_reward == 20)
        assert "+20" in user.get_text("#board")


async def test_long_names_summaries_and_primary_settings_are_whole_at_80x24():
    async with open_app() as user:
        setup = user.screen.setup
        for environment, recipe in [
            ("maze", "planner"),
            ("shortcut-maze", "dyna-q-plus"),
            ("small-gridworld", "monte-carlo-prediction"),
        ]:
            setup.select_recipe(Job.from_names(environment, recipe).recipe)
            user.screen.redraw_content()
            await user.focus_setting("recipe")
            await user.wait_for_text(recipe)
            form = user.get_text("Form")
            for expected in (environment, setup.job.recipe.summary, "more settings"):
                assert expected in form


async def test_a_gymnasium_id_is_asked_for_and_a_bad_one_gets_its_message():
    async with open_app() as user:
        await user.select_option("environment", "another")
        await user.submit_text("Missing-v0")
        assert "Missing" in user.notifications
        await user.select_option("environment", "another")
        await user.submit_text("FrozenLake8x8-v1")
        assert "gym:FrozenLake8x8-v1" in user.get_text("Form")


async def test_defaults_follow_the_maze_and_a_typed_value_stays():
    async with open_app() as user:
        await user.select_option("recipe", "q-learning")
        await user.focus_setting("epsilon")
        await user.press("0 full_stop 3 enter")
        await user.select_option(
            "maze", "spiral"
        )  # its route has 126 steps, and 1 - 2/126 = 0.9841
        await user.focus_setting("discount")
        form = user.get_text("Form")
        for expected in ("discount γ 0.9841", "epsilon ε* 0.3", "Derived from the maze."):
            assert expected in form


async def test_a_warning_is_shown_before_a_run_starts():
    async with open_app() as user:
        await user.select_option("recipe", "q-learning")
        await user.click("more settings")
        await user.focus_setting("pit_reward")
        await user.press("5 space")
        assert "a pit is the best choice" in user.get_text("#curve")
        assert not user.screen.controller.handle
        await user.press("space")
        assert user.screen.controller.handle


async def test_keys_work_while_a_large_maze_loads_and_space_waits_for_it(monkeypatch):
    event, maze = threading.Event(), generate_maze("rooms", 40, 40)
    monkeypatch.setattr(
        training_setup, "_fill_maze_cache", lambda maze: event.wait(TIMEOUT_SECONDS) and maze
    )
    async with open_app() as user:
        user.screen.setup.select_maze("large", maze)
        await user.pilot.press("down", "space")
        await user.wait_for_text("Loading large…")
        assert "›recipe" in user.text
        event.set()
        await user.wait_until(lambda: user.screen.controller.handle)
        assert user.screen.controller.handle.job.layout == maze


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "●→→→+"),
        ({"state": 2}, "→→●→+"),
        ({"state": 2, "diagnostics": {"eligibility_traces": np.eye(5, 4, 2)[:, ::-1]}}, "▼▲●→+"),
    ],
)
def test_the_view_shows_the_agent_and_its_traces(fields, expected):
    maze = Maze.parse("P...+")
    preview = MazePreview(maze, np.tile([0.0, 0, 0, 1], (5, 1)), 0)
    canvas = Canvas(5, 1, get_palette(DARK))
    view = MazeView(Job.from_names("maze", "sarsa", maze).task)
    view.draw_preview(canvas, ProgressReport({}, [], 0, 0, preview, None, **fields))
    assert "".join(segment.text for segment in canvas.get_rows()[0]) == expected
