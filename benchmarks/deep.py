"""The deep algorithms' default recipes, judged on Gymnasium's own environments."""

import os
from collections.abc import Iterator
from statistics import median
from time import perf_counter
from typing import Any

import gymnasium

from benchmarks.control import UNSEEN_SEED, measure_ppo_seconds
from benchmarks.measuring import BenchmarkRow, format_spread, measure_alternately, run_training
from policies import load

FIRST_SEED = 100  # tuning used seeds below this
SEED_COUNT = int(os.environ.get("DEEP_SEEDS", 10))
EPISODE_COUNT = 100


def measure_return(policy_path: str, gym_id: str) -> float:
    """Return the mean return of a saved policy over episodes of `gym_id` that no run has seen."""
    policy, env, total = load(policy_path), gymnasium.make(gym_id), 0.0
    for index in range(EPISODE_COUNT):
        observation, ending = env.reset(seed=UNSEEN_SEED + index)[0], ()
        while not any(ending):
            observation, reward, *ending, _ = env.step(policy.select_action(observation))
            total += float(reward)
    return total / EPISODE_COUNT


def time_training(line: str, index: int) -> dict[str, Any]:
    started = perf_counter()
    run = run_training(line, FIRST_SEED + index)
    return run | {"command_seconds": perf_counter() - started}


def report_runs(line: str, gym_id: str, target: float, runs: Any = None) -> Iterator[BenchmarkRow]:
    runs = runs or [time_training(line, index) for index in range(SEED_COUNT)]
    returns = [measure_return(run["policy"], gym_id) for run in runs]
    count = sum(each >= target for each in returns)
    name, detail = f"{line}: seeds at {target:g}", format_spread(returns, "")
    yield BenchmarkRow(name, count, f" of {len(runs)}", detail, at_least=len(runs))
    for key in ("seconds", "command_seconds"):
        times = [run[key] for run in runs]
        yield BenchmarkRow(f"  {key}", median(times), " s", format_spread(times, " s"))


def measure_cartpole_ppo() -> Iterator[BenchmarkRow]:
    line = "cartpole --recipe ppo"
    runs, peer_seconds = measure_alternately(
        lambda index: time_training(line, index), measure_ppo_seconds, rounds=SEED_COUNT
    )
    yield from report_runs(line, "CartPole-v1", 475, runs)
    ratio = median(peer_seconds) / median(run["seconds"] for run in runs)
    detail = f"theirs {format_spread(peer_seconds, ' s')}"
    yield BenchmarkRow("  against Stable-Baselines3's PPO", ratio, "x", detail, at_least=10)


def measure_pendulum() -> Iterator[BenchmarkRow]:
    yield from report_runs("pendulum", "Pendulum-v1", -175)


def measure_pendulum_sac() -> Iterator[BenchmarkRow]:
    yield from report_runs("pendulum --recipe sac", "Pendulum-v1", -175)


def measure_acrobot() -> Iterator[BenchmarkRow]:
    yield from report_runs("acrobot", "Acrobot-v1", -85)


def measure_lunar_lander() -> Iterator[BenchmarkRow]:
    yield from report_runs("lunar-lander", "LunarLander-v3", 250)


def measure_continuous_car() -> Iterator[BenchmarkRow]:
    yield from report_runs("gym:MountainCarContinuous-v0", "MountainCarContinuous-v0", 90)


def measure_taxi_dqn() -> Iterator[BenchmarkRow]:
    yield from report_runs("gym:Taxi-v4 --recipe dqn", "Taxi-v4", 7)


ALL = (
    measure_cartpole_ppo,
    measure_pendulum,
    measure_pendulum_sac,
    measure_acrobot,
    measure_lunar_lander,
    measure_continuous_car,
    measure_taxi_dqn,
)
