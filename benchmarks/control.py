"""CartPole against Stable-Baselines3, and Gymnasium's finite environments."""

import math
from collections.abc import Iterator
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any

import gymnasium
import numpy as np
import torch

from benchmarks.measuring import BenchmarkRow, format_spread, measure_alternately, run_training
from policies import load

THRESHOLD = 475
UNSEEN_SEED = 1_000_000
PPO_STEPS = 100_000
PPO_CHECK_INTERVAL = 1024  # steps, which is four of its updates


def measure_cartpole_return(select_actions) -> float:
    """The mean over 100 episodes of `CartPole-v1` that no training or evaluation has seen."""
    env = gymnasium.make_vec("CartPole-v1", 100, "vector_entry_point")
    observations, _ = env.reset(seed=UNSEEN_SEED)
    is_running, total = np.ones(100, bool), 0.0
    while is_running.any():
        observations, rewards, terminated, truncated, _ = env.step(select_actions(observations))
        total += float(rewards[is_running].sum())
        is_running &= ~(terminated | truncated)
    return total / 100


def measure_ppo_seconds(seed: int) -> float:
    """PPO with RL Zoo's settings, until `THRESHOLD`. The clock stops while it is evaluated."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    torch.set_num_threads(1)
    agent = PPO(
        "MlpPolicy",
        make_vec_env("CartPole-v1", 8, seed),
        n_steps=32,
        batch_size=256,
        n_epochs=20,
        gamma=0.98,
        gae_lambda=0.8,
        learning_rate=lambda remaining: 0.001 * remaining,
        clip_range=lambda remaining: 0.2 * remaining,
        seed=seed,
    )
    evaluation_seconds = 0.0

    def is_unsolved(_locals: object, _globals: object) -> bool:
        nonlocal evaluation_seconds
        if agent.num_timesteps % PPO_CHECK_INTERVAL != agent.n_envs:  # just after an update
            return True
        started = perf_counter()
        mean = measure_cartpole_return(lambda each: agent.predict(each, deterministic=True)[0])
        evaluation_seconds += perf_counter() - started
        return mean < THRESHOLD

    started = perf_counter()
    agent.learn(PPO_STEPS, is_unsolved)
    return perf_counter() - started - evaluation_seconds


def _compare_with_ppo(
    name: str, runs: list[Any], ppo_seconds: list[float], target_ratio: float
) -> Iterator[BenchmarkRow]:
    solved_count = sum(run["mean_return"] >= THRESHOLD for run in runs)
    yield BenchmarkRow(
        f"{name}: seeds that reach 475", solved_count, f" of {len(runs)}", at_least=len(runs)
    )
    means = [
        measure_cartpole_return(
            np.vectorize(load(run["policy"]).select_action, signature="(n)->()")
        )
        for run in runs
    ]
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
        measure_ppo_seconds,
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
