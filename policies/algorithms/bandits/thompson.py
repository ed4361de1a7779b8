"""Thompson sampling (Thompson, 1933; Sutton and Barto, section 2.10).

The belief about each arm's mean is a normal distribution. With rewards of deviation 1, a prior of
deviation σ is worth n = 1 / σ² pulls, and Bayes' rule gives:

    A ← argmax of one draw for each arm from Normal(Q(a), variance 1 / (N(a) + n))
    Q(A) ← Q(A) + [R − Q(A)] / (N(A) + n)

So each arm is pulled with the probability that it is the best.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import Task
from engine.protocols import implements
from engine.settings import define_setting
from policies.components.arm_estimates import (
    ArmEstimates,
    BanditConfig,
    define_initial_estimate,
    trace_pull,
)
from policies.components.exploration import select_greedy
from policies.components.hyperparameters import SAMPLE_AVERAGE
from policies.core.interfaces import ExplainingAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import UpdateTrace
from policies.models.arms import MAX_PRIOR_DEVIATION, MIN_PRIOR_DEVIATION, PosteriorArms


@dataclass(frozen=True, kw_only=True)
class ThompsonConfig(BanditConfig):
    initial_value: float = define_initial_estimate()
    # The prior is wider than the testbed's 1, so that it also suits a `mean_reward` such as 4.
    prior_deviation: float = define_setting(
        5.0,
        "How far an arm's mean is believed to lie from the initial value.",
        MIN_PRIOR_DEVIATION,
        MAX_PRIOR_DEVIATION,
        symbol="σ",
        primary=True,
    )


@implements(ExplainingAgent)
class Thompson(NamedTuple):
    estimates: ArmEstimates
    prior_deviation: float
    prior_count: float
    draws: Floats  # [arm]; reused by each selection

    def select_action(self, state: int, rng: Generator) -> int:
        q, counts = self.estimates
        for arm in range(len(q)):
            deviation = 1 / math.sqrt(counts[arm] + self.prior_count)
            self.draws[arm] = q[arm] + deviation * rng.standard_normal()
        return select_greedy(self.draws, rng)

    def update(self, transition: Transition, rng: Generator) -> Update:
        return self.estimates.record_pull(transition, SAMPLE_AVERAGE, self.prior_count)

    @classmethod
    def create(
        cls, config: ThompsonConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        estimates = ArmEstimates.create(task, config.initial_value, weights)
        deviation = config.prior_deviation
        return cls(estimates, deviation, deviation**-2, np.zeros(len(estimates.q)))

    def get_parameters(self) -> Parameters:
        model = PosteriorArms(len(self.draws), self.prior_deviation)
        return Parameters(model, self.estimates.copy_weights())

    def explain_update(self, update: Update) -> UpdateTrace:
        return trace_pull(self.estimates, update, SAMPLE_AVERAGE, self.prior_count)
