"""A softmax policy and a state-value function that are linear in the same features.

    π(a | s) = exp H(s, a) / Σ exp H(s, ·)

The gradient of ln π(A | S) with respect to H(S, a) is 1[a = A] − π(a | S) (Sutton and Barto,
section 13.3). The features are a table's or tiles, as for action values.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats
from engine.environments.interfaces import Observation, Task
from engine.sampling import sample_categorical
from engine.settings import define_setting
from policies.components.action_values import ActionValues, ActionValuesConfig, create_action_values
from policies.components.td_trace import add_error
from policies.core.interfaces import Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import Equation, UpdateTrace
from policies.models.q_table import QTable
from policies.models.softmax import Softmax, write_softmax
from policies.models.tiles import Tiles


def define_value_step_size(default: float) -> Any:
    help = "How far each update moves a state's value towards its target."
    return define_setting(default, help, 1e-8, 1.0, symbol="αʷ")


@dataclass(frozen=True, kw_only=True)
class SoftmaxPolicyConfig(ActionValuesConfig):
    """The settings of a `SoftmaxPolicy`. `initial_value` applies to V, not to the preferences."""

    initial_probability: float | None = define_setting(
        None,
        "The last action's probability before learning; none is uniform.",
        0.001,
        0.999,
        optional=True,
        requires="aliased",
    )


class SoftmaxPolicy(NamedTuple):
    preferences: ActionValues
    value_weights: Floats  # [feature]
    probabilities: Floats  # [action]; reused by each call
    traced_terms: Floats  # H(S, A) and π(A | S) before an update, then H(S, A) and V(S) after it
    needs_trace: Bools  # one element; only the first update after each action is traced

    def compute_probabilities(self, state: Observation) -> Floats:
        """Return π(· | `state`) for the available actions."""
        preferences = self.preferences.get_values(state)
        probabilities = self.probabilities[: len(preferences)]
        write_softmax(preferences, probabilities)
        return probabilities

    def sample_action(self, state: Observation, rng: Generator) -> int:
        self.needs_trace[0] = True
        return sample_categorical(self.compute_probabilities(state), rng)

    def ascend_gradient(self, state: Observation, action: int, scale: float) -> None:
        """Add `scale` × ∇ ln π(action | state) to the preferences."""
        probabilities = self.compute_probabilities(state)
        if self.needs_trace[0]:
            self.traced_terms[0] = self.preferences.get_value(state, action)
            self.traced_terms[1] = probabilities[action]
        for each in range(len(probabilities)):
            gradient = (each == action) - probabilities[each]
            self.preferences.add_to_value(state, each, scale * gradient)
        if self.needs_trace[0]:
            self.traced_terms[2] = self.preferences.get_value(state, action)
            self.traced_terms[3] = self.estimate_value(state)
            self.needs_trace[0] = False

    def estimate_value(self, state: Observation) -> float:
        total = 0.0
        for feature in self.preferences.get_features(state):
            total += self.value_weights[feature]
        return float(total)

    def add_to_estimate(self, state: Observation, change: float) -> None:
        """Add `change` to V(`state`), divided equally among the active features."""
        features = self.preferences.get_features(state)
        for feature in features:
            self.value_weights[feature] += change / len(features)

    @classmethod
    def create(cls, config: SoftmaxPolicyConfig, task: Task, weights: Weights | None) -> Self:
        preferences = create_action_values(replace(config, initial_value=0.0), task, weights)
        feature_count, action_count = preferences.table.shape
        if weights:
            value_weights = np.array(weights["v"], float)
        else:
            share = 1 / preferences.active_feature_count
            value_weights = np.full(feature_count, share * config.initial_value)
            if probability := config.initial_probability:
                odds = probability / (1 - probability)
                preferences.table[:, -1] = share * math.log(odds * (action_count - 1))
        return cls(
            preferences, value_weights, np.zeros(action_count), np.zeros(4), np.ones(1, bool)
        )

    def get_parameters(self) -> Parameters:
        features, weights = self.preferences.get_parameters()
        assert isinstance(features, QTable | Tiles)
        return Parameters(Softmax(features), weights | {"v": self.value_weights.copy()})


def trace_policy_step(
    policy: SoftmaxPolicy,
    trace: UpdateTrace,
    update: Update,
    step_size: float,
    value_step_size: float | None,
    weight: float,
) -> UpdateTrace:
    """Add the changes of `policy` in `update` to `trace`, which explains the target.

    `value_step_size` is None if V is not learned, and `weight` is γᵗ.
    """
    preference, probability, new_preference, new_value = policy.traced_terms.tolist()
    if value_step_size:
        trace = add_error(trace, update, "V(S)", "δ").with_equation(
            Equation("new V(S)", "{V(S)} + {αʷ} × {δ}"),
            {"αʷ": value_step_size, "new V(S)": new_value},
        )
    error_name = "δ" if value_step_size else trace.equations[0].result
    formula = f"{{H(S, A)}} + {{α}} × {{γᵗ}} × {{{error_name}}} × (1 − {{π(A|S)}})"
    terms = {"α": step_size, "γᵗ": weight, "H(S, A)": preference, "π(A|S)": probability}
    return trace.with_equation(
        Equation("new H(S, A)", formula), terms | {"new H(S, A)": new_preference}
    )
