"""Graph searches over the transitions of a `TabularModel`."""

import numpy as np

from engine.arrays import Bools, Ints
from engine.environments.tabular import TabularModel, compute_expected_rewards


def find_reachable_states(model: TabularModel) -> Bools:
    """Return the mask of the states of `model` in which an episode can take an action."""
    continues = (model.probabilities > 0) & ~model.terminated
    return _search_graph(
        np.nonzero(continues)[0], model.next_states[continues], model.start_states, len(continues)
    )


def find_terminating_states(model: TabularModel, is_taken: Bools) -> Bools:
    """Return the mask of the states that can terminate by the [state, action] mask `is_taken`."""
    is_possible = (model.probabilities > 0) & is_taken[..., None]
    continues = is_possible & ~model.terminated
    last_states = np.flatnonzero((is_possible & model.terminated).any(axis=(1, 2)))
    return _search_graph(
        model.next_states[continues], np.nonzero(continues)[0], last_states, len(continues)
    )


def _search_graph(sources: Ints, targets: Ints, roots: Ints, state_count: int) -> Bools:
    """Return the mask of the states reachable from `roots` by edges `sources` to `targets`."""
    neighbors: list[list[int]] = [[] for _ in range(state_count)]
    for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
        neighbors[source].append(target)
    is_found, stack = [False] * state_count, roots.tolist()
    while stack:
        if not is_found[state := stack.pop()]:
            is_found[state] = True
            stack += neighbors[state]
    return np.array(is_found)


def find_costless_loop_states(model: TabularModel, is_available: Bools) -> Bools:
    """Return the mask of the states from which `is_available` actions can loop at no cost."""
    is_possible = model.probabilities > 0
    is_costless = compute_expected_rewards(model) >= 0
    can_loop = is_available & is_costless & ~(is_possible & model.terminated).any(axis=2)
    while True:
        states: Bools = np.any(can_loop, axis=1)
        can_leave = can_loop & (is_possible & ~states[model.next_states]).any(axis=2)
        if not can_leave.any():
            return states
        can_loop &= ~can_leave
