"""The default recipe of `gym:ID`, on environments that it was not tuned on.

It was tuned on Gymnasium's Acrobot, Pendulum, both Mountain Cars and both Lunar Landers.
"""

import os
from collections.abc import Iterator

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformObservation, TransformReward

from benchmarks.deep import report_runs
from benchmarks.measuring import BenchmarkRow

SEED_COUNT = int(os.environ.get("UNSEEN_SEEDS", 3))


def create_badly_scaled(id: str, reward_factor: float) -> gymnasium.Env:
    """Create `id` with its observations scaled by 0.001 to 1,000, and shifted by 30 times that."""
    env = gymnasium.make(id, disable_env_checker=True)
    scales = np.logspace(-3, 3, env.observation_space.shape[0])
    space = gymnasium.spaces.Box(-np.inf, np.inf, scales.shape, np.float64)
    env = TransformObservation(env, lambda observation: (observation + 30) * scales, space)
    return TransformReward(env, lambda reward: reward * reward_factor)


def register_badly_scaled(id: str, reward_factor: float) -> str:
    spec = gymnasium.spec(id)
    gymnasium.register(
        f"BadlyScaled{id}",
        lambda: create_badly_scaled(id, reward_factor),
        reward_threshold=spec.reward_threshold * reward_factor,
        max_episode_steps=spec.max_episode_steps,
    )
    return f"BadlyScaled{id}"


IDS = (
    "CartPole-v1",
    "InvertedPendulum-v5",
    "InvertedDoublePendulum-v5",
    "Reacher-v5",
    register_badly_scaled("CartPole-v1", 1e4),
    register_badly_scaled("InvertedPendulum-v5", 1e-4),
)


def measure_unseen_environments() -> Iterator[BenchmarkRow]:
    for id in IDS:
        line = f"gym:{__name__}:{id}" if id.startswith("BadlyScaled") else f"gym:{id}"
        target = gymnasium.spec(id).reward_threshold
        yield from report_runs(line, id, target, max_seconds=60, seed_count=SEED_COUNT)


ALL = (measure_unseen_environments,)
