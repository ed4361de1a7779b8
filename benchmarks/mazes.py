"""Q-learning's derived defaults on large mazes, through the command line."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.learning import UNSEEN
from benchmarks.measuring import BenchmarkRow, format_spread, run_command
from engine.mazes.generators import generate_maze
from tests.support import create_open_maze, create_serpentine

SEED_COUNT = 5


def measure_large_mazes() -> Iterator[BenchmarkRow]:
    mazes = {
        "open 40x40": create_open_maze(40),
        "serpentine of 576 steps": create_serpentine(33),
        "scattered 128x128": generate_maze("scattered", 128, 128, seed=UNSEEN),
        "rooms 128x128": generate_maze("rooms", 128, 128, seed=UNSEEN),
    }
    for name, maze in mazes.items():
        with TemporaryDirectory() as directory:
            (path := Path(directory) / "maze.txt").write_text(str(maze))
            line = f"train maze --recipe q-learning --maze {path}"
            runs = [run_command(f"{line} --seed {seed}") for seed in range(SEED_COUNT)]
        solved_count = sum(run["score"] == 1 for run in runs)
        seconds = [run["seconds"] for run in runs]
        yield BenchmarkRow(
            f"`q-learning`, {name}", solved_count, f" of {SEED_COUNT}", at_least=SEED_COUNT
        )
        yield BenchmarkRow(
            "  slowest seed", max(seconds), " s", format_spread(seconds, " s"), at_most=3
        )


ALL = (measure_large_mazes,)
