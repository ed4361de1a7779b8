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
    trace_policy_step,
)
from policies.components.td_trace import trace_target
from policies.components.trajectory import Trajectory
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

    def select_action(self, state: Observation, rng: Generator) -> int:
        return self.policy.sample_action(state, rng)

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        _, _, _, next_state, terminated, truncated = transition
        self.trajectory.append_step(transition)
        if not (terminated or truncated or self.trajectory.is_full()):
            return None

        final_value = 0.0 if terminated else self.estimate_baseline(next_state)
        returns = self.trajectory.compute_returns(self.discount, final_value)
        first_update = self.describe_first_update(returns)
        weight = 1.0  # γᵗ
        for t in range(self.trajectory.get_length()):
            state, action, _ = self.trajectory.get_step(t)
            error = returns[t] - self.estimate_baseline(state)
            if self.baseline:
                self.policy.add_to_estimate(state, self.value_step_size * error)
            self.policy.ascend_gradient(state, action, self.step_size * weight * error)
            weight *= self.discount
        self.trajectory.clear_steps()
        return first_update

    def estimate_baseline(self, state: Observation) -> float:
        return self.policy.estimate_value(state) if self.baseline else 0.0

    @classmethod
    def create(
        cls, config: ReinforceConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        policy = SoftmaxPolicy.create(config, task, weights)
        settings = config.step_size, config.baseline, config.value_step_size, config.discount
        return cls(policy, *settings, Trajectory.create(task))

    def get_parameters(self) -> Parameters:
        return self.policy.get_parameters()

    def describe_first_update(self, returns: Floats) -> Update:
        """Return the terms of step 0's update, which is reported for the whole episode."""
        (state, action, reward), count = self.trajectory.get_step(0), self.trajectory.get_length()
        error = returns[0] - self.estimate_baseline(state)
        return Update(state, action, reward, returns[1], returns[0], error, count)

    def explain_update(self, update: Update) -> UpdateTrace:
        value_step_size = self.value_step_size if self.baseline else None
        trace = trace_target(update, self.discount, "return from S'", target_name="G")
        return trace_policy_step(self.policy, trace, update, self.step_size, value_step_size, 1.0)
