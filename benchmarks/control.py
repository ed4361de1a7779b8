"""CartPole against Stable-Baselines3, and Gymnasium's finite environments."""

import math
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import Any

from benchmarks.deep import measure_saved_return
from benchmarks.deep_peers import CARTPOLE_PPO
from benchmarks.measuring import BenchmarkRow, format_spread, measure_alternately, run_training

THRESHOLD = 475


def _compare_with_ppo(
    name: str, runs: list[Any], ppo_seconds: list[float], target_ratio: float
) -> Iterator[BenchmarkRow]:
    solved_count = sum(run["mean_return"] >= THRESHOLD for run in runs)
    yield BenchmarkRow(
        f"{name}: seeds that reach 475", solved_count, f" of {len(runs)}", at_least=len(runs)
    )
    means = [measure_saved_return(run["policy"], "CartPole-v1") for run in runs]
    yield BenchmarkRow(
        "  worst on unseen episodes", min(means), "", format_spread(means, ""), at_least=THRESHOLD
    )
    seconds = [run["seconds"] for run in runs]
    detail = f"ours {format_spread(seconds, ' s')}, theirs {format_spread(ppo_seconds, ' s')}"
    ratio = median(ppo_seconds) / median(seconds)
    yield BenchmarkRow(
        "  time, against Stable-Baselines3's PPO", ratio, "x", detail, at_least=target_ratio
    )


def measure_cartpole() -> Iterator[BenchmarkRow]:
    default_runs, asymmetric_runs, ppo_seconds = measure_alternately(
        partial(run_training, "cartpole"),
        partial(run_training, "cartpole --no-symmetry"),
        partial(CARTPOLE_PPO.measure_seconds, THRESHOLD),
        rounds=10,
    )
    yield from _compare_with_ppo("CartPole", default_runs, ppo_seconds, 5)
    yield from _compare_with_ppo("Without symmetry", asymmetric_runs, ppo_seconds, -math.inf)


def measure_gym_finite() -> Iterator[BenchmarkRow]:
    for gym_id, target in (("FrozenLake-v1", 0.72), ("Taxi-v4", 7.9), ("CliffWalking-v1", -13)):
        runs = [run_training(f"gym:{gym_id}", seed) for seed in range(30)]
        means, seconds = ([run[key] for run in runs] for key in ("mean_return", "seconds"))
        yield BenchmarkRow(
            f"{gym_id}: worst of 30 seeds",
            min(means),
            "",
            format_spread(means, ""),
            at_least=target,
        )
        yield BenchmarkRow("  slowest", max(seconds), " s", format_spread(seconds, " s"), at_most=2)


ALL = (measure_cartpole, measure_gym_finite)
