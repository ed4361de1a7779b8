"""REINFORCE with a network (Williams, 1992; Zai and Brown, chapter 4).

    G = R₁ + γ R₂ + γ² R₃ + …
    loss = −mean(log π(A|S) × (G − b(S)))

Actions that were followed by a high return become more likely. It waits for whole episodes, so its
gradient has no bias and much noise. The baseline b, a learned value, lessens the noise. That value
also stands for the rest of a truncated episode.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from engine.environments.interfaces import Task
from engine.settings import define_setting
from policies.components.actor_critic import (
    ActorCriticConfig,
    ActorCriticLearner,
    compute_policy_gradient_loss,
    standardize_advantages,
)
from policies.components.deferred_imports import torch
from policies.components.episode_tracker import VectorStep
from policies.components.neural_config import override_default
from policies.components.rollouts import Rollout
from policies.core.interfaces import Progress
from policies.core.model import Weights


@dataclass(frozen=True, kw_only=True)
class NeuralReinforceConfig(ActorCriticConfig):
    steps: int | None = override_default(ActorCriticConfig, "steps", 500_000)
    learning_rate: float = override_default(ActorCriticConfig, "learning_rate", 0.01)
    hidden_size: int = override_default(ActorCriticConfig, "hidden_size", 32)
    baseline: bool = define_setting(True, "Subtract a learned value of the state from a return.")


class NeuralReinforce(ActorCriticLearner):
    def __init__(
        self, config: NeuralReinforceConfig, task: Task, rng: Generator, weights: Weights | None
    ):
        super().__init__(config, task, rng, weights)
        self.config = config
        self._has_ended = np.zeros(self.environment_count, bool)

    def is_rollout_complete(self, steps: list[VectorStep]) -> bool:
        """Return whether every environment has ended an episode within `steps`."""
        self._has_ended = steps[-1].ended | (self._has_ended & (len(steps) > 1))
        return bool(self._has_ended.all())

    def learn_from_rollout(self, rollout: Rollout, progress: Progress) -> None:
        # A step's return is known only if its episode has ended at it or later.
        is_complete = np.logical_or.accumulate(rollout.ended[::-1])[::-1]
        rollout = rollout._replace(is_transition=rollout.is_transition & is_complete)
        samples = self.compute_samples(rollout, trace_decay=1.0)
        states, actions, returns, _ = map(torch.from_numpy, samples)
        if self.config.baseline:
            weights = torch.from_numpy(standardize_advantages(samples.advantages))
        else:
            weights = returns / returns.abs().max().clamp(min=1e-30)

        outputs = self.actor(states)
        log_probabilities = self.distribution.compute_log_probabilities(outputs, actions)
        value_loss = self.compute_value_loss(states, returns)
        loss = (
            compute_policy_gradient_loss(log_probabilities, weights)
            + value_loss
            - self.config.entropy_weight * self.distribution.compute_entropy(outputs)
        )
        self.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimizer.step()
        progress.add_update(value_loss.item())
        progress.metrics.append(self.finish_rollout(samples))
