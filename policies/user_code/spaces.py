"""A task as a user's agent sees it: Gymnasium's spaces, and the environment's own observations."""

import math
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from engine.environments.bandit import BanditTask
from engine.environments.interfaces import Discrete, Environment, Observation, Space, Task
from engine.environments.maze import MazeTask
from policies.gym.spaces import has_large_image, restore_observation
from policies.gym.task import GymTask


class AgentSpaces(NamedTuple):
    observation_space: spaces.Space[Any]
    action_space: Any
    convert_state: Callable[[Observation], Any]  # from the task's form to the agent's

    def create_native_environment(self, task: Task, max_steps: int) -> Environment | None:
        """Create an environment of `task` whose states need no conversion, or return None."""
        space = self.observation_space
        if isinstance(task, GymTask) and isinstance(space, spaces.Box) and len(space.shape) == 1:
            return task.create_native_environment(max_steps)
        return None


def is_tabular(task: Task) -> bool:
    """Return whether a table can hold the policy of a user's agent on `task`."""
    return isinstance(task.observation_space, Discrete) and isinstance(task.action_space, Discrete)


def has_board_observations(task: Task) -> bool:
    """Return whether the board changes, so that an agent must see it, and not only its own cell."""
    return isinstance(task, MazeTask) and task.mode == "random"


def _convert_space(space: Space) -> spaces.Discrete | spaces.Box:
    if isinstance(space, Discrete):
        return spaces.Discrete(space.n)
    return spaces.Box(space.low.astype(np.float32), space.high.astype(np.float32))


def create_agent_spaces(task: Task) -> AgentSpaces:
    observations, actions = map(_convert_space, (task.observation_space, task.action_space))
    if isinstance(task, BanditTask):  # its observations serve only to count optimal pulls
        return AgentSpaces(spaces.Discrete(1), actions, lambda state: 0)
    if isinstance(task, MazeTask) and has_board_observations(task):
        planes, maze_set = spaces.Box(0, 1, (math.prod(task.plane_shape),)), task.maze_set
        return AgentSpaces(planes, actions, lambda state: maze_set.observe(np.array([state]))[0])
    if isinstance(task, GymTask):
        observations, actions = task.create_gym_spaces()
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
