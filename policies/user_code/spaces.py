"""A task as a user's agent sees it: Gymnasium's spaces, and the environment's own observations."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from engine.environments.bandit import BanditTask
from engine.environments.interfaces import Discrete, Environment, Observation, Task
from policies.gym.spaces import has_large_image, restore_observation
from policies.gym.task import GymTask


class AgentSpaces(NamedTuple):
    observation_space: spaces.Space[Any]
    action_space: spaces.Discrete
    convert_state: Callable[[Observation], Any]  # from the task's form to the agent's

    def create_native_environment(self, task: Task, max_steps: int) -> Environment | None:
        """Create an environment of `task` whose states need no conversion, or return None."""
        space = self.observation_space
        if isinstance(task, GymTask) and isinstance(space, spaces.Box) and len(space.shape) == 1:
            return task.create_native_environment(max_steps)
        return None


def create_agent_spaces(task: Task) -> AgentSpaces:
    space, actions = task.observation_space, spaces.Discrete(task.action_count)
    observations: spaces.Space[Any]
    if isinstance(task, BanditTask):  # its observations serve only to count optimal pulls
        return AgentSpaces(spaces.Discrete(1), actions, lambda state: 0)
    if isinstance(task, GymTask):
        observations, actions = task.create_gym_spaces()
    elif isinstance(space, Discrete):
        observations = spaces.Discrete(space.n)
    else:
        observations = spaces.Box(space.low.astype(np.float32), space.high.astype(np.float32))
    return AgentSpaces(observations, actions, _create_converter(task, observations))


def _create_converter(task: Task, space: spaces.Space[Any]) -> Callable[[Observation], Any]:
    if has_large_image(space):
        return attrgetter("original")
    if not isinstance(task.observation_space, Discrete):
        return partial(restore_observation, space)
    if not isinstance(task, GymTask):
        return int
    finite: Any = task.gym.observations
    decoded = [finite.decode_state(state) for state in range(finite.space.n)]
    if isinstance(space, spaces.Discrete):
        return decoded.__getitem__
    return lambda state: restore_observation(space, np.ravel(decoded[state]))
