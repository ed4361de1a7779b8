"""A trained policy. An environment whose policies offer more registers a subclass."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from engine import InputError
from engine.arrays import Bools, Floats
from engine.environments.interfaces import Action, BaseTask, Box, Discrete, Observation, Space, Task
from policies.core.model import Model, Weights, compute_greedy_probabilities


@dataclass(frozen=True, eq=False)
class Policy:
    model: Model
    weights: Weights
    # `attach_task` sets these.
    observation_space: Space | None = field(default=None, kw_only=True)
    action_space: Space | None = field(default=None, kw_only=True)

    def attach_task(self, task: BaseTask) -> Self:
        """Return this policy with whatever it needs from the `task` on which it was trained."""
        if isinstance(task, Task):
            return replace(
                self, observation_space=task.observation_space, action_space=task.action_space
            )
        return self

    def get_action_values(self, observation: Observation) -> Floats:
        return self.model.compute_action_values(self.weights, observation)

    def get_action_probabilities(self, observation: Observation) -> Floats:
        """Return each action's probability: 1 for the greedy one, unless `model.is_stochastic`."""
        if self.model.is_stochastic:
            return self.model.compute_action_probabilities(self.weights, observation)
        return compute_greedy_probabilities(self.get_action_values(observation))

    def select_task_action(self, state: Observation, mask: Bools | None = None) -> Action:
        """Return the greedy action in a `Task`'s `state`, among those that `mask` allows.

        Of equally good actions, the first is taken.
        """
        if isinstance(self.action_space, Box):
            return self.model.select_actions(self.weights, np.array([state]))[0]
        values = self.get_action_values(state)
        return int((values if mask is None else np.where(mask, values, -np.inf)).argmax())

    def select_action(self, observation: Observation, mask: Bools | None = None) -> Action:
        """Return the greedy action for `observation`, in the environment's own encoding."""
        if self.observation_space is not None:
            observation = _validate_observation(self.observation_space, observation)
        return self.select_task_action(observation, mask)

    def create_preview(self, task: BaseTask) -> object:
        """Create what the view of `task` draws during training, in the worker process."""
        return self


def _validate_observation(space: Space, observation: Observation) -> Observation:
    """Return `observation` as an int or as an array of floats, or raise `InputError`."""
    try:
        values = np.asarray(observation)
    except ValueError:  # nested sequences of unequal lengths
        values = np.asarray(None)
    is_numeric = values.dtype.kind in "iuf"
    if isinstance(space, Discrete):
        if is_numeric and values.ndim == 0 and 0 <= values < space.n and values % 1 == 0:
            return int(values)
        expected = f"a whole number from 0 to {space.n - 1}"
    else:
        # Gymnasium's observations are float32, which can round a bound outwards.
        tolerance = 1e-6 * (space.high - space.low)
        low, high = space.low - tolerance, space.high + tolerance
        if is_numeric and values.shape == low.shape and np.all((low <= values) & (values <= high)):
            return values.astype(float)
        expected = f"{len(low)} numbers from {space.low.tolist()} to {space.high.tolist()}"
    raise InputError(f"an observation must be {expected}, not {observation!r}")
