"""On-policy, every-visit Monte Carlo control (Sutton and Barto, sections 5.4 and 6.1).

When an episode ends, for each of its steps from the last to the first:

    G ← R + γ G
    Q(S, A) ← Q(S, A) + α [G − Q(S, A)]

The target is the return G that really followed. Only a truncated episode, whose return is
incomplete, starts G from an estimate.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

from numpy.random import Generator

from engine.environments.interfaces import Observation, Task
from engine.protocols import implements
from policies.components.action_values import ActionValues, ControlConfig, create_action_values
from policies.components.exploration import select_epsilon_greedy
from policies.components.hyperparameters import define_step_size
from policies.components.td_trace import trace_td_update
from policies.components.trajectory import Trajectory
from policies.core.interfaces import ExplainingAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class MonteCarloConfig(ControlConfig):
    step_size: float = define_step_size(0.05)


@implements(ExplainingAgent)
class MonteCarlo(NamedTuple):
    q: ActionValues
    step_size: float
    discount: float
    epsilon: float
    trajectory: Trajectory

    def select_action(self, state: Observation, rng: Generator) -> int:
        return select_epsilon_greedy(self.q.get_values(state), self.epsilon, rng)

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        _, _, _, next_state, terminated, truncated = transition
        self.trajectory.append_step(transition)
        if not (terminated or truncated or self.trajectory.is_full()):
            return None

        target = next_return = error = 0.0
        if not terminated:
            target = self.q.get_value(next_state, self.select_action(next_state, rng))
        step_count = self.trajectory.get_length()
        for _ in range(step_count):
            state, action, reward = self.trajectory.pop_newest()
            next_return, target = target, reward + self.discount * target
            error = target - self.q.get_value(state, action)
            self.q.add_to_value(state, action, self.step_size * error)
        return Update(state, action, reward, next_return, target, error, step_count)

    @classmethod
    def create(
        cls, config: MonteCarloConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        q = create_action_values(config, task, weights)
        return cls(q, config.step_size, config.discount, config.epsilon, Trajectory.create(task))

    def get_parameters(self) -> Parameters:
        return self.q.get_parameters()

    def explain_update(self, update: Update) -> UpdateTrace:
        return trace_td_update(self, update, "return from S'", error_name="error")
