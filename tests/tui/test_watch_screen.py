import threading
from dataclasses import replace

import numpy as np
import pytest

from engine import Maze
from engine.mazes.cells import Cell
from engine.mazes.gallery import BOOK_MAZE, GALLERY
from engine.mazes.generators import generate_maze
from policies.mazes.files import get_maze_directory, read_maze
from policies.mazes.policy import MazePolicy
from policies.policy_file import read_run
from tests.support import TIMEOUT_SECONDS, train_cached
from tests.tui.driver import LARGE, open_app
from tui.navigation import NamedMaze
from tui.screens.watch import maze_session


def create_maze(text):
    return NamedMaze("mine", Maze.parse(text))


async def test_stepping_shows_the_values_the_return_and_the_best_possible(planner):
    async with open_app("watch") as user:
        assert "Step 0 · best possible 7" in user.text
        assert all(
            name in user.get_text("#action-values") for name in ("up", "down", "left", "right", "◀")
        )
        await user.press("right right right left")
        assert "Step 2" in user.text
        assert "reward -1 return -2" in user.get_text("#episode")
        await user.press("plus plus plus space")
        await user.wait_for_text("Goal in 7 steps: a shortest")
        assert "return +4" in user.get_text("#episode")
        await user.press("left r")
        assert "Step 0" in user.text


@pytest.mark.parametrize(
    ("actions", "keys", "event"),
    [
        ({3: 0}, "right", "Bump!"),
        ({3: 1, 7: 0}, "right right", "Loop!"),
        ({3: 2, 2: 2}, "end", "Pit! It fell in after 2 steps."),
        ({3: 0}, "end", "Truncated: 16 steps"),
    ],
)
async def test_an_event_is_named_when_it_happens(actions, keys, event):
    run, q = train_cached("maze", "sarsa"), np.zeros((16, 4))
    q[list(actions), list(actions.values())] = 1
    async with open_app(
        "watch", run=replace(run, policy=MazePolicy(run.policy.model, {"q": q}))
    ) as user:
        assert event not in user.get_text("#episode")
        await user.press(keys)
        assert event in user.get_text("#episode")


async def test_the_key_bar_holds_ten_keys_with_or_without_the_editor(planner):
    async with open_app("watch") as user:
        key_bar = user.screen.query_one("#key-bar")
        for label in ("e edit", "c rules"):
            assert label in user.get_text("#key-bar")
            assert len(key_bar.screen_keys + key_bar.app_keys) == 10
            await user.press("e")


async def test_the_heat_map_and_the_exact_values_are_toggles():
    async with open_app("watch", run=train_cached("maze", "q-learning")) as user:
        assert "10.0" in user.get_text("#board")
        await user.press("x")
        assert "(0.63)" in user.get_text("#action-values")
        await user.press("h")
        assert "10.0" not in user.get_text("#board")


async def test_every_mode_samples_a_maze_that_the_agent_solves(planner):
    async with open_app("watch") as user:
        for mode in ("scattered", "corridors", "rooms", "static", "player", "random"):
            await user.press("m n end")
            assert f"mode {mode}" in user.text
            assert "a shortest route" in user.get_text("#episode")


async def test_with_no_policy_it_trains_a_planner_and_uses_it():
    async with open_app("watch", maze=NamedMaze("spiral", GALLERY["spiral"])) as user:
        assert "Training planner" in user.text
        await user.wait_for_text("shortest in 100% of tests")
        await user.press("end")
        assert "a shortest route" in user.get_text("#episode")


async def test_a_chosen_policy_that_cannot_read_the_maze_says_why_and_offers_another(planner):
    async with open_app(
        "watch", run=train_cached("maze", "sarsa"), maze=create_maze("P.+")
    ) as user:
        words = user.get_text("#episode")
        assert "one 4x4 maze, and this is 1x3. Enter finds one that can." in words
        await user.press("enter end")
        assert "Goal in 2 steps" in user.get_text("#episode")


async def test_an_earlier_checkpoint_has_failures_to_find(planner):
    async with open_app("watch") as user:
        await user.press("f")
        assert "It fails none of its boards" in user.notifications
        user.screen.session.agent.checkpoint_index = 1
        await user.press("left_square_bracket f end")
        assert "Agent · untrained" in user.text
        assert "failure 1 of" in user.text
        assert "a shortest route" not in user.get_text("#episode")


