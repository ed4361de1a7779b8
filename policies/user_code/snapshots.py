"""Turns a user's agent into arrays, by asking a copy of it about each state."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Box, Task
from policies.core.model import Parameters
from policies.core.policy import Policy
from policies.models.agent_snapshots import GreedyGrid, GreedyTable, SampledGrid
from policies.models.q_table import QTable
from policies.user_code.adapter import AgentAdapter
from policies.user_code.spaces import AgentSpaces

GRID_SIZE = 18


def tabulate_values(agent: AgentAdapter, observations: Iterable[Any]) -> Floats:
    """Return `agent`'s action values for `observations`; if it has none, one-hot greedy actions."""
    with agent.open_copy() as copy:
        if agent.has_values:
            return np.array([copy.get_action_values(each) for each in observations])
        actions = [copy.select_action(each, True) for each in observations]
    return np.eye(agent.action_count)[actions]


def create_table(agent: AgentAdapter, spaces: AgentSpaces, task: Task) -> Parameters:
    model = (QTable if agent.has_values else GreedyTable).from_task(task)
    q = tabulate_values(agent, map(spaces.convert_state, range(model.rows * model.columns)))
    for state, count in enumerate(model.action_counts):
        # The agent is offered every action, and those that a state lacks act like its last one.
        q[state, count - 1] = q[state, count - 1 :].max()
    return Parameters(model, {"q": q})


def create_grid_policy(agent: AgentAdapter, spaces: AgentSpaces, space: Box) -> Policy:
    model: Any = (SampledGrid if agent.has_values else GreedyGrid)(GRID_SIZE)
    points = model.create_points(space)
    q = tabulate_values(agent, map(spaces.convert_state, points))
    return Policy(model, {"observations": points, "q": q})
