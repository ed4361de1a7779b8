"""The expected number of visits of a Markov chain to each state within a number of steps."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints

MAX_DENSE_STATES = 128  # up to here, squaring the transition matrix beats stepping through time
_BLOCK_STEPS = 32
_MAX_RESTRICTED_BLOCKS = 32
_NEGLIGIBLE_MASS = 1e-17  # below the rounding error of a probability
_MIN_VISITS = 1e-22  # in a block, for a state to be part of the next restricted chain


class MarkovChain(NamedTuple):
    """A chain's transitions as edges. A state's missing probability is of termination."""

    sources: Ints
    targets: Ints
    probabilities: Floats


def count_state_visits(chain: MarkovChain, start: Floats, step_count: int) -> Floats:
    """Return the sum of the first `step_count` state distributions of `chain`, from `start`."""
    (sources, targets, probabilities), state_count = chain, len(start)
    if (probabilities == 1).all():
        successors = np.full(state_count + 1, state_count)  # the extra state follows termination
        successors[sources] = targets
        return _sum_by_doubling(
            np.append(start, 0),
            successors,
            step_count,
            propagate=lambda mass, successors: np.bincount(successors, mass, len(mass)),
            square=lambda successors: successors[successors],
        )[:-1]
    if state_count <= MAX_DENSE_STATES:
        matrix = np.zeros((state_count, state_count))
        np.add.at(matrix, (sources, targets), probabilities)
        return _sum_by_doubling(start, matrix, step_count, np.matmul, lambda each: each @ each)
    pairs, inverse = np.unique(sources * state_count + targets, return_inverse=True)
    merged: Any = *np.divmod(pairs, state_count), np.bincount(inverse, probabilities)
    return _sum_by_stepping(MarkovChain(*merged), start, step_count)


def _sum_by_doubling(
    start: Floats,
    transitions: Any,
    step_count: int,
    propagate: Callable[[Floats, Any], Any],
    square: Callable[[Any], Any],
) -> Floats:
    total, block = np.zeros(len(start)), start
    for bit in range(step_count.bit_length()):  # `block` and `transitions` cover 2**bit steps
        if step_count >> bit & 1:
            total = block + propagate(total, transitions)
        block = block + propagate(block, transitions)
        transitions = square(transitions)
    return total


def _sum_by_stepping(chain: MarkovChain, mass: Floats, remaining: int) -> Floats:
    """Return the visits to each state in `remaining` steps of `chain` from the distribution `mass`.

    A poor policy stays for thousands of steps in a few of the states. So after each block of steps,
    only the visited states are stepped, until probability mass would leave them.
    """
    total = np.zeros(len(mass))
    while remaining:
        if np.abs(_take_steps(chain, mass, 1)[1] - mass).sum() < _NEGLIGIBLE_MASS:
            return total + remaining * mass  # it is stationary, or has terminated
        visits, mass = _take_steps(chain, mass, step_count := min(remaining, _BLOCK_STEPS))
        total, remaining = total + visits, remaining - step_count

        states = np.flatnonzero(visits + mass > _MIN_VISITS)
        restricted, exit_probabilities = _restrict_chain(chain, states, len(mass))
        restricted_mass, mass = mass[states], np.zeros(len(mass))
        for _ in range(min(remaining // _BLOCK_STEPS, _MAX_RESTRICTED_BLOCKS)):
            visits, next_mass = _take_steps(restricted, restricted_mass, _BLOCK_STEPS)
            if visits @ exit_probabilities > _NEGLIGIBLE_MASS or visits.sum() < _NEGLIGIBLE_MASS:
                break
            total[states] += visits
            restricted_mass, remaining = next_mass, remaining - _BLOCK_STEPS
        mass[states] = restricted_mass
    return total


def _take_steps(chain: MarkovChain, mass: Any, step_count: int) -> tuple[Floats, Floats]:
    """Return each state's visits in `step_count` steps from `mass`, and the final distribution."""
    visits = np.zeros(len(mass))
    for _ in range(step_count):
        visits += mass
        mass = np.bincount(chain.targets, chain.probabilities * mass.take(chain.sources), len(mass))
    return visits, mass


def _restrict_chain(chain: MarkovChain, states: Ints, state_count: int) -> tuple[MarkovChain, Any]:
    """Return `chain` among `states`, renumbered from 0, and each one's probability of leaving."""
    indices = np.full(state_count, -1)
    indices[states] = np.arange(len(states))
    sources, targets = indices[chain.sources], indices[chain.targets]
    stays, leaves = (sources >= 0) & (targets >= 0), (sources >= 0) & (targets < 0)
    restricted = MarkovChain(sources[stays], targets[stays], chain.probabilities[stays])
    return restricted, np.bincount(sources[leaves], chain.probabilities[leaves], len(states))
