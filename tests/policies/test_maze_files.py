"""Users' mazes, from the file to the planner's route."""

from pathlib import PurePath

import numpy as np
import pytest

from engine import InputError, Maze
from engine.mazes.cells import Cell
from engine.mazes.generators import generate_maze
from engine.mazes.maze_set import MazeSet
from engine.solvers.shortest_path import find_shortest_route
from policies.mazes.files import find_maze, read_maze
from policies.mazes.planner import Planner
from policies.mazes.policy import MazePolicy
from tests.support import train_cached


@pytest.mark.parametrize("read", [read_maze, find_maze])
@pytest.mark.parametrize("path_type", [str, PurePath])
def test_file_is_read_with_legend_from_any_path_type(read, path_type, tmp_path):
    (path := tmp_path / "digits.csv").write_text("2,1,3\n0,0,0\n", encoding="utf-8-sig")
    assert str(read(path_type(path), "0=.,1=W,2=P,3=+")) == "PW+\n..."


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32-be", "cp1252"])
def test_other_encodings_are_rejected(encoding, tmp_path):
    (path := tmp_path / "maze.txt").write_text("Café maze\nP.+\n", encoding=encoding)
    with pytest.raises(InputError, match="not UTF-8"):
        read_maze(path)


@pytest.mark.parametrize("kind", ["scattered", "corridors", "rooms"])
def test_trained_planner_takes_shortest_route_to_nearest_goal(kind):
    policy, rng = train_cached("maze", "planner").policy, np.random.default_rng(0)
    for seed in range(10):
        maze = generate_maze(kind, 21, 21, seed=seed)
        for index in set(rng.choice(len(maze.cells), 4).tolist()) - {maze.player}:
            maze = maze.with_cell(index, Cell.GOAL)
        steps = policy.roll_out_episode(maze)
        assert steps[-1].cell in maze.goals
        assert len(steps) == len(find_shortest_route(maze))


def test_trained_planner_follows_route_beyond_float64_underflow():
    rows = ["." * 128, "W" * 127 + ".", "." * 128, "." + "W" * 127] * 32
    text = "\n".join(rows[:126])
    maze = Maze.parse(f"P{text[1:]}\n+{'.' * 127}")
    steps = train_cached("maze", "planner").policy.roll_out_episode(maze)
    assert (steps[-1].cell, len(steps)) == (maze.goals[0], 64 * 127 + 126)


def test_preferences_keep_order_across_several_rescalings():
    weights = train_cached("maze", "planner").policy.weights
    maze = Maze.parse(f"P{'.' * 127}\n{'-' * 127}.\n{'.' * 128}\n.{'W' * 127}\n{'.' * 127}+")
    policy = MazePolicy(Planner(discount=0.001), weights)  # 0.001**385 is about 2**-3837
    route = find_shortest_route(maze)
    assert [step.cell for step in policy.roll_out_episode(maze)] == route
    assert (np.diff(policy.compute_preferences(maze).max(axis=1)[route[:-1]]) > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_preferences_equal_the_backup_that_training_uses(seed):
    model = Planner(discount=0.85)
    weights = model.sample_initial_weights(np.random.default_rng(seed))
    maze_set = MazeSet.from_mazes(
        *(generate_maze("scattered", 9, 7, seed=index) for index in range(3))
    )
    expected = model.compute_plan(np, weights, maze_set, np.arange(3), maze_set.size)
    assert np.array_equal(model.compute_preferences(weights, maze_set), expected.T.reshape(-1, 4))
