"""REINFORCE: Monte Carlo policy gradient (Williams, 1992; Sutton and Barto, sections 13.3, 13.4).

When an episode ends, for each of its steps t, with the return G that followed it:

    δ ← G − V(S)
    V(S) ← V(S) + αʷ δ
    θ ← θ + α γᵗ δ ∇ ln π(A | S)

An action that was followed by more than the baseline V(S) becomes more probable. With no baseline,
δ is G: the expected update is the same, but its variance is higher. A truncated episode's return
is completed by the baseline's estimate, if there is one.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import Observation, Task
from engine.protocols import implements
from engine.settings import define_setting
from policies.components.hyperparameters import define_discount, define_policy_step_size
from policies.components.softmax_policy import (
    SoftmaxPolicy,
    SoftmaxPolicyConfig,
    define_value_step_size,
    trace_policy_update,
)
from policies.components.trajectory import CAPACITY, Trajectory
from policies.core.interfaces import ExplainingAgent, Transition, Update, define_episodes
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class ReinforceConfig(SoftmaxPolicyConfig):
    episodes: int = define_episodes(5000)
    step_size: float = define_policy_step_size(0.02)
    baseline: bool = define_setting(
        True, "Compare each return with a learned value of its state.", primary=True
    )
    value_step_size: float = define_value_step_size(0.1)
    discount: float = define_discount()


@implements(ExplainingAgent)
class Reinforce(NamedTuple):
    policy: SoftmaxPolicy
    step_size: float
    baseline: bool
    value_step_size: float
    discount: float
    trajectory: Trajectory
    returns: Floats  # [step]; reused by each episode

    def select_action(self, state: Observation, rng: Generator) -> int:
        return self.policy.sample_action(state, rng)

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        """It reports the update of the episode's first step."""
        _, _, _, next_state, terminated, truncated = transition
        self.trajectory.append_step(transition.state, transition.action, transition.reward)
        if not (terminated or truncated or self.trajectory.is_full()):
            return None

        states, actions, rewards, length = self.trajectory
        step_count, length[0], returns = int(length[0]), 0, self.returns
        returns[step_count] = 0.0 if terminated else self.estimate_baseline(next_state)
        for step in range(step_count - 1, -1, -1):
            returns[step] = rewards[step] + self.discount * returns[step + 1]

        first_error, weight = returns[0] - self.estimate_baseline(states[0]), 1.0
        for step in range(step_count):
            state, action = states[step], int(actions[step])
            error = returns[step] - self.estimate_baseline(state)
            if self.baseline:
                self.policy.add_to_estimate(state, self.value_step_size * error)
            self.policy.ascend_gradient(state, action, self.step_size * weight * error, step == 0)
            weight *= self.discount
        return Update(
            states[0], int(actions[0]), rewards[0], returns[1], returns[0], first_error, step_count
        )

    def estimate_baseline(self, state: Observation) -> float:
        return self.policy.estimate_value(state) if self.baseline else 0.0

    @classmethod
    def create(
        cls, config: ReinforceConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        policy = SoftmaxPolicy.create(config, task, weights)
        settings = config.step_size, config.baseline, config.value_step_size, config.discount
        return cls(policy, *settings, Trajectory.create(task), np.empty(CAPACITY + 1))

    def get_parameters(self) -> Parameters:
        return self.policy.get_parameters()

    def explain_update(self, update: Update) -> UpdateTrace:
        return trace_policy_update(
            self.policy,
            update,
            target_name="G",
            next_value_name="return from S'",
            discount=self.discount,
            step_size=self.step_size,
            value_step_size=self.value_step_size if self.baseline else None,
            weight=1.0,
        )
