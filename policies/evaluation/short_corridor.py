"""Exact evaluation in the short corridor, where the best policy is stochastic."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats
from engine.environments import short_corridor
from engine.environments.interfaces import Discrete, Task
from engine.settings import Value
from policies.core.policy import Policy
from policies.evaluation.model import ModelEvaluator


class _HiddenTask:
    """A `ModelTask` whose states are the cells."""

    model = short_corridor.HIDDEN_MODEL
    max_steps = short_corridor.MAX_STEPS
    observation_space = Discrete(len(short_corridor.NEXT_CELLS))


class ShortCorridorEvaluator(ModelEvaluator):
    """The optimum is that of the policies that act alike in every cell."""

    def __init__(self, task: Task) -> None:
        super().__init__(_HiddenTask())

    def tabulate_policy(self, policy: Policy) -> Floats:
        return _repeat_for_cells(policy.get_action_probabilities(short_corridor.OBSERVATION))

    def _compute_optimal_return(self) -> float:
        right = short_corridor.BEST_RIGHT_PROBABILITY
        return self._compute_return(_repeat_for_cells(np.array([1 - right, right])))


def _repeat_for_cells(probabilities: Floats) -> Floats:
    return np.tile(probabilities, (len(short_corridor.NEXT_CELLS), 1))


def list_warnings(algorithm: str, task: Task, settings: Mapping[str, Value]) -> list[str]:
    if algorithm == "reinforce":
        return []
    if algorithm == "actor-critic":
        return [
            "The critic cannot tell the cells apart, so it credits only the last move, which is "
            "always right. The policy will pass the best one and get worse. Use reinforce."
        ]
    return [
        "The cells look alike, so a greedy policy takes one action in all of them and never "
        "reaches the goal. Use reinforce, which learns a stochastic policy."
    ]
