"""How long Stable-Baselines3 and RLtools take to reach a return. Evaluation is not timed."""

import math
import os
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch

UNSEEN_SEED = 1_000_000
EPISODE_COUNT = 100


def measure_return(
    select_actions: Callable[[Any], Any], gym_id: str, episode_count: int = EPISODE_COUNT
) -> float:
    """Return the mean return over episodes of `gym_id` that no training or evaluation has seen."""
    env = gymnasium.make_vec(gym_id, episode_count, "sync")
    observations, _ = env.reset(seed=UNSEEN_SEED)
    is_running, total = np.ones(episode_count, bool), 0.0
    while is_running.any():
        observations, rewards, terminated, truncated, _ = env.step(select_actions(observations))
        total += float(rewards[is_running].sum())
        is_running &= ~(terminated | truncated)
    return total / episode_count


def has_reached(select_actions: Callable[[Any], Any], gym_id: str, target: float) -> bool:
    """Return whether the mean return reaches `target`. Five episodes reject a hopeless policy."""
    return (
        measure_return(select_actions, gym_id, 5) >= target - abs(target)
        and measure_return(select_actions, gym_id) >= target
    )


class StableBaselines(NamedTuple):
    algorithm: str
    gym_id: str
    environment_count: int
    step_count: int  # the budget, over which any schedule runs
    check_interval: int  # steps between evaluations
    settings: dict[str, Any]

    def measure_seconds(self, target: float, seed: int) -> float:
        """Return the seconds of training until `target`, or of the whole budget, as a bound."""
        import stable_baselines3
        from stable_baselines3.common.env_util import make_vec_env

        torch.set_num_threads(1)
        env = make_vec_env(self.gym_id, self.environment_count, seed)
        agent = getattr(stable_baselines3, self.algorithm)(
            "MlpPolicy", env, seed=seed, **self.settings
        )
        evaluation_seconds = 0.0

        def is_unsolved(_locals: object, _globals: object) -> bool:
            nonlocal evaluation_seconds
            if agent.num_timesteps % self.check_interval != agent.n_envs:  # just after an update
                return True
            started = perf_counter()
            is_solved = has_reached(
                lambda each: agent.predict(each, deterministic=True)[0], self.gym_id, target
            )
            evaluation_seconds += perf_counter() - started
            return not is_solved

        started = perf_counter()
        agent.learn(self.step_count, is_unsolved)
        return perf_counter() - started - evaluation_seconds


# The settings are RL Zoo's.
CARTPOLE_PPO = StableBaselines(
    "PPO",
    "CartPole-v1",
    environment_count=8,
    step_count=100_000,
    check_interval=1024,
    settings=dict(
        n_steps=32,
        batch_size=256,
        n_epochs=20,
        gamma=0.98,
        gae_lambda=0.8,
        learning_rate=lambda remaining: 0.001 * remaining,
        clip_range=lambda remaining: 0.2 * remaining,
    ),
)
PENDULUM_PPO = StableBaselines(
    "PPO",
    "Pendulum-v1",
    environment_count=4,
    step_count=100_000,
    check_interval=4096,
    settings=dict(n_steps=1024, learning_rate=0.001, gamma=0.9, use_sde=True, sde_sample_freq=4),
)
PENDULUM_SAC = StableBaselines(
    "SAC",
    "Pendulum-v1",
    environment_count=1,
    step_count=20_000,
    check_interval=250,
    settings=dict(learning_rate=0.001),
)
ACROBOT_DQN = StableBaselines(
    "DQN",
    "Acrobot-v1",
    environment_count=1,
    step_count=100_000,
    check_interval=2000,
    settings=dict(
        policy_kwargs=dict(net_arch=[256, 256]),
        learning_rate=0.00063,
        batch_size=128,
        buffer_size=50_000,
        learning_starts=0,
        gradient_steps=-1,
        target_update_interval=250,
        exploration_fraction=0.12,
        exploration_final_eps=0.1,
    ),
)
LUNAR_LANDER_PPO = StableBaselines(
    "PPO",
    "LunarLander-v3",
    environment_count=16,
    step_count=1_000_000,
    check_interval=32_768,
    settings=dict(n_steps=1024, n_epochs=4, gamma=0.999, gae_lambda=0.98, ent_coef=0.01),
)


def measure_rltools_seconds(target: float, seed: int) -> float:
    """Return the seconds in which RLtools' default SAC reaches `target` on `Pendulum-v1`."""
    os.environ["RL_TOOLS_DISABLE_MKL"] = "1"  # torch has loaded another copy; it uses OpenBLAS
    from rltools import SAC

    def create_env() -> gymnasium.Env:
        env = gymnasium.make("Pendulum-v1")
        env = gymnasium.wrappers.RescaleAction(env, np.float32(-1), np.float32(1))
        env.reset(seed=seed)
        return env

    def select_actions(observations: Any) -> Any:
        return 2 * np.array([state.action(each) for each in observations])

    state = SAC(create_env, enable_evaluation=False).State(seed)  # compiles it on first use
    seconds, is_finished = 0.0, False
    while not is_finished:
        started = perf_counter()
        is_finished = any(state.step() for _ in range(250))
        seconds += perf_counter() - started
        if has_reached(select_actions, "Pendulum-v1", target):
            return seconds
    return math.inf
