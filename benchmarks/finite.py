"""The finite tasks: their default recipes, and the cost of exact evaluation."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.measuring import BenchmarkRow, format_spread, measure_seconds, run_command
from engine.environments.maze import MazeTask
from engine.mazes.generators import generate_maze
from policies.core.policy import Policy
from policies.evaluation.model import ModelEvaluator
from policies.models.q_table import QTable


def measure_finite_tasks() -> Iterator[BenchmarkRow]:
    for name in ("gridworld", "small-gridworld", "windy-gridworld", "cliff-walking", "blackjack"):
        runs = [run_command(f"train {name} --seed {seed}") for seed in range(5)]
        worst, seconds = min(run["score"] for run in runs), [run["seconds"] for run in runs]
        target = 99.9 if name == "blackjack" else 100
        yield BenchmarkRow(f"`{name}`: worst score of 5 seeds", 100 * worst, "%", at_least=target)
        yield BenchmarkRow(
            "  slowest seed", max(seconds), " s", format_spread(seconds, " s"), at_most=2
        )


def measure_exact_evaluation() -> Iterator[BenchmarkRow]:
    """Arbitrary policies are the slowest to evaluate, since they last until the step limit."""
    maze = generate_maze("scattered", 128, 128, 0.5, 1)
    tables = np.random.default_rng(0).random((5, 128 * 128, 4))
    policies = [Policy(QTable(128, 128), {"q": table}) for table in tables]
    for slip, target in ((0.0, 0.02), (0.2, 1.0)):
        evaluator = ModelEvaluator(MazeTask(maze=maze, slip=slip))
        evaluator.evaluate_policy(policies[0])  # the optimum is computed once
        times = [measure_seconds(partial(evaluator.evaluate_policy, each)) for each in policies]
        name = f"Exact evaluation on 128x128, slip {slip:g}: slowest of 5 policies"
        yield BenchmarkRow(name, max(times), " s", format_spread(times, " s"), at_most=target)


ALL = (measure_finite_tasks, measure_exact_evaluation)
