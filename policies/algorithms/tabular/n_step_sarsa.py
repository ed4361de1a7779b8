"""n-step SARSA (Sutton and Barto, sections 7.2 and 10.2).

For the state S and action A of n steps ago, and the latest state S' and action A':

    G ← R₁ + γ R₂ + ... + γⁿ⁻¹ Rₙ + γⁿ Q(S', A')
    Q(S, A) ← Q(S, A) + α [G − Q(S, A)]

With n = 1 this is SARSA, and with a large n it is Monte Carlo. When an episode ends, each step
that is still waiting is updated from the rewards that followed it.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Ints
from engine.environments.interfaces import Observation, Task
from engine.protocols import implements
from policies.components.action_values import ActionValues, ActionValuesConfig, create_action_values
from policies.components.exploration import NO_ACTION, select_epsilon_greedy
from policies.components.hyperparameters import (
    define_discount,
    define_epsilon,
    define_epsilon_floor,
    define_n,
    define_step_size,
)
from policies.components.step_queue import REWARDS_PER_UPDATE, StepQueue
from policies.components.td_trace import trace_td_update
from policies.core.interfaces import MultiUpdateAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import Equation, UpdateTrace


@dataclass(frozen=True, kw_only=True)
class NStepSarsaConfig(ActionValuesConfig):
    step_size: float = define_step_size(0.1)
    n: int = define_n(4)
    discount: float = define_discount(primary=False)
    epsilon: float = define_epsilon()
    epsilon_floor: float | None = define_epsilon_floor()


@implements(MultiUpdateAgent)
class NStepSarsa(NamedTuple):
    q: ActionValues
    step_size: float
    n: int
    discount: float
    epsilon: float
    pending: StepQueue  # the steps that have not been updated yet
    next_action: Ints  # one element: A', or `NO_ACTION` on the first step of an episode

    def select_action(self, state: Observation, rng: Generator) -> int:
        if self.next_action[0] == NO_ACTION:
            return select_epsilon_greedy(self.q.get_values(state), self.epsilon, rng)
        return int(self.next_action[0])

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        state, action, reward, next_state, terminated, truncated = transition
        self.pending.append_step(state, action, reward)
        next_action, next_value = NO_ACTION, 0.0
        if not terminated:
            values = self.q.get_values(next_state)
            next_action = select_epsilon_greedy(values, self.epsilon, rng)
            next_value = values[next_action]
        self.next_action[0] = NO_ACTION if truncated else next_action
        has_ended = terminated or truncated
        if self.pending.get_length() < self.n and not has_ended:
            return None

        update_count = self.pending.get_length() if has_ended else 1
        for _ in range(update_count):
            rewards, weight = self.pending.sum_rewards(self.discount)
            old_state, old_action = self.pending.pop_oldest()
            target = rewards + weight * next_value
            error = target - self.q.get_value(old_state, old_action)
            self.q.add_to_value(old_state, old_action, self.step_size * error)
        return Update(old_state, old_action, rewards, next_value, target, error, update_count)

    @classmethod
    def create(
        cls, config: NStepSarsaConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        return cls(
            create_action_values(config, task, weights),
            config.step_size,
            config.n,
            config.discount,
            config.epsilon,
            StepQueue.create(task, config.n),
            np.array([NO_ACTION]),
        )

    @property
    def updates_per_step(self) -> int:
        return 1 + self.n // REWARDS_PER_UPDATE

    def get_parameters(self) -> Parameters:
        return self.q.get_parameters()

    def explain_update(self, update: Update) -> UpdateTrace:
        trace = trace_td_update(self, update, "Q(S', A')")
        step_count = self.pending.get_length() + 1  # fewer than n at the end of an episode
        if step_count == 1:
            return trace
        target = Equation("target", "{discounted rewards} + {γⁿ} × {Q(S', A')}")
        terms = {"discounted rewards": update.reward, "γⁿ": self.discount**step_count}
        note = f"S and A are of {step_count:,} steps ago."
        return UpdateTrace({**trace.terms, **terms}, (target, *trace.equations[1:]), note)
