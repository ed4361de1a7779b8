"""The programs that we are measured against. Each function returns one measurement."""

import math
from time import perf_counter

import numpy as np
import torch

from engine.mazes.modes import get_evaluation_mazes
from policies.envs import MazeEnv
from policies.mazes.evaluator import MazeEvaluator
from policies.mazes.policy import MazePolicy
from policies.models.network import Network, list_relu_layers

TIMEOUT_SECONDS = 400


def measure_open_spiel_game_rate(seed: int, games: int = 10_000) -> float:
    from open_spiel.python import rl_environment, rl_tools
    from open_spiel.python.algorithms.tabular_qlearner import QLearner

    np.random.seed(seed)
    game = rl_environment.Environment("tic_tac_toe")
    epsilon = rl_tools.ConstantSchedule(0.01)
    players = [QLearner(seat, 9, step_size=0.1, epsilon_schedule=epsilon) for seat in (0, 1)]
    started = perf_counter()
    for _ in range(games):
        time_step = game.reset()
        while not time_step.last():
            player = players[time_step.observations["current_player"]]
            time_step = game.step([player.step(time_step).action])
        for player in players:
            player.step(time_step)
    return games / (perf_counter() - started)


def time_stable_baselines_dqn(score: float, seed: int) -> float:
    """Training time alone, without evaluation; infinity if it passes `TIMEOUT_SECONDS`."""
    from stable_baselines3 import DQN
    from stable_baselines3.common.vec_env import DummyVecEnv

    torch.set_num_threads(1)
    agent = DQN(
        "MlpPolicy",
        DummyVecEnv([MazeEnv] * 64),
        learning_rate=0.002,
        buffer_size=100_000,
        batch_size=256,
        gamma=0.9,
        train_freq=1,
        target_update_interval=1600,
        exploration_initial_eps=0.5,
        exploration_final_eps=0.5,
        policy_kwargs={"net_arch": [150, 100]},
        seed=seed,
    )
    evaluator, seconds = MazeEvaluator(get_evaluation_mazes("random")), 0.0
    model = Network(list_relu_layers(64, 150, 100, 4), plane_shape=(4, 4, 4))
    while seconds < TIMEOUT_SECONDS:
        started = perf_counter()
        agent.learn(64 * 250, reset_num_timesteps=False)
        seconds += perf_counter() - started
        arrays = (each.detach().numpy() for each in agent.q_net.parameters())
        if (
            evaluator.compute_score(
                MazePolicy(model, dict(zip(model.get_weight_shapes(), arrays, strict=True)))
            )
            >= score
        ):
            return seconds
    return math.inf
