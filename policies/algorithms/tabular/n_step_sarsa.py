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
from policies.components.action_values import ActionValues, ControlConfig, create_action_values
from policies.components.exploration import NO_ACTION, select_epsilon_greedy
from policies.components.hyperparameters import define_discount, define_n, define_step_size
from policies.components.td_trace import trace_td_update
from policies.components.trajectory import REWARDS_PER_UPDATE, Trajectory
from policies.core.interfaces import MultiUpdateAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class NStepSarsaConfig(ControlConfig):
    step_size: float = define_step_size(0.1)
    n: int = define_n(4)
    discount: float = define_discount(primary=False)


@implements(MultiUpdateAgent)
class NStepSarsa(NamedTuple):
    q: ActionValues
    step_size: float
    n: int
    discount: float
    epsilon: float
    pending: Trajectory  # the steps that have not been updated yet
    next_action: Ints  # one element: A', or `NO_ACTION` on the first step of an episode

    def select_action(self, state: Observation, rng: Generator) -> int:
        if self.next_action[0] == NO_ACTION:
            return select_epsilon_greedy(self.q.get_values(state), self.epsilon, rng)
        return int(self.next_action[0])

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        _, _, _, next_state, terminated, truncated = transition
        self.pending.append_step(transition)
        next_action, next_value = NO_ACTION, 0.0
        if not terminated:
            values = self.q.get_values(next_state)
            next_action = select_epsilon_greedy(values, self.epsilon, rng)
            next_value = values[next_action]
        self.next_action[0] = NO_ACTION if truncated else next_action
        has_ended = terminated or truncated
        if not (has_ended or self.pending.is_full()):
            return None

        update_count = self.pending.get_length() if has_ended else 1
        for _ in range(update_count):
            rewards, weight = self.pending.sum_rewards(self.discount)
            state, action, _ = self.pending.pop_oldest()
            target = rewards + weight * next_value
            error = target - self.q.get_value(state, action)
            self.q.add_to_value(state, action, self.step_size * error)
        return Update(state, action, rewards, next_value, target, error, update_count)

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
            Trajectory.create(task, config.n),
            np.array([NO_ACTION]),
        )

    @property
    def updates_per_step(self) -> int:
        return 1 + self.n // REWARDS_PER_UPDATE

    def get_parameters(self) -> Parameters:
        return self.q.get_parameters()

    def explain_update(self, update: Update) -> UpdateTrace:
        step_count = self.pending.get_length() + 1  # fewer than n at the end of an episode
        return trace_td_update(self, update, "Q(S', A')", step_count=step_count)
