"""Defaults that are derived from a maze, warnings about its rewards, and scores under its rules."""

import numpy as np
import pytest

from engine import InputError, Maze
from engine.environments.maze import MazeTask
from engine.mazes.gallery import GALLERY
from engine.mazes.generators import generate_maze
from policies.mazes.evaluator import MazeTaskEvaluator
from policies.mazes.policy import MazePolicy
from policies.models.q_table import QTable
from policies.recipes import list_recipes
from policies.training import train
from policies.training.job import Job
from tests.support import create_open_maze, create_serpentine

TABULAR_RECIPES = [
    name
    for name in list_recipes("maze")
    if name.startswith(("monte-carlo", "dyna")) or name.endswith(("sarsa", "learning", "lambda"))
]
LONG_WALK = Maze.parse("-P" + "." * 30 + "+")


@pytest.mark.parametrize("recipe", TABULAR_RECIPES)
def test_every_tabular_recipe_reaches_the_goal_on_every_gallery_maze(recipe):
    goal_rates = {
        name: train("maze", recipe, maze).info.evaluation["goal_rate"]
        for name, maze in GALLERY.items()
    }
    assert goal_rates == dict.fromkeys(GALLERY, 1)


@pytest.mark.parametrize(
    ("maze", "expected_steps"), [(create_open_maze(40), 78), (create_serpentine(33), 576)]
)
@pytest.mark.parametrize("rules", [{}, {"step_reward": 0, "goal_reward": 1}])
def test_q_learning_takes_a_shortest_route_through_a_large_maze(maze, expected_steps, rules):
    evaluation = train("maze", "q-learning", maze, **rules).info.evaluation
    assert (evaluation["goal_rate"], evaluation["mean_steps"]) == (1, expected_steps)


@pytest.mark.parametrize("recipe", ["q-learning", "value-iteration"])
@pytest.mark.parametrize("kind", ["scattered", "rooms", "corridors"])
def test_a_generated_maze_is_solved(kind, recipe):
    assert train("maze", recipe, generate_maze(kind, 90, 70, seed=123)).info.score == 1


def test_the_books_board_keeps_every_recipes_defaults():
    assert not any(Job(recipe).derived_defaults for recipe in list_recipes("maze").values())


def test_the_users_values_win():
    job = Job.from_names("maze", "q-learning", create_serpentine(33), max_moves=7, episodes=9)
    assert job.defaults["max_moves"] > 576
    assert [job.settings[name] for name in ("max_moves", "episodes", "until")] == [7, 9, None]


@pytest.mark.parametrize(
    ("maze", "settings", "expected"),
    [
        (LONG_WALK, {"discount": 0.99}, "a pit is the best choice from the start"),
        (LONG_WALK, {"discount": 1}, "a pit is the best choice from the start"),
        (None, {"pit_reward": 20, "slip": 0.1}, "a pit is the best choice from the start"),
        (None, {"pit_reward": 20, "pit_returns": True}, "a pit is the best choice"),
        (Maze.parse(f"-{'.' * 30}P+"), {"discount": 0.99, "mode": "player"}, "from some starts"),
        (None, {"step_reward": 2}, "wandering for ever is worth more"),
        (create_serpentine(33), {"discount": 0.9}, "576 moves away has no effect"),
        (LONG_WALK, {"goal_reward": 11}, "Without discounting, a pit pays more"),
    ],
)
def test_rewards_that_do_not_favor_the_goal_are_warned_of(maze, settings, expected):
    (warning,) = Job.from_names("maze", "q-learning", maze, **settings).warnings
    assert expected in warning


@pytest.mark.parametrize("maze", [*GALLERY.values(), LONG_WALK, create_open_maze(40)])
def test_the_derived_defaults_need_no_warning(maze):
    assert Job.from_names("maze", "q-learning", maze).warnings == []


@pytest.mark.parametrize("rule", [{"slip": 0.1}, {"pit_returns": True}])
def test_the_planner_refuses_rules_that_it_cannot_represent(rule):
    with pytest.raises(InputError, match="the recipe planner cannot represent"):
        Job.from_names("maze", "planner", mode="static", **rule)


def test_the_slippery_lake_has_gymnasiums_returns():
    lake = Maze.parse("SFFF\nFHFH\nFFFH\nHFFG")
    rules = {"step_reward": 0, "goal_reward": 1, "pit_reward": 0, "slip": 2 / 3}
    metrics = train("maze", "value-iteration", lake, discount=0.99, **rules).info.evaluation
    assert (metrics["mean_return"], metrics["optimal_return"]) == pytest.approx(
        (0.740, 0.744), abs=5e-4
    )
    assert metrics["goal_rate"] == pytest.approx(metrics["mean_return"])


def test_under_other_rules_the_score_lies_between_a_random_policy_and_the_best():
    # Three steps at most. Going left returns 4 and going right 5. A random step ends either way
    # with probability 1/4, so a random policy gets (4 + 5) / 4 × (1 + 1/2 + 1/4).
    task = MazeTask(maze=Maze.parse("-P+"), step_reward=0, goal_reward=5, pit_reward=4)
    policy = MazePolicy(QTable(1, 3), {"q": np.eye(4)[[2, 2, 2]]})
    random_return = (4 + 5) / 4 * 1.75
    assert MazeTaskEvaluator(task).evaluate_policy(policy) == pytest.approx(
        {
            "score": (4 - random_return) / (5 - random_return),
            "mean_return": 4,
            "optimal_return": 5,
            "mean_steps": 1,
            "optimal_steps": 1,
            "goal_rate": 0,
        }
    )
