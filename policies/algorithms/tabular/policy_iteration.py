"""Policy iteration (Sutton and Barto, section 4.3): planning with a model.

From the task's fixed policy or the uniform random one, alternate until the policy is stable:

    V(s) ← Σ π(a | s) Σ p(s', r | s, a) [r + γ V(s')]          until no value changes by θ
    π(s) ← argmax over a of Σ p(s', r | s, a) [r + γ V(s')]

`evaluation_sweeps` truncates each evaluation (section 4.4), since evaluating a poor policy exactly
can take tens of thousands of sweeps.
"""

from dataclasses import dataclass

import numpy as np

from engine.settings import define_setting
from policies.algorithms.tabular.policy_evaluation import PolicyEvaluation
from policies.components.dynamic_programming import SweepConfig


@dataclass(frozen=True, kw_only=True)
class PolicyIterationConfig(SweepConfig):
    evaluation_sweeps: int | None = define_setting(
        20,
        "Improve the policy after at most this many sweeps.",
        1,
        1_000_000,
        optional=True,
        primary=True,
    )


class PolicyIteration(PolicyEvaluation):
    config: PolicyIterationConfig
    optimizes = True
    sweep_count = 0  # since the last improvement

    def finish_sweep(self, max_change: float) -> bool:
        self.sweep_count += 1
        is_evaluated = max_change < self.config.threshold
        if not is_evaluated and self.sweep_count != self.config.evaluation_sweeps:
            return False
        self.sweep_count = 0
        is_stable = self.improve_policy()
        return is_stable and is_evaluated

    def improve_policy(self) -> bool:
        """Make the policy greedy, and return whether it already was."""
        action_values = self.compute_action_values()
        candidates = self.mask_unavailable(action_values)
        gains = candidates.max(axis=1) - (self.policy * action_values).sum(axis=1)
        # Switching between equally good actions could go on for ever (exercise 4.4).
        states = np.flatnonzero(gains > self.config.threshold)
        self.policy[states] = 0
        self.policy[states, candidates[states].argmax(axis=1)] = 1
        return len(states) == 0
