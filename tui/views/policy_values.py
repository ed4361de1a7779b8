"""What views read from a policy, whichever model it has."""

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Box, Observation, Observations
from policies.core.policy import Policy
from policies.models.network import CRITIC, Network
from policies.models.softmax import Softmax
from policies.models.state_values import StateValues
from policies.training.messages import ProgressReport


def get_preview_policy(report: ProgressReport | None) -> Policy | None:
    return report.preview if report and isinstance(report.preview, Policy) else None


def is_prediction(policy: Policy) -> bool:
    return isinstance(policy.model, StateValues)


def _is_softmax(policy: Policy) -> bool:
    return isinstance(policy.model, Softmax | Network) and policy.model.is_stochastic


def get_quantity_name(policy: Policy) -> str:
    """Return the name of what the second result of `tabulate_policy` holds for `policy`."""
    if isinstance(policy.model, Network) and policy.model.has_critic:
        return "value"
    if not policy.model.has_values:
        return "no values"
    return "probability" if _is_softmax(policy) else "value"


def compute_action_spread(policy: Policy, state: Observation) -> Floats | None:
    """Return the continuous actions one standard deviation below and above the mean in `state`.

    Return None unless `policy` is a Gaussian network. The bounds of the actions are not applied.
    """
    model = policy.model
    if not (isinstance(model, Network) and model.is_continuous):
        return None
    outputs = model.compute_outputs(policy.weights, np.array([state]))[0]
    # SAC's deviations are further outputs, and those of the actor-critics are weights.
    means, log_deviations = np.split(outputs, [len(model.low)])
    log_deviations = policy.weights.get("log_deviation", log_deviations)
    if log_deviations.shape != means.shape:
        return None
    spread: Floats = means + np.array([[-1], [1]]) * np.exp(log_deviations.clip(max=20))
    if model.output == "tanh-actions":
        low, high = np.array(model.low), np.array(model.high)
        spread = (high + low) / 2 + (high - low) / 2 * np.tanh(spread)
    return spread


def tabulate_policy(policy: Policy, states: Observations) -> tuple[Floats, Floats]:
    """Return the action preferences of `policy` in each of `states`, and a number for each state.

    That number is its value; for a softmax policy with no critic, the highest probability; or NaN
    for a policy without values.
    """
    model = policy.model
    if isinstance(policy.action_space, Box):  # rank the nearest of low, middling and high first
        choices = np.linspace(policy.action_space.low[0], policy.action_space.high[0], 3)
        preferences = -np.abs(model.select_actions(policy.weights, states)[:, :1] - choices)
    else:
        preferences = model.compute_batch_values(policy.weights, states)
    highest = preferences.max(axis=1)
    if isinstance(model, Network) and model.has_critic:
        return preferences, model.compute_outputs(policy.weights, states, CRITIC)[:, 0]
    if not policy.model.has_values:
        return preferences, np.full(len(states), np.nan)
    if _is_softmax(policy):
        return preferences, 1 / np.exp(preferences - highest[:, None]).sum(axis=1)
    has_state_values = "v" in policy.weights and states.ndim == 1
    return preferences, policy.weights["v"][states] if has_state_values else highest
