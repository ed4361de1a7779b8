"""The dynamics of mazes under a set of rules, as a `TabularModel`."""

import numpy as np

from engine.environments.tabular import TabularModel
from engine.mazes.cells import Cell
from engine.mazes.maze_set import MazeSet
from engine.mazes.rules import MazeRules


def create_maze_model(maze_set: MazeSet, rules: MazeRules, return_state: int) -> TabularModel:
    """Create the model of `maze_set`. With `rules.pit_returns`, a pit leads to `return_state`.

    The player never acts in a goal, a pit or a wall. Those states are absorbing, with value 0.
    """
    directions, probabilities = rules.get_branches()
    next_states = maze_set.next_state[:, directions]
    entered = maze_set.cell_at[next_states]
    rewards, terminated = rules.cell_rewards[entered], rules.cell_terminates[entered]
    if rules.pit_returns:
        next_states[entered == Cell.PIT] = return_state
    absorbing = np.flatnonzero(maze_set.cell_at != Cell.FLOOR)
    next_states[absorbing] = absorbing[:, None, None]
    rewards[absorbing], terminated[absorbing] = 0, True
    return TabularModel(
        np.broadcast_to(probabilities, next_states.shape).copy(),
        next_states,
        rewards,
        terminated,
        maze_set.starts,
    )
