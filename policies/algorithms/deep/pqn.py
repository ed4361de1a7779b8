"""Parallelized Q-network (Gallici and others, 2024).

    G = R + γ [(1 − λ) max Q(S', ·) + λ G']
    loss = mean((Q(S, A) − G)²)

It is deep Q-learning without a replay buffer or a target network. Many parallel episodes vary the
batch in place of the first, and layer normalization steadies the values in place of the second.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from engine.environments.interfaces import Actions, Observations, Task
from engine.settings import define_setting
from policies.components.deferred_imports import networks, nn, torch
from policies.components.exploration import select_greedy_batch
from policies.components.hyperparameters import define_epsilon
from policies.components.neural_config import (
    NeuralConfig,
    define_batch,
    define_epochs,
    define_reward_scale,
    define_rollout_length,
    define_trace_decay,
    override_default,
)
from policies.components.rollouts import (
    Rollout,
    RolloutLearner,
    compute_lambda_returns,
    flatten_steps,
    iterate_minibatches,
)
from policies.core.interfaces import Progress
from policies.core.model import Weights
from policies.core.update_trace import Equation, UpdateTrace

EXPLORATION_FRACTION = 0.2  # of the run, over which epsilon falls by 1


@dataclass(frozen=True, kw_only=True)
class PQNConfig(NeuralConfig):
    steps: int | None = override_default(NeuralConfig, "steps", 400_000)
    parallel: int = override_default(NeuralConfig, "parallel", 32)
    epsilon: float = define_epsilon(1.0)
    final_epsilon: float = define_setting(
        0.05, "Epsilon falls to this during the first fifth of the run.", 0.0, 1.0
    )
    trace_decay: float = define_trace_decay(0.65)
    rollout_length: int = define_rollout_length(32)
    epochs: int = define_epochs(2)
    batch: int = define_batch(256)
    reward_scale: float = define_reward_scale(0.1)


def create_q_network(config: PQNConfig, task: Task) -> nn.Sequential:
    """Return a network from an observation of `task` to the value of each action."""
    input_layer, input_size = networks.create_input_layer(task.observation_space)
    hidden_size = config.hidden_size
    networks.check_weight_count(input_size, hidden_size, hidden_size, task.action_count)
    return nn.Sequential(
        input_layer,
        nn.Linear(input_size, hidden_size),
        nn.LayerNorm(hidden_size),
        nn.ReLU(),
        nn.Linear(hidden_size, hidden_size),
        nn.LayerNorm(hidden_size),
        nn.ReLU(),
        nn.Linear(hidden_size, task.action_count),
        networks.Multiply(1 / config.reward_scale),
    )


def compute_q_loss(q: torch.Tensor, actions: torch.Tensor, returns: torch.Tensor) -> torch.Tensor:
    """Return the mean squared error between `returns` and the values in `q` of `actions`."""
    return nn.functional.mse_loss(q.gather(1, actions[:, None])[:, 0], returns)


class PQN(RolloutLearner):
    def __init__(self, config: PQNConfig, task: Task, rng: Generator, weights: Weights | None):
        super().__init__(config, task, rng, config.parallel)
        self.config, self.rollout_length = config, config.rollout_length
        self.decay_rate_linearly = config.anneal
        self.network = create_q_network(config, task)
        networks.initialize_weights(self.network, rng)
        self.parameters = networks.view_network(self.network)
        self.parameters.load_weights(weights)
        self.optimizer = self.create_optimizer(self.network.parameters(), beta2=0.99)

    def select_actions(self, states: Observations) -> Actions:
        explores = self.rng.random(len(states)) < self.hyperparameters["epsilon"]
        random_actions = self.task.action_space.sample_batch(len(states), self.rng)
        greedy_actions = select_greedy_batch(self.predict_outputs(states), self.rng)
        return np.where(explores, random_actions, greedy_actions)

    def learn_from_rollout(self, rollout: Rollout, progress: Progress) -> None:
        config = self.config
        next_values = self.predict_outputs(flatten_steps(rollout.next_states)).max(axis=1)
        returns = compute_lambda_returns(
            rollout.rewards,
            next_values.reshape(rollout.rewards.shape),
            rollout.terminated,
            rollout.ended,
            config.discount,
            config.trace_decay,
        ).astype(np.float32)
        fields = rollout.states.astype(np.float32), rollout.actions, returns
        columns = [field[rollout.is_transition] for field in fields]

        for states, actions, targets in iterate_minibatches(
            columns, config.batch, config.epochs, self.rng
        ):
            q = self.network(states)
            loss = compute_q_loss(q, actions, targets)
            self.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            self.optimizer.step()
            progress.add_update(loss.item())
        self.last_sample = states[0], actions[0], targets[0], q.detach()[0, actions[0]]

    def decay_hyperparameters(self, fraction: float) -> None:
        super().decay_hyperparameters(fraction)
        epsilon, floor = self.hyperparameters["epsilon"], self.config.final_epsilon
        if epsilon > floor:
            self.hyperparameters["epsilon"] = max(floor, epsilon - fraction / EXPLORATION_FRACTION)

    def explain_update(self) -> UpdateTrace:
        state, action, target, value = (each.numpy()[()] for each in self.last_sample)
        terms = {"G": float(target), "Q(S, A)": float(value), "error": float(target - value)}
        equation = Equation("error", "{G} − {Q(S, A)}")
        note = "One step of the last batch. G is its λ-return."
        return self.trace_step(state, action, UpdateTrace(terms, (equation,), note))
