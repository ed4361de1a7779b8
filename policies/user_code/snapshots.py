"""Turns a user's agent into arrays, by asking a copy of it about each state."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, cast

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Action, Box, Environment, Task
from engine.mazes.cells import Cell
from engine.mazes.maze_set import MazeSet
from policies.core.model import Parameters
from policies.core.policy import Policy
from policies.models.agent_snapshots import ActionGrid, GreedyGrid, GreedyTable, SampledGrid
from policies.models.q_table import QTable
from policies.models.recorded_episodes import MAX_STEPS, Recording, store_recordings
from policies.user_code.adapter import AgentAdapter
from policies.user_code.spaces import AgentSpaces

GRID_SIZE = 18
RECORDED_EPISODE_COUNT = 2
_BATCH_CHECK_COUNT = 50


def tabulate_values(agent: AgentAdapter, observations: Iterable[Any]) -> Floats:
    """Return `agent`'s action values for `observations`; if it has none, its greedy actions.

    Discrete ones are one-hot.
    """
    with agent.open_copy() as copy:
        if agent.has_values:
            return np.array([copy.get_action_values(each) for each in observations])
        actions = [copy.select_action(each, True) for each in observations]
    return np.eye(agent.action_count)[actions] if agent.action_count else np.array(actions)


def create_table(agent: AgentAdapter, spaces: AgentSpaces, task: Task) -> Parameters:
    model = (QTable if agent.has_values else GreedyTable).from_task(task)
    q = tabulate_values(agent, map(spaces.convert_state, range(model.rows * model.columns)))
    for state, count in enumerate(model.action_counts):
        # The agent is offered every action, and those that a state lacks act like its last one.
        q[state, count - 1] = q[state, count - 1 :].max()
    return Parameters(model, {"q": q})


def create_grid_policy(agent: AgentAdapter, spaces: AgentSpaces, task: Task) -> Policy:
    model_class = SampledGrid if agent.has_values else GreedyGrid
    model = (model_class if agent.action_count else ActionGrid)(GRID_SIZE)
    points = model.create_points(cast(Box, task.observation_space))
    q = tabulate_values(agent, map(spaces.convert_state, points))
    return Policy(model, {"observations": points, "q": q}).attach_task(task)


def tabulate_boards(agent: AgentAdapter, maze_set: MazeSet) -> Floats:
    """Return `tabulate_values` for each state of `maze_set`, and 0 where no player can stand."""
    states = np.flatnonzero(maze_set.cell_at == Cell.FLOOR)
    q, boards = (
        np.zeros((len(maze_set.cell_at), agent.action_count), np.float32),
        maze_set.observe(states),
    )
    batch = _try_batch(agent, boards) if len(boards) > _BATCH_CHECK_COUNT else None
    q[states] = tabulate_values(agent, boards) if batch is None else batch
    return q


def _try_batch(agent: AgentAdapter, observations: Floats) -> Floats | None:
    """Return the values of all `observations` from one call, if a network happens to allow that."""
    rows = np.linspace(0, len(observations) - 1, _BATCH_CHECK_COUNT).astype(int)
    with suppress(Exception), agent.open_copy() as copy:  # the interface promises no such call
        result = copy.instance.get_action_values(observations.copy())
        values: Floats = np.array(result.detach().numpy() if hasattr(result, "detach") else result)
        expected = [copy.get_action_values(each) for each in observations[rows]]
        if values.shape == (len(observations), agent.action_count) and np.isfinite(values).all():
            return values if np.allclose(values[rows], expected, 1e-4, 1e-4) else None
    return None


def record_episodes(
    agent: AgentAdapter, spaces: AgentSpaces, environment: Environment, task: Task
) -> Parameters:
    """Record greedy episodes of `agent`, from the seeds that Watch starts with."""
    recordings = []
    with agent.open_copy() as copy:
        for seed in range(RECORDED_EPISODE_COUNT):
            rng, episode_return = np.random.default_rng(seed), 0.0
            actions, values = list[Action](), list[Floats]()
            state, flags = environment.reset(rng), [False]
            while not any(flags) and len(actions) < min(task.max_steps, MAX_STEPS):
                if agent.has_values:
                    values.append(copy.get_action_values(spaces.convert_state(state)))
                actions.append(copy.select_action(spaces.convert_state(state), True))
                state, reward, *flags = environment.step(actions[-1], rng)
                episode_return += reward
            recordings.append(Recording(seed, actions, episode_return, values))
    return store_recordings(recordings, task)
