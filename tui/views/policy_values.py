"""What views read from a policy, whichever model it has."""

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Observations
from policies.core.policy import Policy
from policies.models.softmax import Softmax
from policies.models.state_values import StateValues
from policies.training.messages import ProgressReport


def get_preview_policy(report: ProgressReport | None) -> Policy | None:
    return report.preview if report and isinstance(report.preview, Policy) else None


def is_prediction(policy: Policy) -> bool:
    return isinstance(policy.model, StateValues)


def get_quantity_name(policy: Policy) -> str:
    """What the second result of `tabulate_policy` holds."""
    if not policy.model.has_values:
        return "no values"
    return "probability" if isinstance(policy.model, Softmax) else "value"


def tabulate_policy(policy: Policy, states: Observations) -> tuple[Floats, Floats]:
    """[state, action] -> how much it is preferred; and [state] -> its value or, for a softmax
    policy, the probability of its most preferred action. NaN if it has no values."""
    preferences = policy.model.compute_batch_values(policy.weights, states)
    highest = preferences.max(axis=1)
    if not policy.model.has_values:
        return preferences, np.full(len(states), np.nan)
    if isinstance(policy.model, Softmax):
        return preferences, 1 / np.exp(preferences - highest[:, None]).sum(axis=1)
    has_state_values = "v" in policy.weights and states.ndim == 1
    return preferences, policy.weights["v"][states] if has_state_values else highest
