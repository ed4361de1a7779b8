"""The gradient bandit algorithm (Sutton and Barto, section 2.8).

    A ~ π, the softmax of the preferences H
    H(a) ← H(a) + α (R − baseline) (1[a = A] − π(a))    for every arm a

The baseline is the average of the earlier rewards, or 0 if it is off. It leaves the expected update
as it is and lowers its variance.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import Task
from engine.protocols import implements
from engine.sampling import sample_categorical
from engine.settings import define_setting
from policies.components.arm_estimates import ArmEstimates, BanditConfig
from policies.components.hyperparameters import SAMPLE_AVERAGE, define_policy_step_size
from policies.core.interfaces import ExplainingAgent, Transition, Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import Equation, UpdateTrace
from policies.models.arms import PreferredArms
from policies.models.softmax import compute_softmax, write_softmax


@dataclass(frozen=True, kw_only=True)
class GradientBanditConfig(BanditConfig):
    step_size: float = define_policy_step_size(0.1)
    baseline: bool = define_setting(
        True, "Compare each reward with the average so far.", primary=True
    )


@implements(ExplainingAgent)
class GradientBandit(NamedTuple):
    preferences: Floats  # [arm]
    probabilities: Floats  # [arm]; always the softmax of `preferences`
    estimates: ArmEstimates  # they give the average reward, and play no other part in learning
    step_size: float
    baseline: bool
    previous: Floats  # H(A) and π(A) before the last update, for `explain_update`

    def select_action(self, state: int, rng: Generator) -> int:
        return sample_categorical(self.probabilities, rng)

    def update(self, transition: Transition, rng: Generator) -> Update:
        action, reward = transition.action, transition.reward
        self.previous[0], self.previous[1] = self.preferences[action], self.probabilities[action]
        error = reward - self.compute_average_reward(reward) if self.baseline else reward
        for arm in range(len(self.preferences)):
            gradient = (arm == action) - self.probabilities[arm]
            self.preferences[arm] += self.step_size * error * gradient
        write_softmax(self.preferences, self.probabilities)
        self.estimates.record_pull(transition, SAMPLE_AVERAGE, 0.0)
        return Update(transition.state, action, reward, 0.0, reward, error, update_count=1)

    def compute_average_reward(self, default: float) -> float:
        """Return the mean reward of all pulls so far, or `default` if there are none."""
        q, counts = self.estimates
        total = pull_count = 0.0
        for arm in range(len(q)):
            total += counts[arm] * q[arm]
            pull_count += counts[arm]
        return total / pull_count if pull_count else default

    @classmethod
    def create(
        cls, config: GradientBanditConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        estimates = ArmEstimates.create(task, 0.0, weights)
        preferences = np.array(weights["h"], float) if weights else np.zeros(len(estimates.q))
        probabilities = compute_softmax(preferences)
        return cls(
            preferences, probabilities, estimates, config.step_size, config.baseline, np.zeros(2)
        )

    def get_parameters(self) -> Parameters:
        weights = self.estimates.copy_weights() | {"h": self.preferences.copy()}
        return Parameters(PreferredArms(len(self.preferences)), weights)

    def explain_update(self, update: Update) -> UpdateTrace:
        terms = {
            "R": update.reward,
            "baseline": update.target - update.error,
            "error": update.error,
            "α": self.step_size,
            "H(A)": float(self.previous[0]),
            "π(A)": float(self.previous[1]),
            "new H(A)": float(self.preferences[update.action]),
        }
        equations = (
            Equation("error", "{R} − {baseline}"),
            Equation("new H(A)", "{H(A)} + {α} × {error} × (1 − {π(A)})"),
        )
        return UpdateTrace(terms, equations, "Every other arm a changes by −α × error × π(a).")
