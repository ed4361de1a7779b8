"""The table V(s) of the prediction methods, and the fixed policy that it evaluates."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.tabular import find_nonterminal_states
from engine.environments.tabular_task import ModelTask, get_fixed_policy
from engine.sampling import sample_categorical
from engine.settings import define_setting
from policies.components.hyperparameters import SAMPLE_AVERAGE, define_discount
from policies.components.td_trace import add_value_step
from policies.core.interfaces import RunConfig, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace
from policies.models.state_values import StateValues


def define_prediction_step_size(default: float | None) -> Any:
    help = "How far each update moves a value. With none, values are sample averages."
    options = dict(symbol="α", primary=True, live=True, optional=True)
    return define_setting(default, help, 0.0001, 1.0, **options)


@dataclass(frozen=True, kw_only=True)
class PredictionConfig(RunConfig):
    discount: float = define_discount()
    initial_value: float = define_setting(0.0, "Every state's value before learning.", -1e6, 1e6)


class StateValueTable(NamedTuple):
    values: Floats  # [state]
    counts: Floats  # [state]: its updates so far
    policy: Floats  # [state, action]

    def sample_fixed_action(self, state: int, rng: Generator) -> int:
        return sample_categorical(self.policy[state], rng)

    def move_value(self, state: int, target: float, step_size: float) -> float:
        """Do V(S) ← V(S) + α [`target` − V(S)] for `state`, and return the error."""
        self.counts[state] += 1
        error = target - self.values[state]
        self.values[state] += self.get_state_step_size(state, step_size) * error
        return float(error)

    def get_state_step_size(self, state: int, step_size: float) -> float:
        return float(1 / self.counts[state]) if step_size == SAMPLE_AVERAGE else step_size

    @classmethod
    def create(cls, config: PredictionConfig, task: ModelTask, weights: Weights | None) -> Self:
        policy = np.array(get_fixed_policy(task), float)
        values, counts = np.zeros((2, len(policy)))
        values[find_nonterminal_states(task.model)] = config.initial_value
        if weights:
            values[:], counts[:] = weights["v"], weights["counts"]
        return cls(values, counts, policy)


def get_prediction_parameters(table: StateValueTable, discount: float) -> Parameters:
    state_count, action_count = table.policy.shape
    weights = {"v": table.values.copy(), "counts": table.counts.copy(), "policy": table.policy}
    return Parameters(StateValues(state_count, action_count, discount), weights)


def trace_prediction(
    table: StateValueTable, trace: UpdateTrace, update: Update, step_size: float
) -> UpdateTrace:
    """Add the change of `table` in `update` to `trace`, which explains the target."""
    step_size = table.get_state_step_size(update.state, step_size)
    new_value = float(table.values[update.state])
    return add_value_step(trace, update, step_size, new_value, "V(S)", "error")
