"""A trained agent for a Gymnasium environment."""

from dataclasses import dataclass, replace
from typing import Any, Self

from engine.arrays import Bools
from engine.environments.interfaces import BaseTask
from policies.core.gym_description import GymDescription
from policies.core.policy import Policy
from policies.gym.task import GymTask


@dataclass(frozen=True, eq=False)
class GymPolicy(Policy):
    """A policy whose `select_action` takes Gymnasium's observations.

    The other methods take the task's states.
    """

    gym: GymDescription | None = None  # set by `attach_task`

    def attach_task(self, task: BaseTask) -> Self:
        assert isinstance(task, GymTask)
        return replace(super().attach_task(task), gym=task.gym)

    def select_action(self, observation: Any, mask: Bools | None = None) -> Any:
        """Return the greedy action for `observation`, both in the environment's own encoding."""
        assert self.gym
        state = self.gym.observations.encode_observation(observation)
        return self.gym.decode_actions(self.select_task_action(state, mask))
