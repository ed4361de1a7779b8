"""Double Q-learning (van Hasselt, 2010; Sutton and Barto, section 6.7).

    Q₁(S, A) ← Q₁(S, A) + α [R + γ Q₂(S', argmax Q₁(S', ·)) − Q₁(S, A)]

On a random half of the steps, Q₁ and Q₂ swap roles. One selects the best next action and the other
evaluates it, so an estimate that is too high by chance does not raise the target, as it does in
Q-learning. Actions are ε-greedy in the mean of the two. That mean is what a run saves, so a run
that is trained further starts both from it.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats
from engine.environments.interfaces import Observation, Task
from engine.protocols import implements
from policies.components.action_values import ActionValues, ControlConfig, create_action_values
from policies.components.exploration import select_epsilon_greedy, select_greedy
from policies.components.hyperparameters import define_step_size
from policies.components.td_trace import add_value_step, trace_target
from policies.core.interfaces import ExplainingAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class DoubleQLearningConfig(ControlConfig):
    step_size: float = define_step_size(0.5)


@implements(ExplainingAgent)
class DoubleQLearning(NamedTuple):
    q1: ActionValues
    q2: ActionValues
    step_size: float
    discount: float
    epsilon: float
    sums: Floats  # [action]; reused by each selection
    is_swapped: Bools  # one element: whether the last update was of Q₂

    def select_action(self, state: Observation, rng: Generator) -> int:
        first, second = self.q1.get_values(state), self.q2.get_values(state)
        for action in range(len(first)):
            self.sums[action] = first[action] + second[action]
        return select_epsilon_greedy(self.sums[: len(first)], self.epsilon, rng)

    def update(self, transition: Transition, rng: Generator) -> Update:
        state, action, reward, next_state, terminated, _ = transition
        self.is_swapped[0] = rng.random() < 0.5
        q, other = (self.q2, self.q1) if self.is_swapped[0] else (self.q1, self.q2)
        next_value = 0.0
        if not terminated:
            best_action = select_greedy(q.get_values(next_state), rng)
            next_value = other.get_value(next_state, best_action)
        target = reward + self.discount * next_value
        error = target - q.get_value(state, action)
        q.add_to_value(state, action, self.step_size * error)
        return Update(state, action, reward, next_value, target, error, update_count=1)

    @classmethod
    def create(
        cls, config: DoubleQLearningConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        q1, q2 = (create_action_values(config, task, weights) for _ in range(2))
        sums, is_swapped = np.zeros(task.action_count), np.zeros(1, bool)
        return cls(q1, q2, config.step_size, config.discount, config.epsilon, sums, is_swapped)

    def get_parameters(self) -> Parameters:
        model, first = self.q1.get_parameters()
        return Parameters(model, {name: (first[name] + self.q2.table) / 2 for name in first})

    def explain_update(self, update: Update) -> UpdateTrace:
        q, name, other = (self.q2, "Q₂", "Q₁") if self.is_swapped[0] else (self.q1, "Q₁", "Q₂")
        trace = trace_target(update, self.discount, f"{other}(S', argmax {name})")
        new_value = q.get_value(update.state, update.action)
        return add_value_step(trace, update, self.step_size, new_value, f"{name}(S, A)")
