"""Soft actor-critic (Haarnoja and others, 2018), for continuous actions.

    target = R + γ [min Q_target(S', A') − α log π(A'|S')],   with A' drawn from π
    critic loss = mean((Q(S, A) − target)²),   for each of two critics
    actor loss = mean(α log π(A|S) − min Q(S, A)),   with A drawn from π

It maximizes reward plus α times entropy, and adapts α to hold the entropy at a target. Since it
learns from a replay buffer, it needs far fewer steps than PPO, but each costs more.
"""

from __future__ import annotations

import math
from copy import deepcopy
from dataclasses import dataclass
from typing import cast

from numpy.random import Generator

from engine.environments.interfaces import Actions, Box, Task
from engine.settings import define_setting
from policies.components.deferred_imports import networks, nn, torch
from policies.components.neural_config import (
    NeuralConfig,
    define_batch,
    define_reward_scale,
    override_default,
)
from policies.components.neural_learner import NeuralLearner
from policies.components.replay_buffer import Batch, ReplayBuffer
from policies.core.interfaces import Progress
from policies.core.model import Weights
from policies.core.update_trace import Equation, UpdateTrace

MIN_LOG_DEVIATION, MAX_LOG_DEVIATION = -5.0, 2.0


@dataclass(frozen=True, kw_only=True)
class SACConfig(NeuralConfig):
    steps: int | None = override_default(NeuralConfig, "steps", 40_000)
    parallel: int = override_default(NeuralConfig, "parallel", 4)
    anneal: bool = override_default(NeuralConfig, "anneal", False)
    batch: int = define_batch(128)
    memory: int = define_setting(
        100_000, "The replay buffer's capacity in transitions.", 65_536, 1_000_000
    )
    target_rate: float = define_setting(
        0.02, "How far each update moves the target critics to the critics.", 0.0001, 1.0
    )
    temperature: float = define_setting(
        0.2, "The first weight α of entropy against reward. It then adapts.", 1e-6, 1000.0
    )
    reward_scale: float = define_reward_scale(0.1)


