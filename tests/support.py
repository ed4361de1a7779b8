"""Helpers that tests of several packages share."""

import os
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from msgspec import structs

from engine import Maze
from engine.games.tictactoe import TicTacToeTask
from policies.policy_file import write_run
from policies.runs.run import StopReason
from policies.training import train
from policies.training.job import Job
from policies.training.trainer import Trainer

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).parent / "rlbook-tui")
TIMEOUT_SECONDS = float(
    os.environ.get("TEST_TIMEOUT", 60)
)  # seconds; only a hang, never a slow machine, should fail a test

TICTACTOE, TREE = TicTacToeTask.game, TicTacToeTask().tree

train_cached = cache(train)


@cache
def create_untrained_run():
    """A Connect Four run that counts as finished, made without compiling or training."""
    run = Trainer(Job.from_names("connect-four")).get_run()
    return replace(run, info=structs.replace(run.info, stop_reason=StopReason.COMPLETED))


def save_run(run, path):
    write_run(run, path)
    return path


def have_equal_weights(one, other):
    return one.weights.keys() == other.weights.keys() and all(
        np.array_equal(one.weights[name], other.weights[name]) for name in one.weights
    )


def create_open_maze(side: int) -> Maze:
    """No walls, from corner to corner, with one pit in the middle."""
    rows = [["."] * side for _ in range(side)]
    rows[0][0], rows[side // 2][side // 2], rows[-1][-1] = "P", "-", "+"
    return Maze.parse("\n".join(map("".join, rows)))


def create_serpentine(side: int) -> Maze:
    """One corridor that turns at each edge. `side` is one more than a multiple of 4."""
    wall = "W" * (side - 1)
    rows = [("." * side, f"{wall}.", "." * side, f".{wall}")[row % 4] for row in range(side)]
    return Maze.parse("P" + "\n".join(rows)[1:-1] + "+")


def wait_until(condition, pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        pause()
    return result


def train_connect_four():
    """A second of training, which is enough to beat an untrained agent."""
    return train_cached("connect-four", episodes=24_000)
