"""Mountain Car's result, and the cost of eligibility traces."""

from collections.abc import Iterator
from functools import partial
from statistics import median
from time import process_time
from typing import Any

import gymnasium

from benchmarks.measuring import BenchmarkRow, format_spread, measure_alternately, run_training
from engine import Maze
from policies import load
from policies.training.job import Job

NANOSECONDS = 1e9


def _evaluate_on_gymnasium(path: str, episode_count: int = 100) -> float:
    policy, environment, total = load(path), gymnasium.make("MountainCar-v0"), 0.0
    for seed in range(episode_count):
        observation, has_ended = environment.reset(seed=seed)[0], False
        while not has_ended:
            action = policy.select_action(observation)
            observation, reward, terminated, truncated, _ = environment.step(action)
            total, has_ended = total + float(reward), terminated or truncated
    return total / episode_count


def measure_mountain_car() -> Iterator[BenchmarkRow]:
    runs = [run_training("mountain-car", seed) for seed in range(20)]
    returns = [_evaluate_on_gymnasium(run["policy"]) for run in runs]
    seconds = [run["seconds"] for run in runs]
    name = "Mountain Car: worst of 20 seeds on Gymnasium"
    yield BenchmarkRow(name, min(returns), "", format_spread(returns, ""), at_least=-105)
    yield BenchmarkRow(
        "  slowest seed", max(seconds), " s", format_spread(seconds, " s"), at_most=3
    )


def measure_trace_steps() -> Iterator[BenchmarkRow]:
    def time_step(side: int, seed: int) -> float:
        maze = Maze.parse("P" + "\n".join(["." * side] * side)[1:-1] + "+")
        job = Job.from_names("maze", "sarsa-lambda", maze, seed=seed, discount=0.9, epsilon=1)
        learner: Any = job.create_learner()
        learner.compile_loop()
        started = process_time()
        step_count = learner.advance(500_000, 10_000).step_count
        return float(NANOSECONDS * (process_time() - started) / step_count)

    small, large = measure_alternately(partial(time_step, 32), partial(time_step, 128), rounds=5)
    name = "SARSA(λ) step, 128x128 maze against 32x32"
    yield BenchmarkRow(
        name, median(large) / median(small), "x", format_spread(large, " ns"), at_most=1.5
    )


ALL = (measure_mountain_car, measure_trace_steps)
