from engine import Maze
from engine.mazes.cells import ACTIONS
from policies.core.checkpoint import list_distinct_checkpoints
from policies.storage.score_store import read_scores
from tests.support import train_cached
from tests.tui.driver import open_app
from tui.navigation import NamedMaze


async def take_a_shortest_route(user):
    steps = train_cached("maze", "planner").policy.roll_out_episode(user.screen.session.race.maze)
    await user.press(" ".join(ACTIONS[step.action] for step in steps))


async def test_a_win_shows_three_routes_and_leads_to_a_larger_maze(planner):
    async with open_app("race") as user:
        first = user.screen.session.race.maze
        await user.press("m")
        await take_a_shortest_route(user)
        assert all(each in user.text for each in ("You win! +20", "You:", "Agent:", "Shortest:"))
        await user.press("enter")
        assert "Level 2" in user.text
        assert len(user.screen.session.race.maze.cells) > len(first.cells)
    assert read_scores() == {"race.wins": 1, "race.level.1": 1}


async def test_against_the_clock_the_agent_does_not_wait(planner):
    async with open_app("race", maze=NamedMaze("mine", Maze.parse("P..+"))) as user:
        await user.press("plus plus plus up")
        await user.wait_for_text("The agent got there first.")
    assert read_scores() == {"race.losses": 1}


async def test_three_losses_end_the_game(planner, monkeypatch):
    monkeypatch.setattr(
        "tui.screens.race.session.generate_level_maze", lambda level, seed: Maze.parse("-P.+")
    )
    async with open_app("race") as user:
        await user.press("left")
        assert "You fell in a pit. ♥♥ left." in user.text
        await user.press("enter left enter left")
        assert "Game over" in user.text
        await user.press("enter")
        assert "♥♥♥" in user.text


async def test_fog_hides_what_the_player_has_not_been_near(planner):
    async with open_app("race", maze=NamedMaze("mine", Maze.parse("P....-\n.....+"))) as user:
        await user.press("m f")
        assert "−" not in user.get_text("#board").removesuffix("− pit")
        await user.press("right right right")
        assert "−" in user.get_text("#board").removesuffix("− pit")


async def test_the_agents_strength_is_one_of_its_checkpoints(planner):
    async with open_app("race") as user:
        await user.press("left_square_bracket " * 16)
        assert "strength 1 of" in user.text
        assert "Finds a shortest route in" in user.get_text("#opponent")
        race = user.screen.session.race
        levels = list_distinct_checkpoints(train_cached("maze", "planner").history)
        assert race.agent_steps == levels[0].policy.roll_out_episode(race.maze)


async def test_watch_refuses_to_race_on_a_maze_that_cannot_be_won(planner):
    async with open_app("watch", maze=NamedMaze("mine", Maze.parse("PW+"))) as user:
        await user.press("g")
        assert "cannot be won, so there is no race" in user.notifications


async def test_race_rejects_a_maze_that_cannot_be_won_and_starts_level_1(planner):
    async with open_app("race", maze=NamedMaze("mine", Maze.parse("PW+"))) as user:
        assert "cannot be won, so there is no race" in user.notifications
        assert "Level 1" in user.text


async def test_any_of_several_goals_wins_on_the_widest_maze(planner):
    maze = Maze.parse("+" + "." * 124 + "P.+")
    async with open_app("race", maze=NamedMaze("mine", maze)) as user:
        await user.press("m right right")
        assert "You win!" in user.text
        assert "Shortest: 2 steps" in user.text