async def test_a_wall_added_on_the_agents_route_changes_its_route(planner):
    async with open_app("watch", maze=create_maze("P...+\n.....")) as user:
        await user.press("right e right w escape end")
        assert "Goal in 6 steps, with the maze changed on the way." in user.get_text("#episode")


async def test_the_editor_says_at_once_that_a_maze_cannot_be_won(planner):
    async with open_app("watch", maze=create_maze("P.+")) as user:
        await user.press("e right minus")
        assert "cannot be won" in user.get_text("#episode")
        await user.press("u")
        assert "cannot be won" not in user.text


async def test_a_maze_is_drawn_resized_and_saved(planner):
    async with open_app("watch", maze=create_maze("P.+")) as user:
        await user.press("e z 2 down 4 enter down p right w right minus right g s")
        await user.submit_text("내 [b]미로.txt")
        assert "Editing · 내 [b]미로.txt · 2x4" in user.text
    assert [path.name for path in get_maze_directory().iterdir()] == ["내 [b]미로.txt"]
    assert read_maze(get_maze_directory() / "내 [b]미로.txt") == Maze.parse("....\nPW-+")


async def test_the_first_click_opens_the_editor_and_the_second_places_a_wall(planner):
    async with open_app("watch", maze=create_maze("P.+")) as user:
        for expected in ("P.+", "PW+", "P.+"):
            await user.pilot.click("#board", offset=(24, 10))
            await user.pilot.pause()
            assert str(user.app.draft.maze) == expected


async def test_unsaved_edits_are_never_lost_silently(planner):
    async with open_app("watch") as user:
        await user.press("e down w escape")
        for keys in ("n", "m", "o enter", "ctrl+q"):
            await user.press(keys)
            assert "has unsaved edits" in user.text, keys
            await user.press("escape")
            assert "has unsaved edits" not in user.text
        edited = user.app.draft.maze
        assert edited != BOOK_MAZE
    (backup,) = get_maze_directory().iterdir()
    assert read_maze(backup) == edited
    assert str(backup) in user.app.exit_messages[0]


async def test_saving_asks_before_it_replaces_another_file(planner, tmp_path):
    (other := tmp_path / "notes.txt").write_text("mine")
    async with open_app("watch") as user:
        await user.press("e down w s")
        await user.submit_text(str(other))
        assert "Replace it?" in user.get_text("#box")
        await user.press("escape")
    assert other.read_text() == "mine"


async def test_the_open_dialog_explains_a_bad_file_and_opens_a_good_one(planner, tmp_path):
    (tmp_path / "bad").write_text("P?+")
    (tmp_path / "good").write_text("S G")
    async with open_app("watch") as user:
        await user.press("o end enter")
        await user.submit_text("bad")
        assert "line 1, column 2" in user.get_text("#box")
        await user.submit_text("good")
        assert "good · 1x3" in user.text


async def test_the_view_follows_the_agent_through_a_large_maze(planner):
    large = NamedMaze("large", generate_maze("corridors", 128, 128))
    async with open_app("watch", run=read_run(planner), maze=large) as user:
        before = user.get_text("#board")
        await user.press("end")
        assert "●" in before
        assert "●" in user.get_text("#board") != before


async def test_a_longer_route_shows_its_length_and_return_on_the_named_maze():
    run = train_cached("maze", "sarsa", GALLERY["cliff-walk"])
    q_values = np.zeros((4, 12, 4))  # up to row 1, right along it, and down the last column
    q_values[2:, 0, 0] = q_values[1, :11, 3] = q_values[1:, 11, 1] = 1
    policy = MazePolicy(run.policy.model, {"q": q_values.reshape(-1, 4)})
    async with open_app("watch", run=replace(run, policy=policy)) as user:
        assert "Maze · cliff-walk · 4x12" in user.text
        assert "reaches the goal in 15 steps return -4 · best route -2" in user.get_text("#agent")
        assert "%" not in user.get_text("#agent")


