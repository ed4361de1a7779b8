"""Value iteration (Sutton and Barto, section 4.4): planning with a model.

Sweep the states until no value changes by θ:

    V(s) ← max over a of Σ p(s', r | s, a) [r + γ V(s')]
"""

import numpy as np

from engine.arrays import Floats, Ints
from policies.components.dynamic_programming import SweepConfig, SweepLearner

ValueIterationConfig = SweepConfig


class ValueIteration(SweepLearner):
    def back_up_states(self, states: Ints) -> Floats:
        action_values = self.mask_unavailable(self.compute_action_values(states), states)
        values: Floats = action_values.max(axis=1)
        return values

    def format_backup(self, action_names: list[str]) -> str:
        terms = ", ".join(f"{{Q(S, {name})}}" for name in action_names)
        return f"max({terms})" if len(action_names) > 1 else terms

    def get_policy(self, action_values: Floats) -> Floats:
        """Return the policy that is greedy in `action_values`, uniform among tied actions."""
        action_values = self.mask_unavailable(action_values)
        is_best = np.isclose(action_values, action_values.max(axis=1, keepdims=True), 1e-12, 0)
        policy: Floats = is_best / is_best.sum(axis=1, keepdims=True)
        return policy
