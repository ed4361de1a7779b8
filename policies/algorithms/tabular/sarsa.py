"""SARSA: on-policy TD control (Sutton and Barto, section 6.4).

    Q(S, A) ← Q(S, A) + α [R + γ Q(S', A') − Q(S, A)]

The target uses the action A' that it really takes next, so the values include exploration's cost.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Ints
from engine.environments.interfaces import Observation, Task
from engine.protocols import implements
from policies.components.action_values import ActionValues, ControlConfig, create_action_values
from policies.components.exploration import NO_ACTION, select_epsilon_greedy
from policies.components.hyperparameters import define_step_size
from policies.components.td_trace import trace_td_update
from policies.core.interfaces import ExplainingAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class SarsaConfig(ControlConfig):
    step_size: float = define_step_size(0.1)


@implements(ExplainingAgent)
class Sarsa(NamedTuple):
    q: ActionValues
    step_size: float
    discount: float
    epsilon: float
    next_action: Ints  # one element: A', from `update` until `select_action` takes it

    def select_action(self, state: Observation, rng: Generator) -> int:
        if self.next_action[0] == NO_ACTION:  # the first step of an episode
            return select_epsilon_greedy(self.q.get_values(state), self.epsilon, rng)
        return int(self.next_action[0])

    def update(self, transition: Transition, rng: Generator) -> Update:
        state, action, reward, next_state, terminated, truncated = transition
        next_action, next_value = NO_ACTION, 0.0
        if not terminated:
            values = self.q.get_values(next_state)
            next_action = select_epsilon_greedy(values, self.epsilon, rng)
            next_value = values[next_action]
        self.next_action[0] = NO_ACTION if truncated else next_action
        target = reward + self.discount * next_value
        error = target - self.q.get_value(state, action)
        self.q.add_to_value(state, action, self.step_size * error)
        return Update(state, action, reward, next_value, target, error, update_count=1)

    @classmethod
    def create(
        cls, config: SarsaConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        q = create_action_values(config, task, weights)
        return cls(q, config.step_size, config.discount, config.epsilon, np.array([NO_ACTION]))

    def get_parameters(self) -> Parameters:
        return self.q.get_parameters()

    def explain_update(self, update: Update) -> UpdateTrace:
        return trace_td_update(self, update, "Q(S', A')")
