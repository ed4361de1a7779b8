"""Advantage actor-critic (Mnih and others, 2016; Zai and Brown, chapter 5).

    G = R₁ + γ R₂ + … + γⁿ V(Sₙ)
    loss = −mean(log π(A|S) × (G − V(S))) + ½ mean((G − V(S))²)

The critic V ends a return after n steps, so the policy can learn long before an episode ends.
"""

from __future__ import annotations

from dataclasses import dataclass

from numpy.random import Generator

from engine.environments.interfaces import Task
from policies.components.actor_critic import (
    VALUE_WEIGHT,
    ActorCriticConfig,
    ActorCriticLearner,
    compute_policy_gradient_loss,
    standardize_advantages,
)
from policies.components.deferred_imports import torch
from policies.components.neural_config import define_rollout_length, override_default
from policies.components.rollouts import Rollout
from policies.core.interfaces import Progress
from policies.core.model import Weights


@dataclass(frozen=True, kw_only=True)
class A2CConfig(ActorCriticConfig):
    parallel: int = override_default(ActorCriticConfig, "parallel", 32)
    entropy_weight: float = override_default(ActorCriticConfig, "entropy_weight", 0.01)
    rollout_length: int = define_rollout_length(16)


class A2C(ActorCriticLearner):
    def __init__(self, config: A2CConfig, task: Task, rng: Generator, weights: Weights | None):
        super().__init__(config, task, rng, weights)
        self.config, self.rollout_length = config, config.rollout_length

    def learn_from_rollout(self, rollout: Rollout, progress: Progress) -> None:
        samples = self.compute_samples(rollout, trace_decay=1.0)  # n-step returns
        states, actions, returns, _ = map(torch.from_numpy, samples)
        advantages = torch.from_numpy(standardize_advantages(samples.advantages))

        outputs = self.actor(states)
        log_probabilities = self.distribution.compute_log_probabilities(outputs, actions)
        value_loss = self.compute_value_loss(states, returns)
        loss = (
            compute_policy_gradient_loss(log_probabilities, advantages)
            + VALUE_WEIGHT * value_loss
            - self.config.entropy_weight * self.distribution.compute_entropy(outputs)
        )
        self.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimizer.step()
        progress.add_update(value_loss.item())
        progress.metrics.append(self.finish_rollout(samples))
