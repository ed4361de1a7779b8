"""Monte Carlo control with exploring starts (Sutton and Barto, section 5.3).

An episode starts with a random state and a random action, and is greedy from then on. When it ends,
for the first visit to each state-action pair, from the last to the first:

    G ← R + γ G
    Q(S, A) ← Q(S, A) + [G − Q(S, A)] / N(S, A)

So Q(S, A) is the average of its returns. A greedy policy can loop, so an episode is truncated at
the task's step limit. The model only generates episodes; the agent never reads it.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import astuple
from numpy.random import Generator

from engine.arrays import Floats, Ints
from engine.environments.interfaces import Task
from engine.protocols import implements
from policies.components.action_values import TableValues
from policies.components.exploration import select_epsilon_greedy
from policies.components.hyperparameters import define_discount
from policies.components.td_trace import trace_td_error
from policies.components.trajectory import Trajectory
from policies.core.interfaces import (
    ExplainingAgent,
    ExploringStartsConfig,
    RunConfig,
    Transition,
    Update,
    define_episodes,
)
from policies.core.model import Parameters, Weights
from policies.core.update_trace import Equation, UpdateTrace
from policies.models.q_table import AveragedTable


@dataclass(frozen=True, kw_only=True)
class MonteCarloESConfig(RunConfig, ExploringStartsConfig):
    episodes: int = define_episodes(50_000)
    discount: float = define_discount()


@implements(ExplainingAgent)
class MonteCarloES(NamedTuple):
    q: TableValues
    counts: Floats  # [state, action]: N, the returns in each average
    discount: float
    trajectory: Trajectory
    visit_counts: Ints  # [state, action]: how often it occurs in `trajectory`

    def select_action(self, state: int, rng: Generator) -> int:
        is_start = self.trajectory.get_length() == 0
        return select_epsilon_greedy(self.q.get_values(state), 1.0 if is_start else 0.0, rng)

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        state, action, reward, _, terminated, truncated = transition
        self.trajectory.append_step(transition)
        self.visit_counts[state, action] += 1
        if not (terminated or truncated or self.trajectory.is_full()):
            return None

        target, next_return, error, update_count = 0.0, 0.0, 0.0, 0
        for _ in range(self.trajectory.get_length()):
            state, action, reward = self.trajectory.pop_newest()
            self.visit_counts[state, action] -= 1
            next_return, target = target, reward + self.discount * target
            if self.visit_counts[state, action] == 0:
                self.counts[state, action] += 1
                error = target - self.q.get_value(state, action)
                self.q.add_to_value(state, action, error / self.counts[state, action])
                update_count += 1
        return Update(state, action, reward, next_return, target, error, update_count)

    @classmethod
    def create(
        cls, config: MonteCarloESConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        model = AveragedTable.from_task(task)
        table, counts = np.zeros((2, *model.get_weight_shapes()["q"]))
        if weights:
            table[:], counts[:] = weights["q"], weights["counts"]
        q, visit_counts = TableValues.create(model, table), np.zeros(table.shape, np.int64)
        return cls(q, counts, config.discount, Trajectory.create(task), visit_counts)

    def get_parameters(self) -> Parameters:
        model, weights = self.q.get_parameters()
        return Parameters(AveragedTable(*astuple(model)), weights | {"counts": self.counts.copy()})

    def explain_update(self, update: Update) -> UpdateTrace:
        pair = update.state, update.action
        return trace_td_error(update, self.discount, "return from S'", "error").with_equation(
            Equation("new Q(S, A)", "{Q(S, A)} + {error} / {N(S, A)}"),
            {"N(S, A)": float(self.counts[pair]), "new Q(S, A)": self.q.get_value(*pair)},
        )
