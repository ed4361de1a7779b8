"""Monte Carlo prediction of a fixed policy's values (Sutton and Barto, sections 5.1 and 6.1).

When an episode ends, for each of its steps from the last to the first:

    G ← R + γ G
    V(S) ← V(S) + α [G − V(S)]    with `first_visit`, only if S does not occur earlier

With no `step_size`, α is 1/N(S), which makes V(S) the average of its returns. Only a truncated
episode, whose return is incomplete, starts G from an estimate.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Ints
from engine.protocols import implements
from engine.settings import define_setting
from policies.components.hyperparameters import SAMPLE_AVERAGE
from policies.components.state_values import (
    PredictionConfig,
    StateValueTable,
    define_prediction_step_size,
    get_prediction_parameters,
    trace_prediction,
)
from policies.components.td_trace import trace_target
from policies.components.trajectory import Trajectory
from policies.core.interfaces import ExplainingAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class MonteCarloPredictionConfig(PredictionConfig):
    step_size: float | None = define_prediction_step_size(None)
    first_visit: bool = define_setting(True, "Learn only from an episode's first visit to a state.")


@implements(ExplainingAgent)
class MonteCarloPrediction(NamedTuple):
    v: StateValueTable
    step_size: float
    discount: float
    first_visit: bool
    trajectory: Trajectory
    visit_counts: Ints  # [state]: how often it occurs in `trajectory`

    def select_action(self, state: int, rng: Generator) -> int:
        return self.v.sample_fixed_action(state, rng)

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        state, action, reward, next_state, terminated, truncated = transition
        self.trajectory.append_step(transition)
        self.visit_counts[state] += 1
        if not (terminated or truncated or self.trajectory.is_full()):
            return None

        target = 0.0 if terminated else float(self.v.values[next_state])
        next_return, error, update_count = 0.0, 0.0, 0
        for _ in range(self.trajectory.get_length()):
            state, action, reward = self.trajectory.pop_newest()
            self.visit_counts[state] -= 1
            next_return, target = target, reward + self.discount * target
            if self.visit_counts[state] == 0 or not self.first_visit:
                error = self.v.move_value(state, target, self.step_size)
                update_count += 1
        return Update(state, action, reward, next_return, target, error, update_count)

    @classmethod
    def create(
        cls, config: MonteCarloPredictionConfig, task: Any, rng: Generator, weights: Weights | None
    ) -> Self:
        return cls(
            StateValueTable.create(config, task, weights),
            config.step_size or SAMPLE_AVERAGE,
            config.discount,
            config.first_visit,
            Trajectory.create(task),
            np.zeros(task.observation_space.n, np.int64),
        )

    def get_parameters(self) -> Parameters:
        return get_prediction_parameters(self.v, self.discount)

    def explain_update(self, update: Update) -> UpdateTrace:
        trace = trace_target(update, self.discount, "return from S'")
        return trace_prediction(self.v, trace, update, self.step_size)
