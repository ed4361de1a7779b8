"""`solve`, and maze files through the command line."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine import Maze
from policies.mazes.policy import MazePolicy
from tests.support import save_run, train_cached
from tests.tui.terminal import Terminal

LEGEND = "0=.,1=W,2=P,3=+"


def test_solve_warns_only_of_a_maze_that_the_agent_was_not_trained_for(run_command, network):
    run_command("solve network book")
    assert run_command.stderr == ""
    Path("other.txt").write_text("P...\n.W..\n..-.\n...+")
    assert run_command("solve network other.txt --json")["shortest"] == 6
    assert "network was not trained for this maze" in run_command.stderr


@pytest.mark.parametrize(
    ("actions", "printed_step_count", "expected_loop"),
    [
        ("rrl", 3, "loop at (0, 1): moves 2 to 3 repeat"),
        ("rur", 2, "loop at (0, 1): move 2 repeats"),
    ],
)
def test_solve_names_a_loop(actions, printed_step_count, expected_loop, run_command):
    maze = Maze.parse("P..+")
    run = train_cached("maze", "q-learning", maze, episodes=1)
    q_values = np.eye(4)[["udlr".index(action) for action in f"{actions}u"]]
    save_run(replace(run, policy=MazePolicy(run.policy.model, {"q": q_values})), Path("looping"))
    output = run_command("solve looping")
    assert expected_loop in output
    assert output.count(" to (") == printed_step_count
    solution = run_command("solve looping --json")
    assert (solution["outcome"], len(solution["moves"])) == ("out_of_moves", maze.max_steps)


def test_train_solve_and_watch_take_a_legend(run_command, planner):
    Path("digits.txt").write_text("2 1 3\n0 0 0\n")
    run_command("train maze --recipe q-learning --maze digits.txt --out a --legend", LEGEND)
    assert run_command("solve a digits.txt --json --legend", LEGEND)["moves"] == "drru"
    with Terminal("watch", "digits.txt", "--legend", LEGEND) as terminal:
        terminal.wait_for_text("digits.txt")


@pytest.mark.parametrize(
    ("text", "expected_length"),
    [
        ("# # # # #\n# S     #\n# # #   #\n# G     #\n# # # # #\n", 6),
        ("S H\nH G\n", None),
        ("P,,W,.\n.,,W,.\n.,,.,+\n", 5),
        ("['SFF', 'FHF', 'FFG']", 4),
        ("#####\n#A  #\n### #\n#B  #\n#####\n", 6),
        ("SFF\nFHF\nGFG\n", 2),
    ],
)
def test_solve_reads_other_programs_maze_files(text, expected_length, run_command, planner):
    Path("maze.txt").write_text(text)
    assert run_command("solve planner maze.txt --json")["shortest"] == expected_length


def test_a_maze_of_digits_is_refused_without_a_legend(run_command, planner):
    Path("digits.txt").write_text("2 1 3\n0 0 0\n")
    assert "--legend" in run_command("solve planner digits.txt", status=2)
