"""Tabular Dyna-Q: planning with a learned model (Sutton and Barto, section 8.2).

After each real step:

    Q(S, A) ← Q(S, A) + α [R + γ max Q(S', ·) − Q(S, A)]
    Model(S, A) ← R, S'
    n times: the same update, for a random S and A that it has seen, with R, S' ← Model(S, A)

The model comes from the agent's own experience alone. With n = 0 this is Q-learning.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

from numpy.random import Generator

from engine.compilable import compilable
from engine.environments.interfaces import Task
from engine.protocols import implements
from policies.components.action_values import ActionValues, ControlConfig, create_action_values
from policies.components.exploration import select_epsilon_greedy
from policies.components.hyperparameters import define_discount, define_step_size
from policies.components.learned_model import (
    LearnedModel,
    add_planning_updates,
    define_planning_steps,
    trace_direct_update,
)
from policies.components.td_trace import TDAgent
from policies.core.interfaces import MultiUpdateAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class DynaQConfig(ControlConfig):
    step_size: float = define_step_size(0.1)
    discount: float = define_discount(primary=False)
    planning_steps: int = define_planning_steps(10)


@compilable
def back_up_value(agent: TDAgent, transition: Transition) -> Update:
    """Apply the Q-learning update to `agent`, for a real or a simulated `transition`."""
    state, action, reward, next_state, terminated, _ = transition
    next_value = 0.0 if terminated else max(agent.q.get_values(next_state))
    target = reward + agent.discount * next_value
    error = target - agent.q.get_value(state, action)
    agent.q.add_to_value(state, action, agent.step_size * error)
    return Update(state, action, reward, next_value, target, error, update_count=1)


@implements(MultiUpdateAgent)
class DynaQ(NamedTuple):
    q: ActionValues
    model: LearnedModel
    step_size: float
    discount: float
    epsilon: float
    planning_steps: int

    def select_action(self, state: int, rng: Generator) -> int:
        return select_epsilon_greedy(self.q.get_values(state), self.epsilon, rng)

    def update(self, transition: Transition, rng: Generator) -> Update:
        update = back_up_value(self, transition)
        self.model.record_transition(transition)
        for _ in range(self.planning_steps):
            state = self.model.sample_visited_state(rng)
            action = self.model.sample_taken_action(state, rng)
            reward, next_state, terminated = self.model.predict_step(state, action)
            back_up_value(self, Transition(state, action, reward, next_state, terminated, False))
        return add_planning_updates(update, self.planning_steps)

    @classmethod
    def create(
        cls, config: DynaQConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        q, model = create_action_values(config, task, weights), LearnedModel.create(task)
        return cls(
            q, model, config.step_size, config.discount, config.epsilon, config.planning_steps
        )

    @property
    def updates_per_step(self) -> int:
        return 1 + self.planning_steps

    def get_parameters(self) -> Parameters:
        return self.q.get_parameters()

    def explain_update(self, update: Update) -> UpdateTrace:
        return trace_direct_update(update, self.step_size, self.discount)
