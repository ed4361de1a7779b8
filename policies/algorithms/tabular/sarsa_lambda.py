"""SARSA(λ) (Sutton and Barto, section 12.7).

    δ ← R + γ Q(S', A') − Q(S, A)
    z ← γ λ z, and then z(S, A) ← 1, or z(S, A) + 1 with accumulating traces
    Q ← Q + α δ z

The eligibility trace z remembers recent states and actions, so one error corrects them all, each
by less the longer ago it was. With λ = 0 this is SARSA, and with λ = 1 it is close to Monte Carlo.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats, Ints
from engine.environments.interfaces import Observation, Task
from engine.protocols import implements
from engine.settings import define_setting
from policies.components.action_values import ActionValues, ControlConfig, create_action_values
from policies.components.eligibility_traces import EligibilityTraces, count_trace_steps
from policies.components.exploration import NO_ACTION, select_epsilon_greedy
from policies.components.hyperparameters import define_discount, define_step_size
from policies.components.td_trace import trace_td_error
from policies.core.interfaces import DiagnosticAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import Equation, UpdateTrace

TRACES_PER_UPDATE = 25  # this many take about as long as one ordinary update


@dataclass(frozen=True, kw_only=True)
class SarsaLambdaConfig(ControlConfig):
    step_size: float = define_step_size(0.1)
    trace_decay: float = define_setting(
        0.8, "How much of a trace is left one step later.", 0.0, 1.0, symbol="λ", primary=True
    )
    discount: float = define_discount(primary=False)
    accumulating_traces: bool = define_setting(
        False, "A visit adds 1 to a trace, instead of setting it to 1."
    )


@implements(DiagnosticAgent)
class SarsaLambda(NamedTuple):
    q: ActionValues
    z: EligibilityTraces
    step_size: float
    trace_decay: float
    discount: float
    epsilon: float
    accumulating_traces: bool
    next_action: Ints  # one element: A', or `NO_ACTION` on the first step of an episode

    def select_action(self, state: Observation, rng: Generator) -> int:
        if self.next_action[0] == NO_ACTION:
            return select_epsilon_greedy(self.q.get_values(state), self.epsilon, rng)
        return int(self.next_action[0])

    def update(self, transition: Transition, rng: Generator) -> Update:
        state, action, reward, next_state, terminated, truncated = transition
        is_first_step = self.next_action[0] == NO_ACTION
        next_action, next_value = NO_ACTION, 0.0
        if not terminated:
            values = self.q.get_values(next_state)
            next_action = select_epsilon_greedy(values, self.epsilon, rng)
            next_value = values[next_action]
        self.next_action[0] = NO_ACTION if truncated else next_action
        target = reward + self.discount * next_value
        error = target - self.q.get_value(state, action)

        features = self.q.get_features(state)
        self.z.decay_traces(0.0 if is_first_step else self.discount * self.trace_decay)
        self.z.mark_features(features, action, self.accumulating_traces)
        self.z.add_to_weights(self.q.table, self.step_size * error / len(features))
        return Update(state, action, reward, next_value, target, error, update_count=1)

    @classmethod
    def create(
        cls, config: SarsaLambdaConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        q = create_action_values(config, task, weights)
        return cls(
            q,
            EligibilityTraces.create(q.table),
            config.step_size,
            config.trace_decay,
            config.discount,
            config.epsilon,
            config.accumulating_traces,
            np.array([NO_ACTION]),
        )

    @property
    def updates_per_step(self) -> int:
        """The cost of a step in ordinary updates, with the maximum number of stored traces."""
        step_count = count_trace_steps(self.discount * self.trace_decay)
        trace_count = min(step_count * self.q.active_feature_count, self.q.table.size)
        return 1 + int(trace_count) // TRACES_PER_UPDATE

    def get_parameters(self) -> Parameters:
        return self.q.get_parameters()

    def get_diagnostics(self) -> dict[str, Floats]:
        return {"eligibility_traces": self.z.to_dense()}

    def explain_update(self, update: Update) -> UpdateTrace:
        traces = self.z.to_dense()[self.q.get_features(update.state), update.action]
        trace = trace_td_error(update, self.discount, "Q(S', A')").with_equation(
            Equation("new Q(S, A)", "{Q(S, A)} + {α} × {TD error} × {z(S, A)}"),
            {
                "α": self.step_size,
                "z(S, A)": float(traces.mean()),
                "new Q(S, A)": self.q.get_value(update.state, update.action),
            },
        )
        return replace(trace, note=f"Weights with a trace, all updated: {self.z.length[0]:,}.")
