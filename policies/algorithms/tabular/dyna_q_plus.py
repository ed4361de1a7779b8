"""Dyna-Q+: planning with a learned model that may be outdated (Sutton and Barto, section 8.3).

Dyna-Q+ is Dyna-Q, except that a planning update for an action last taken τ real steps ago is

    Q(S, A) ← Q(S, A) + α [R + κ √τ + γ max Q(S', ·) − Q(S, A)]

The bonus grows until the agent tests that action again, so it notices when the environment has
changed. Planning also covers actions that it has never taken in a visited state.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Ints
from engine.environments.interfaces import Task
from engine.protocols import implements
from engine.sampling import sample_index
from engine.settings import define_setting
from policies.algorithms.tabular.dyna_q import DynaQ, DynaQConfig, back_up_value
from policies.components.action_values import ActionValues
from policies.components.exploration import select_epsilon_greedy
from policies.components.learned_model import (
    LearnedModel,
    add_planning_updates,
    trace_direct_update,
)
from policies.core.interfaces import MultiUpdateAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class DynaQPlusConfig(DynaQConfig):
    bonus: float = define_setting(
        0.0001, "The planning reward for an untested action, by √steps.", 0.0, 10.0, symbol="κ"
    )


@implements(MultiUpdateAgent)
class DynaQPlus(NamedTuple):
    q: ActionValues
    model: LearnedModel
    step_size: float
    discount: float
    epsilon: float
    planning_steps: int
    bonus: float
    time: Ints  # one element: the real steps so far
    last_taken: Ints  # [state, action] -> the time when it was last taken; 0 if never

    def select_action(self, state: int, rng: Generator) -> int:
        return select_epsilon_greedy(self.q.get_values(state), self.epsilon, rng)

    def update(self, transition: Transition, rng: Generator) -> Update:
        update = back_up_value(self, transition)
        self.model.record_transition(transition)
        self.time[0] += 1
        self.last_taken[transition.state, transition.action] = self.time[0]
        for _ in range(self.planning_steps):
            state = self.model.sample_visited_state(rng)
            action = sample_index(len(self.q.get_values(state)), rng)
            reward, next_state, terminated = self.model.predict_step(state, action)
            reward += self.bonus * math.sqrt(self.time[0] - self.last_taken[state, action])
            back_up_value(self, Transition(state, action, reward, next_state, terminated, False))
        return add_planning_updates(update, self.planning_steps)

    @classmethod
    def create(
        cls, config: DynaQPlusConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        dyna_q = DynaQ.create(config, task, rng, weights)
        last_taken = np.zeros_like(dyna_q.model.next_states)
        return cls(*dyna_q, config.bonus, np.zeros(1, np.int64), last_taken)

    @property
    def updates_per_step(self) -> int:
        return 1 + self.planning_steps

    def get_parameters(self) -> Parameters:
        return self.q.get_parameters()

    def explain_update(self, update: Update) -> UpdateTrace:
        return trace_direct_update(update, self.step_size, self.discount)
