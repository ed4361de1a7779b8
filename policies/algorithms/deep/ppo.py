"""Proximal policy optimization (Schulman and others, 2017), for discrete and continuous actions.

    ratio = π(A|S) / π_old(A|S)
    objective = mean(min(ratio × advantage, clip(ratio, 1 − ε, 1 + ε) × advantage))

A policy gradient is valid only near the policy that collected the steps. The clip removes the gain
from moving further than that, so one rollout can serve many gradient steps.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from engine.environments.interfaces import Task
from engine.settings import define_setting
from policies.components.actor_critic import (
    VALUE_WEIGHT,
    ActorCriticConfig,
    ActorCriticLearner,
    standardize_advantages,
)
from policies.components.deferred_imports import torch
from policies.components.neural_config import (
    define_batch,
    define_epochs,
    define_rollout_length,
    define_trace_decay,
)
from policies.components.rollouts import Rollout, iterate_minibatches
from policies.core.interfaces import Progress
from policies.core.model import Weights
from policies.core.update_trace import Equation, UpdateTrace


@dataclass(frozen=True, kw_only=True)
class PPOConfig(ActorCriticConfig):
    clip: float = define_setting(
        0.2, "How far a ratio may move from 1 and still gain.", 0.001, 100.0, symbol="ε"
    )
    trace_decay: float = define_trace_decay(0.95)
    rollout_length: int = define_rollout_length(64)
    epochs: int = define_epochs(4)
    batch: int = define_batch(256)


def compute_clipped_loss(
    ratios: torch.Tensor, advantages: torch.Tensor, clip: float
) -> torch.Tensor:
    """Return minus the mean of the lesser of each ratio's clipped and unclipped gain."""
    clipped_ratios = ratios.clamp(1 - clip, 1 + clip)
    return -torch.minimum(ratios * advantages, clipped_ratios * advantages).mean()


class PPO(ActorCriticLearner):
    def __init__(self, config: PPOConfig, task: Task, rng: Generator, weights: Weights | None):
        super().__init__(config, task, rng, weights)
        self.config, self.rollout_length = config, config.rollout_length

    def learn_from_rollout(self, rollout: Rollout, progress: Progress) -> None:
        config, distribution = self.config, self.distribution
        samples = self.compute_samples(rollout, config.trace_decay)
        advantages = standardize_advantages(samples.advantages)
        old_log_probabilities = self.predict_log_probabilities(samples)
        columns = (
            samples.states,
            samples.actions,
            samples.returns,
            advantages,
            old_log_probabilities,
        )

        for batch in iterate_minibatches(columns, config.batch, config.epochs, self.rng):
            states, actions, returns, batch_advantages, old = batch
            outputs = self.actor(states)
            ratios = (distribution.compute_log_probabilities(outputs, actions) - old).exp()
            value_loss = self.compute_value_loss(states, returns)
            loss = compute_clipped_loss(ratios, batch_advantages, config.clip)
            loss = loss + VALUE_WEIGHT * value_loss
            if config.entropy_weight:
                loss = loss - config.entropy_weight * distribution.compute_entropy(outputs)
            self.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            self.optimizer.step()
            progress.add_update(value_loss.item())

        log_ratios = self.predict_log_probabilities(samples) - old_log_probabilities
        self.last_ratios, self.last_advantages = np.exp(log_ratios), advantages
        metrics = {
            "approximate_kl": float(np.mean(self.last_ratios - 1 - log_ratios)),
            "clip_fraction": float(np.mean(abs(self.last_ratios - 1) > config.clip)),
        }
        progress.metrics.append(self.finish_rollout(samples) | metrics)

    def explain_update(self) -> UpdateTrace:
        """Explain the last rollout's sample whose ratio is at the 95th centile of movement."""
        index = int(np.argsort(abs(self.last_ratios - 1))[len(self.last_ratios) * 95 // 100])
        ratio, advantage = float(self.last_ratios[index]), float(self.last_advantages[index])
        clip = self.config.clip
        clipped = min(max(ratio, 1 - clip), 1 + clip)
        objective = min(ratio * advantage, clipped * advantage)
        return (
            self.explain_sample(index)
            .with_equation(Equation("Â", "the advantage, standardized"), {"Â": advantage})
            .with_equation(Equation("ratio", "π(A|S) / π_old(A|S)"), {"ratio": ratio})
            .with_equation(
                Equation("clipped", "min(max({ratio}, 1 − {ε}), 1 + {ε})"),
                {"ε": clip, "clipped": clipped},
            )
            .with_equation(
                Equation("objective", "min({ratio} × {Â}, {clipped} × {Â})"),
                {"objective": objective},
            )
        )