async def test_the_score_is_hidden_on_a_maze_that_the_agent_was_not_trained_for():
    run = train_cached("maze", "q-learning")
    async with open_app("watch", LARGE, run=run) as user:
        assert "100%" in user.get_text("#agent")
        await user.press("e down down g escape")
        assert "not trained for this maze" in user.get_text("#agent")
        assert "%" not in user.get_text("#agent")


async def test_the_editor_has_its_own_hints(planner):
    async with open_app("watch", maze=create_maze("P.+")) as user:
        await user.press("e right")
        assert "g move goal" in user.get_text("#side")
        assert "takes a step" not in user.get_text("#side")
        await user.press("w")
        assert "cursor: wall at 0,1" in user.get_text("#side")


async def test_goals_are_moved_added_and_removed(planner):
    expected_by_keys = {
        "right g": "P+..+",
        "right right plus right g": "P..+.",
        "right plus": "P++.+",
        "right right plus": "P...+",
        "right right plus right right plus": "P...+",
        "right add": "P++.+",
        "right subtract": "P-+.+",
        "right right decimal": "P...+",
    }
    async with open_app("watch", maze=create_maze("P.+.+")) as user:
        for keys, expected in expected_by_keys.items():
            user.screen.session.open_maze(create_maze("P.+.+"))
            await user.press(f"e {keys} escape")
            assert str(user.app.draft.maze) == expected, keys


async def test_end_reaches_the_last_step_of_the_longest_episode():
    run = train_cached("maze", "planner")
    untrained = replace(run, policy=run.history[0].policy)
    maze = Maze(128, 128, (Cell.FLOOR,) * (128 * 128 - 1) + (Cell.GOAL,), player=0)
    async with open_app("watch", run=untrained, maze=NamedMaze("large", maze)) as user:
        await user.press("end")
        assert "Truncated: 16,384 steps" in user.get_text("#episode")


@pytest.fixture
def block_function(monkeypatch):
    """Make a function of `maze_session` wait until the returned event is set."""
    event = threading.Event()

    def patch_function(name):
        function = getattr(maze_session, name)

        def wait_and_call(*arguments):
            assert threading.current_thread() is not threading.main_thread()
            assert threading.current_thread().daemon  # so that it cannot delay quitting
            event.wait(TIMEOUT_SECONDS)
            return function(*arguments)

        monkeypatch.setattr(maze_session, name, wait_and_call)
        return event

    yield patch_function
    event.set()


async def test_keys_work_during_a_slow_plan_and_only_the_last_edit_is_shown(
    planner, block_function
):
    async with open_app("watch", maze=create_maze("P...+\n.....")) as user:
        event = block_function("compute_plan")
        await user.pilot.press("e", "right", "w", "down", "w", "w", "escape", "end")
        await user.wait_for_text("Planning the route…")
        assert "█" in user.get_text("#board")
        event.set()
        await user.wait_for_text("Goal in 6 steps: a shortest")


@pytest.mark.parametrize(
    ("function", "key", "status"),
    [("_find_failures", "f", "Searching for"), ("_compute_exact_values", "x", "Computing exact")],
)
async def test_a_slow_evaluation_shows_a_status(function, key, status, planner, block_function):
    async with open_app("watch") as user:
        event = block_function(function)
        await user.pilot.press(key, "right")
        await user.wait_for_text(status)
        assert "Step 1" in user.text
        event.set()
        await user.wait_until(lambda: status not in user.text)


async def test_a_failure_search_is_discarded_after_the_maze_changes(planner, block_function):
    async with open_app("watch") as user:
        user.screen.session.agent.checkpoint_index = 1
        await user.press("left_square_bracket")
        event = block_function("_find_failures")
        await user.pilot.press("f", "n")
        event.set()
        await user.wait_for_workers()
        assert "random board" in user.text


async def test_an_error_in_an_evaluation_is_reported_and_the_app_continues(planner, monkeypatch):
    async with open_app("watch") as user:
        monkeypatch.setattr(maze_session, "_find_failures", lambda *arguments: 1 / 0)
        await user.press("f right")
        assert "The evaluation failed: ZeroDivisionError" in user.notifications
        assert "Step 1" in user.text
