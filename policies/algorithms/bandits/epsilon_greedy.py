"""The ε-greedy bandit algorithm (Sutton and Barto, sections 2.4 to 2.6).

    A ← a random arm with probability ε, and otherwise argmax Q
    Q(A) ← Q(A) + α [R − Q(A)]

With α = 1 / N(A), an estimate is the average of its arm's rewards. A constant α weights recent
rewards more, and keeps some of the initial value, so a high one makes it explore.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

from numpy.random import Generator

from engine.environments.interfaces import Task
from engine.protocols import implements
from policies.components.arm_estimates import (
    ArmEstimates,
    BanditConfig,
    define_arm_step_size,
    define_initial_estimate,
    trace_pull,
)
from policies.components.exploration import select_epsilon_greedy
from policies.components.hyperparameters import SAMPLE_AVERAGE, define_epsilon
from policies.core.interfaces import ExplainingAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace
from policies.models.arms import Arms


@dataclass(frozen=True, kw_only=True)
class EpsilonGreedyConfig(BanditConfig):
    epsilon: float = define_epsilon()
    step_size: float | None = define_arm_step_size()
    initial_value: float = define_initial_estimate()


@implements(ExplainingAgent)
class EpsilonGreedy(NamedTuple):
    estimates: ArmEstimates
    epsilon: float
    step_size: float

    def select_action(self, state: int, rng: Generator) -> int:
        return select_epsilon_greedy(self.estimates.q, self.epsilon, rng)

    def update(self, transition: Transition, rng: Generator) -> Update:
        return self.estimates.record_pull(transition, self.step_size, 0.0)

    @classmethod
    def create(
        cls, config: EpsilonGreedyConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        estimates = ArmEstimates.create(task, config.initial_value, weights)
        return cls(estimates, config.epsilon, config.step_size or SAMPLE_AVERAGE)

    def get_parameters(self) -> Parameters:
        return Parameters(Arms(len(self.estimates.q)), self.estimates.copy_weights())

    def explain_update(self, update: Update) -> UpdateTrace:
        return trace_pull(self.estimates, update, self.step_size)
