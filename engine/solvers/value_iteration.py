"""Exact returns in a `TabularModel`, for evaluation. No algorithm may use them."""

import numpy as np

from engine.arrays import Bools, Floats
from engine.environments.reachability import find_reachable_states
from engine.environments.tabular import (
    TabularModel,
    compute_expected_rewards,
    get_start_distribution,
)
from engine.solvers.markov_chain import MarkovChain, count_state_visits

_NEGLIGIBLE = 1e-13  # a change this small is rounding


def compute_optimal_return(model: TabularModel, max_steps: int, is_available: Bools) -> float:
    """Return the best undiscounted mean return within `max_steps`, by backward induction.

    The policy that attains it may depend on the steps that remain. `is_available` is
    [state, action].
    """
    states = np.flatnonzero(find_reachable_states(model))
    # With states on the last axis, each reduction is an operation on a few long rows.
    rewards = np.where(is_available, compute_expected_rewards(model), -np.inf)[states].T.copy()
    weights = (model.probabilities * ~model.terminated)[states].T.copy()
    next_states = model.next_states[states].T.copy()
    can_terminate = bool(((model.probabilities > 0) & model.terminated)[states].any())
    values = np.zeros(len(model.next_states))
    for step_count in range(1, max_steps + 1):
        next_values = np.einsum("bas,bas->as", weights, values.take(next_states))
        best = (rewards + next_values).max(axis=0)
        changes = best - values[states]
        values[states] = best
        # Once all values change alike, they go on doing so. A terminal state's change is 0.
        gain = 0.0 if can_terminate else changes[0]
        if np.abs(changes - gain).max() <= _NEGLIGIBLE * np.abs(best).max():
            values[states] += gain * (max_steps - step_count)
            break
    return float(get_start_distribution(model) @ values)


def compute_stalling_return(model: TabularModel, max_steps: int, is_available: Bools) -> float:
    """Return the best mean return of a policy that never terminates within `max_steps`.

    Some starts allow no such policy. So a branch that would terminate stays in its state instead,
    with the model's worst reward, and the best policy avoids it wherever it can.
    """
    states = np.arange(len(model.next_states))[:, None, None]
    endless_model = model._replace(
        next_states=np.where(model.terminated, states, model.next_states),
        rewards=np.where(model.terminated, model.rewards.min(initial=0), model.rewards),
        terminated=np.zeros_like(model.terminated),
    )
    return compute_optimal_return(endless_model, max_steps, is_available)


def compute_optimal_steps(model: TabularModel, max_steps: int, is_available: Bools) -> float:
    """Return the least mean episode length of the policies that have the optimal return.

    A cost per step that is too small to outweigh any reward breaks the ties between them.
    """
    step_cost = 0.1 * np.abs(model.rewards[model.rewards != 0]).min() / max_steps
    costly_model = model._replace(rewards=model.rewards - step_cost)
    free, costly = (
        compute_optimal_return(each, max_steps, is_available) for each in (model, costly_model)
    )
    return float((free - costly) / step_cost)


def compute_state_values(model: TabularModel, policy: Floats, discount: float) -> Floats:
    """Return each state's value under `policy` in a small `model`, by the Bellman equation."""
    weights = policy[..., None] * model.probabilities * ~model.terminated
    transitions = np.zeros((len(policy), len(policy)))
    np.add.at(transitions, (np.arange(len(policy))[:, None, None], model.next_states), weights)
    rewards = (policy * compute_expected_rewards(model)).sum(axis=1)
    return np.linalg.solve(np.eye(len(policy)) - discount * transitions, rewards)


def compute_visit_counts(model: TabularModel, policy: Floats, max_steps: int) -> Floats:
    """Return the expected count of each [state, action] in an episode of at most `max_steps`.

    `policy` is [state, action] -> its probability. The expected total of any quantity, such as the
    reward, is its sum weighted by these counts.
    """
    weights = policy[..., None] * model.probabilities * ~model.terminated
    edges = np.nonzero(weights)
    chain = MarkovChain(edges[0], model.next_states[edges], weights[edges])
    return count_state_visits(chain, get_start_distribution(model), max_steps)[:, None] * policy
