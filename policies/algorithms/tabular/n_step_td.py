"""n-step TD prediction of a fixed policy's values (Sutton and Barto, sections 6.1 and 7.1).

For the state S of n steps ago, and the latest state S':

    G ← R₁ + γ R₂ + ... + γⁿ⁻¹ Rₙ + γⁿ V(S')
    V(S) ← V(S) + α [G − V(S)]

With n = 1 this is TD(0). When an episode ends, each state that is still waiting is updated from the
rewards that followed it.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from numpy.random import Generator

from engine.protocols import implements
from policies.components.hyperparameters import SAMPLE_AVERAGE, define_n
from policies.components.state_values import (
    PredictionConfig,
    StateValueTable,
    define_prediction_step_size,
    get_prediction_parameters,
    trace_prediction,
)
from policies.components.td_trace import trace_target
from policies.components.trajectory import REWARDS_PER_UPDATE, Trajectory
from policies.core.interfaces import MultiUpdateAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class NStepTDConfig(PredictionConfig):
    step_size: float | None = define_prediction_step_size(0.02)
    n: int = define_n(1)


@implements(MultiUpdateAgent)
class NStepTD(NamedTuple):
    v: StateValueTable
    step_size: float
    n: int
    discount: float
    pending: Trajectory  # the steps that have not been updated yet

    def select_action(self, state: int, rng: Generator) -> int:
        return self.v.sample_fixed_action(state, rng)

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        _, _, _, next_state, terminated, truncated = transition
        self.pending.append_step(transition)
        has_ended = terminated or truncated
        if not (has_ended or self.pending.is_full()):
            return None

        next_value = 0.0 if terminated else float(self.v.values[next_state])
        update_count = self.pending.get_length() if has_ended else 1
        for _ in range(update_count):
            rewards, weight = self.pending.sum_rewards(self.discount)
            state, action, _ = self.pending.pop_oldest()
            target = rewards + weight * next_value
            error = self.v.move_value(state, target, self.step_size)
        return Update(state, action, rewards, next_value, target, error, update_count)

    @classmethod
    def create(
        cls, config: NStepTDConfig, task: Any, rng: Generator, weights: Weights | None
    ) -> Self:
        v, pending = (
            StateValueTable.create(config, task, weights),
            Trajectory.create(task, config.n),
        )
        return cls(v, config.step_size or SAMPLE_AVERAGE, config.n, config.discount, pending)

    @property
    def updates_per_step(self) -> int:
        return 1 + self.n // REWARDS_PER_UPDATE

    def get_parameters(self) -> Parameters:
        return get_prediction_parameters(self.v, self.discount)

    def explain_update(self, update: Update) -> UpdateTrace:
        step_count = self.pending.get_length() + 1  # fewer than n at the end of an episode
        trace = trace_target(update, self.discount, "V(S')", step_count)
        return trace_prediction(self.v, trace, update, self.step_size)