def squash_samples(outputs: torch.Tensor, noise: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return actions within ±1 and their log probabilities, for standard normal `noise`.

    `outputs` holds a Gaussian's means, then its log deviations. The action is the tanh of a sample,
    which divides the density by the slope of tanh.
    """
    means, log_deviations = outputs.chunk(2, dim=1)
    log_deviations = log_deviations.clamp(MIN_LOG_DEVIATION, MAX_LOG_DEVIATION)
    actions = (means + log_deviations.exp() * noise).tanh()
    log_densities = -0.5 * (noise.square() + math.log(math.tau)) - log_deviations
    return actions, (log_densities - (1 + 1e-6 - actions.square()).log()).sum(1)


def compute_soft_targets(
    rewards: torch.Tensor, soft_values: torch.Tensor, terminated: torch.Tensor, discount: float
) -> torch.Tensor:
    """Return the critics' targets, given the next states' `soft_values`, Q − α log π."""
    return rewards + discount * soft_values * ~terminated


class SAC(NeuralLearner):
    steps_per_call = 2

    def __init__(self, config: SACConfig, task: Task, rng: Generator, weights: Weights | None):
        super().__init__(config, task, rng, config.parallel)
        self.config, self.decay_rate_linearly = config, config.anneal
        self.bounds = bounds = cast(Box, task.action_space)
        self.input_layer, state_size = networks.create_input_layer(task.observation_space)
        action_size, hidden_size = len(bounds.low), config.hidden_size
        self.actor = networks.create_mlp(state_size, hidden_size, 2 * action_size, nn.ReLU)
        self.critics = nn.ModuleList(
            networks.create_mlp(state_size + action_size, hidden_size, 1, nn.ReLU) for _ in range(2)
        )
        self.log_temperature = torch.tensor([math.log(config.temperature)], requires_grad=True)
        self.target_entropy = -action_size
        self.parameters = networks.view_network(
            nn.Sequential(self.input_layer, self.actor),
            "tanh-actions",
            bounds,
            q1=cast(nn.Sequential, self.critics[0]),
            q2=cast(nn.Sequential, self.critics[1]),
            log_temperature=self.log_temperature,
        )
        self.parameters.load_weights(weights)
        self.target_critics = deepcopy(self.critics).requires_grad_(False)
        self.critic_weights = list(self.critics.parameters())
        self.target_weights = list(self.target_critics.parameters())
        self.actor_weights = [*self.actor.parameters(), self.log_temperature]
        self.critic_optimizer = self.create_optimizer(self.critic_weights)
        self.actor_optimizer = self.create_optimizer(self.actor_weights)
        self.buffer = ReplayBuffer(config.memory, rng)

    def take_step(self, progress: Progress) -> None:
        low, high = self.bounds
        outputs = torch.from_numpy(self.predict_outputs(self.episodes.observations))
        actions = self.sample_actions(outputs)[0].numpy()
        batch = self.step_environments(self.scale_actions(actions))
        # The critics take actions within ±1.
        self.buffer.add_batch(batch._replace(actions=2 * (batch.actions - low) / (high - low) - 1))
        if len(self.buffer) >= self.config.batch:
            self.update_networks(self.buffer.sample_batch(self.config.batch), progress)

    def scale_actions(self, actions: Actions) -> Actions:
        """Return `actions`, which are within ±1, within the environment's bounds."""
        low, high = self.bounds
        scaled: Actions = low + (high - low) * (actions + 1) / 2
        return scaled.clip(low, high)

    def sample_actions(self, outputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return squash_samples(outputs, torch.randn(len(outputs), outputs.shape[1] // 2))

    def compute_q(
        self, critics: nn.ModuleList, inputs: torch.Tensor, actions: torch.Tensor
    ) -> torch.Tensor:
        """Return the value of `actions` by each of `critics`, with a column for each."""
        pairs = torch.cat([inputs, actions], dim=1)
        return torch.cat([critic(pairs) for critic in critics], dim=1) / self.config.reward_scale

    def update_networks(self, batch: Batch, progress: Progress) -> None:
        states, actions, rewards, next_states = (torch.from_numpy(it).float() for it in batch[:4])
        inputs, next_inputs = self.input_layer(states), self.input_layer(next_states)
        temperature = math.exp(self.log_temperature.item())

        with torch.no_grad():
            next_actions, log_probabilities = self.sample_actions(self.actor(next_inputs))
            # The lesser of two estimates counters the overestimation that the actor would exploit.
            next_q = self.compute_q(self.target_critics, next_inputs, next_actions).amin(1)
            soft_values = next_q - temperature * log_probabilities
            terminated = torch.from_numpy(batch.terminated)
            targets = compute_soft_targets(rewards, soft_values, terminated, self.config.discount)
        critic_loss = (
            (self.compute_q(self.critics, inputs, actions) - targets[:, None]).square().mean()
        )
        self.critic_optimizer.zero_grad()
        critic_loss.backward()  # type: ignore[no-untyped-call]
        self.critic_optimizer.step()

        new_actions, log_probabilities = self.sample_actions(self.actor(inputs))
        q = self.compute_q(self.critics, inputs, new_actions).amin(1)
        actor_loss = (temperature * log_probabilities - q).mean()
        entropy = -log_probabilities.detach().mean().item()
        temperature_loss = self.log_temperature[0] * (entropy - self.target_entropy)
        self.actor_optimizer.zero_grad()
        (actor_loss + temperature_loss).backward(inputs=self.actor_weights)  # type: ignore[no-untyped-call]
        self.actor_optimizer.step()

        for target, weights in zip(self.target_weights, self.critic_weights, strict=True):
            target.lerp_(weights.detach(), self.config.target_rate)
        progress.add_update(critic_loss.item())
        progress.metrics.append({"entropy": entropy, "temperature": temperature})
        self.last_update = batch, soft_values * ~terminated, targets

    def explain_update(self) -> UpdateTrace:
        batch, soft_values, targets = self.last_update
        terms = {
            "R": float(batch.rewards[0]),
            "γ": self.config.discount,
            "soft value": float(soft_values[0]),
            "target": float(targets[0]),
        }
        trace = UpdateTrace(
            terms,
            (
                Equation("soft value", "min Q(S', A') − α log π(A'|S')"),
                Equation("target", "{R} + {γ} × {soft value}"),
            ),
            f"One of {len(targets)} transitions in this batch.",
        )
        return self.trace_step(batch.states[0], self.scale_actions(batch.actions[0]), trace)
