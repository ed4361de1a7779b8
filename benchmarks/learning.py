"""How good each recipe gets and how soon, through the command line."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from benchmarks.measuring import (
    BenchmarkRow,
    format_spread,
    measure_peak_megabytes,
    measure_seconds,
    run_command,
    run_training,
)
from engine.mazes.gallery import GALLERY
from engine.mazes.generators import generate_maze
from engine.mazes.maze_set import MazeSet
from policies.mazes.evaluator import MazeEvaluator
from policies.policy_file import read_run

UNSEEN = 1_000_000  # generator seeds from here on are used for nothing else


def _over_seeds(line: str, seeds: int) -> tuple[list[float], list[float], list[str]]:
    runs = [run_training(line, seed) for seed in range(seeds)]
    return tuple([run[key] for run in runs] for key in ("score", "seconds", "policy"))


def measure_tictactoe() -> Iterator[BenchmarkRow]:
    scores, seconds, _ = _over_seeds("tictactoe", 20)
    yield BenchmarkRow("Tic-tac-toe `fast`: perfect seeds", scores.count(1), " of 20", at_least=20)
    yield BenchmarkRow(
        "  slowest seed", max(seconds), " s", format_spread(seconds, " s"), at_most=0.25
    )


def measure_maze() -> Iterator[BenchmarkRow]:
    scores, seconds, _ = _over_seeds("maze", 5)
    yield BenchmarkRow("Maze `fast`: perfect seeds", scores.count(1), " of 5", at_least=5)
    yield BenchmarkRow(
        "  median time to 1.0", median(seconds), " s", format_spread(seconds, " s"), at_most=10
    )
    _, seconds, _ = _over_seeds("maze --until 0.99", 5)
    yield BenchmarkRow(
        "  median time to 0.99", median(seconds), " s", format_spread(seconds, " s"), at_most=2
    )


def measure_planner() -> Iterator[BenchmarkRow]:
    _, seconds, paths = _over_seeds("maze --recipe planner", 5)
    agents = [read_run(path).policy for path in paths]
    yield BenchmarkRow(
        "Planner: slowest of 5 seeds", max(seconds), " s", format_spread(seconds, " s"), at_most=15
    )
    for kind, side, count, target in (("scattered", 16, 1000, 99.9), ("corridors", 31, 200, 99)):
        # Half of the corridors have short cuts, and half a single way between any two cells.
        densities = (0.5, 1) if kind == "corridors" else (0.5, 0.5)
        mazes = [
            generate_maze(kind, side, side, densities[n % 2], UNSEEN + n) for n in range(count)
        ]
        worst = min(map(MazeEvaluator([MazeSet.from_mazes(*mazes)]).compute_score, agents))
        name = f"  worst seed on {count:,} unseen {kind} {side}x{side}"
        yield BenchmarkRow(name, 100 * worst, "%", at_least=target)
    large = [generate_maze(kind, 64, 64, 1, UNSEEN) for kind in ("scattered", "corridors", "rooms")]
    times = [measure_seconds(partial(agent.route, each)) for agent in agents for each in large]
    yield BenchmarkRow(
        "  slowest route through 64x64", max(times), " s", format_spread(times, " s"), at_most=1
    )


def measure_q_learning() -> Iterator[BenchmarkRow]:
    runs = [_over_seeds(f"maze --recipe q-learning --maze {name}", 5) for name in GALLERY]
    solved, seconds = sum(run[0].count(1) for run in runs), [s for run in runs for s in run[1]]
    name, count = "Q-learning: shortest routes, 5 seeds a gallery maze", len(seconds)
    yield BenchmarkRow(name, solved, f" of {count}", at_least=count)
    yield BenchmarkRow("  slowest", max(seconds), " s", format_spread(seconds, " s"), at_most=1)


def measure_memory() -> Iterator[BenchmarkRow]:
    for game in ("maze", "tictactoe"):
        episodes = 10 * run_command(f"train {game}")["episodes"]
        default = measure_peak_megabytes(f"train {game}")
        long = measure_peak_megabytes(f"train {game} --until none --episodes {episodes}")
        detail = f"{long:.0f} MiB against {default:.0f}"
        yield BenchmarkRow(
            f"Memory for 10x the episodes: {game}", long / default, "x", detail, at_most=1.1
        )


ALL = (measure_tictactoe, measure_maze, measure_planner, measure_q_learning, measure_memory)
