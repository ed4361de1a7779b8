"""Iterative policy evaluation (Sutton and Barto, section 4.1): planning with a model.

Sweep the states until no value changes by θ:

    V(s) ← Σ π(a | s) Σ p(s', r | s, a) [r + γ V(s')]

π is the task's fixed policy, or else the uniform random one. A run is scored by the policy that is
greedy with respect to V, as on the right of Figure 4.1.
"""

from engine.arrays import Floats, Ints
from policies.components.dynamic_programming import SweepConfig, SweepLearner

PolicyEvaluationConfig = SweepConfig


class PolicyEvaluation(SweepLearner):
    optimizes = False

    def back_up_states(self, states: Ints) -> Floats:
        values: Floats = (self.policy[states] * self.compute_action_values(states)).sum(axis=1)
        return values
