"""The model that an environment publishes as `P`.

Nothing obliges an environment to follow it: a wrapper can change rewards, and Taxi's fickle
passenger is not in `P`. So it is used only after `is_true_model`.
"""

from collections import Counter, defaultdict
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.wrappers import OrderEnforcing, TimeLimit

from engine.arrays import Floats
from engine.environments.tabular import TabularModel, get_start_distribution
from engine.environments.tabular_task import Branch, create_model
from policies.core.gym_description import GymDescription
from policies.gym.adapters import Env, GymEnvironment

CHECK_STEPS = 20_000
START_SAMPLE_COUNT = 20_000
MAX_STANDARD_ERRORS = 6  # between a sampled count and its expectation
MODEL_SAMPLING_ENVS = (FrozenLakeEnv, CliffWalkingEnv, TaxiEnv)  # their `step` samples from `P`


def read_model(env: Env) -> TabularModel | None:
    """Return the transition model of `env`, or None if it has none in Gymnasium's own form."""
    own: Any = env.unwrapped
    try:
        states, actions = (
            range(space.start, space.start + space.n)
            for space in (own.observation_space, own.action_space)
        )
        branches = [
            [
                [
                    Branch(probability, states.index(int(next_state)), reward, terminated)
                    for probability, next_state, reward, terminated in own.P[state][action]
                ]
                for action in actions
            ]
            for state in states
        ]
        distribution = _find_start_distribution(own, states)
        model = create_model(branches, np.flatnonzero(distribution).tolist())
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    for probabilities in (model.probabilities, distribution):
        if not ((probabilities >= 0).all() and np.allclose(probabilities.sum(axis=-1), 1)):
            return None
    weights = distribution[model.start_states]
    return model._replace(start_probabilities=weights) if np.ptp(weights) else model


def _find_start_distribution(env: Any, states: range) -> Floats:
    """Return the `initial_state_distrib` of Gymnasium's own classes, or else sample the starts."""
    if hasattr(env, "initial_state_distrib"):
        return np.array(env.initial_state_distrib, float).reshape(len(states))
    env.reset(seed=0)
    starts = Counter(states.index(int(env.reset()[0])) for _ in range(START_SAMPLE_COUNT))
    if _is_likely_sample(starts, dict.fromkeys(starts, 1 / len(starts))):
        starts = Counter(set(starts))  # a uniform choice is far likelier than a nearly uniform one
    return np.array([starts[index] / starts.total() for index in range(len(states))])


def is_true_model(model: TabularModel, env: Env, description: GymDescription) -> bool:
    layer, time_limit_count = env, 0
    while isinstance(layer, gymnasium.Wrapper):
        if type(layer) not in (OrderEnforcing, TimeLimit):
            return False
        time_limit_count += type(layer) is TimeLimit
        layer = layer.env
    if time_limit_count > 1 or getattr(layer, "fickle_passenger", False):
        return False
    if type(layer) in MODEL_SAMPLING_ENVS:
        return True
    return _agrees_with_samples(model, GymEnvironment(layer, description), description.max_steps)


def _agrees_with_samples(
    model: TabularModel, environment: GymEnvironment, max_steps: int | None
) -> bool:
    """Whether exploring tries every action in every reachable state, with the results expected."""
    rng = np.random.default_rng(0)
    action_count = model.next_states.shape[1]
    visit_counts = np.zeros((len(model.next_states), action_count))
    results: defaultdict[tuple[int, int], Counter[Any]] = defaultdict(Counter)
    starts: Counter[Any] = Counter()
    state = episode_length = 0
    for _ in range(CHECK_STEPS):
        if episode_length == 0:
            state = environment.reset(rng)
            starts[state] += 1
        action = int((visit_counts[state] + rng.random(action_count)).argmin())
        next_state, reward, terminated, truncated = environment.step(action, rng)
        if truncated:
            return False
        visit_counts[state, action] += 1
        results[state, action][next_state, reward, terminated] += 1
        state, episode_length = next_state, episode_length + 1
        if terminated or episode_length == (max_steps or CHECK_STEPS // 20):
            episode_length = 0

    reachable = set(model.start_states.tolist())
    for pair, counts in results.items():
        expected: defaultdict[Any, float] = defaultdict(float)
        for branch in map(Branch, *(array[pair] for array in model[:4])):
            expected[branch[1:]] += branch.probability
            if branch.probability and not branch.terminated:
                reachable.add(branch.next_state)
        if not _is_likely_sample(counts, expected):
            return False
    return bool(visit_counts[list(reachable)].all()) and _is_likely_sample(
        starts, dict(enumerate(get_start_distribution(model)))
    )


def _is_likely_sample(counts: Counter[Any], probabilities: dict[Any, float]) -> bool:
    total = counts.total()
    return all(probabilities.get(result) for result in counts) and all(
        abs(counts[result] - total * p) <= 2 + MAX_STANDARD_ERRORS * abs(total * p * (1 - p)) ** 0.5
        for result, p in probabilities.items()
    )
