from dataclasses import replace

import numpy as np
import pytest

from engine import Maze
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.rules import MazeRules
from policies.mazes.policy import MazePolicy
from policies.runs.maze_runs import create_maze_task, get_discount
from policies.storage.run_store import list_runs
from tests.support import train_cached
from tests.tui.driver import open_app
from tui.screens.shared.maze_plan import compute_best_return
from tui.screens.shared.maze_problem import MazeProblem


def create_rightward_run(text, **rules):
    """A run on the maze `text` whose policy always moves right."""
    maze = Maze.parse(text)
    run = train_cached("maze", "value-iteration", maze, **rules)
    q = np.tile([0.0, 0, 0, 1], (len(maze.cells), 1))
    return replace(run, policy=MazePolicy(run.policy.model, {"q": q}))


async def test_a_run_opens_with_its_rules_and_a_pit_returns_to_the_start():
    run = create_rightward_run("P-+\n...", pit_returns=True, pit_reward=-100.0, goal_reward=7.0)
    async with open_app("watch", run=run) as user:
        await user.press("x right")
        assert "back goal" in user.get_text("#board")
        assert "-100 +7" in user.get_text("#board")
        assert "return -100" in user.get_text("#episode")
        assert "back at the start" in user.get_text("#episode")
        assert "best +4" in user.get_text("#agent")  # three steps round the pit, then 7
        discount = get_discount(run.info)
        exact_value = -1 - discount - discount**2 + 7 * discount**3
        assert f"({exact_value:.2f})" in user.get_text("#action-values")


async def test_a_slip_is_named_and_s_samples_another_episode():
    async with open_app("watch", run=create_rightward_run("...\nP.+\n...", slip=1.0)) as user:
        await user.press("right")
        assert "≈" in user.get_text("#board")
        events = set()
        for _ in range(4):
            events.add(user.get_text("#episode").split("Slip! ")[1].split(".")[0])
            await user.press("s right")
        assert events == {"It chose right, and slid up", "It chose right, and slid down"}


async def test_changed_rules_train_one_table_and_edits_wait_for_the_editor_to_close():
    async with open_app("watch", run=train_cached("maze", "q-learning")) as user:
        await user.press("c down 2 0 enter")
        await user.wait_for_text("return +14 · best +14")
        await user.press("e down down down w left w")
        assert "not trained for this maze" in user.text
        assert not user.app.training_manager.handles
        await user.press("escape")
        await user.wait_for_text("score 100%")
    assert [create_maze_task(entry.info).rules.goal_reward for entry in list_runs().entries] == [
        20,
        20,
    ]


async def test_the_rules_dialog_refuses_a_discount_of_1_with_an_endless_reward():
    async with open_app("watch", run=train_cached("maze", "q-learning")) as user:
        await user.press("c 1 up 1 enter")
        assert "Discount must be below 1" in user.get_text("#box")


async def test_a_run_of_a_moving_wall_opens_with_its_final_walls():
    run = train_cached("shortcut-maze", "value-iteration", change_step=10)
    async with open_app("watch", run=run) as user:
        await user.press("end")
        assert "Maze · shortcut-maze" in user.text
        assert "Goal in 10 steps: a shortest route" in user.get_text("#episode")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({}, True), ({"rules": MazeRules(slip=0.1)}, False), ({"discount": 0.0}, False)],
)
def test_a_run_fits_only_its_own_rules_and_discount(changes, expected):
    info = train_cached("maze", "q-learning").info
    assert MazeProblem(BOOK_MAZE, **changes).is_trained_by(info) == expected


def test_the_best_return_under_slip_is_a_mean():
    # Half of the steps slip into the edge, so one step is lost on average.
    assert compute_best_return(Maze.parse("P+"), MazeRules(slip=0.5)) == pytest.approx(9)
