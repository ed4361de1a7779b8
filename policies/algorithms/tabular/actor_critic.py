"""One-step actor-critic (Sutton and Barto, section 13.5).

At step t of an episode:

    δ ← R + γ V(S') − V(S)
    V(S) ← V(S) + αʷ δ
    θ ← θ + α γᵗ δ ∇ ln π(A | S)

The critic V replaces the rest of REINFORCE's return by an estimate. So the actor π learns at every
step and with less variance, but is only as right as the critic.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import Observation, Task
from engine.protocols import implements
from policies.components.hyperparameters import define_discount, define_policy_step_size
from policies.components.softmax_policy import (
    SoftmaxPolicy,
    SoftmaxPolicyConfig,
    define_value_step_size,
    trace_policy_step,
)
from policies.components.td_trace import trace_target
from policies.core.interfaces import ExplainingAgent, Transition, Update, define_episodes
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace

LAST, NEXT = range(2)


@dataclass(frozen=True, kw_only=True)
class ActorCriticConfig(SoftmaxPolicyConfig):
    episodes: int = define_episodes(5000)
    step_size: float = define_policy_step_size(0.1)
    value_step_size: float = define_value_step_size(0.2)
    discount: float = define_discount()


@implements(ExplainingAgent)
class ActorCritic(NamedTuple):
    policy: SoftmaxPolicy
    step_size: float
    value_step_size: float
    discount: float
    discount_powers: Floats  # γᵗ of the `LAST` update and of the `NEXT`

    def select_action(self, state: Observation, rng: Generator) -> int:
        return self.policy.sample_action(state, rng)

    def update(self, transition: Transition, rng: Generator) -> Update:
        state, action, reward, next_state, terminated, truncated = transition
        weight = self.discount_powers[LAST] = self.discount_powers[NEXT]
        next_value = 0.0 if terminated else self.policy.estimate_value(next_state)
        target = reward + self.discount * next_value
        error = target - self.policy.estimate_value(state)
        self.policy.add_to_estimate(state, self.value_step_size * error)
        self.policy.ascend_gradient(state, action, self.step_size * weight * error)
        self.discount_powers[NEXT] = 1.0 if terminated or truncated else weight * self.discount
        return Update(state, action, reward, next_value, target, error, update_count=1)

    @classmethod
    def create(
        cls, config: ActorCriticConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        policy = SoftmaxPolicy.create(config, task, weights)
        return cls(policy, config.step_size, config.value_step_size, config.discount, np.ones(2))

    def get_parameters(self) -> Parameters:
        return self.policy.get_parameters()

    def explain_update(self, update: Update) -> UpdateTrace:
        trace = trace_target(update, self.discount, "V(S')")
        weight = float(self.discount_powers[LAST])
        return trace_policy_step(
            self.policy, trace, update, self.step_size, self.value_step_size, weight
        )
