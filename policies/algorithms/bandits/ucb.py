"""Upper-confidence-bound action selection (Sutton and Barto, section 2.7).

    A ← argmax [Q(a) + c √(ln t / N(a))]
    Q(A) ← Q(A) + α [R − Q(A)]

The bonus is large for an arm that has had few of the t pulls, so it explores where an estimate is
uncertain instead of at random. An arm that has had none comes first.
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
    define_arm_step_size,
    define_initial_estimate,
    trace_pull,
)
from policies.components.exploration import select_greedy
from policies.components.hyperparameters import SAMPLE_AVERAGE
from policies.core.interfaces import ExplainingAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import Equation, UpdateTrace
from policies.models.arms import MAX_CONFIDENCE, BoundedArms


@dataclass(frozen=True, kw_only=True)
class UCBConfig(BanditConfig):
    confidence: float = define_setting(
        2.0, "The weight of an arm's uncertainty.", 0.0, MAX_CONFIDENCE, symbol="c", primary=True
    )
    step_size: float | None = define_arm_step_size()
    initial_value: float = define_initial_estimate()


@implements(ExplainingAgent)
class UCB(NamedTuple):
    estimates: ArmEstimates
    confidence: float
    step_size: float
    bounds: Floats  # [arm]; reused by each selection

    def select_action(self, state: int, rng: Generator) -> int:
        q, counts = self.estimates
        log_step = math.log(1 + counts.sum())
        for arm in range(len(q)):
            bonus = self.confidence * math.sqrt(log_step / counts[arm]) if counts[arm] else math.inf
            self.bounds[arm] = q[arm] + bonus
        return select_greedy(self.bounds, rng)

    def update(self, transition: Transition, rng: Generator) -> Update:
        return self.estimates.record_pull(transition, self.step_size, 0.0)

    @classmethod
    def create(cls, config: UCBConfig, task: Task, rng: Generator, weights: Weights | None) -> Self:
        estimates = ArmEstimates.create(task, config.initial_value, weights)
        step_size = config.step_size or SAMPLE_AVERAGE
        return cls(estimates, config.confidence, step_size, np.zeros(len(estimates.q)))

    def get_parameters(self) -> Parameters:
        model = BoundedArms(len(self.bounds), self.confidence)
        return Parameters(model, self.estimates.copy_weights())

    def explain_update(self, update: Update) -> UpdateTrace:
        """Explain `update`, and the bound with which its arm competes for the next pull."""
        trace = trace_pull(self.estimates, update, self.step_size)
        uncertainty = math.sqrt(math.log(1 + self.estimates.counts.sum()) / trace.terms["N(A)"])
        bound = trace.terms["new Q(A)"] + self.confidence * uncertainty
        return trace.with_equation(
            Equation("next bound", "{new Q(A)} + {c} × {√(ln t / N(A))}"),
            {"c": self.confidence, "√(ln t / N(A))": uncertainty, "next bound": bound},
        )
