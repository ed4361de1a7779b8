"""The exact solver for mazes. It evaluates policies and finds solvable start states."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.environments.tabular import compute_expected_rewards
from engine.errors import InputError
from engine.mazes.cells import Cell
from engine.mazes.dynamics import create_maze_model
from engine.mazes.maze import Maze
from engine.mazes.maze_set import MazeSet
from engine.mazes.rules import DEFAULT_RULES, MazeRules

UNREACHABLE = -1
MAX_SWEEPS = 100_000  # several times the longest route of the largest maze


def compute_distances(maze_set: MazeSet, target: Cell = Cell.GOAL) -> Ints:
    """Return each state's step count to the nearest `target` cell, by breadth-first search."""
    distance = np.full(len(maze_set.cell_at), UNREACHABLE)
    unvisited = maze_set.cell_at == Cell.FLOOR
    frontier = np.flatnonzero(maze_set.cell_at == target)
    step_count = 0
    while len(frontier):
        distance[frontier] = step_count
        unvisited[frontier] = False
        neighbors = maze_set.next_state[frontier]  # every step is reversible
        frontier = np.unique(neighbors[unvisited[neighbors]])
        step_count += 1
    return distance


def find_shortest_route(maze: Maze) -> list[int] | None:
    """Return the cells entered on a shortest route to the nearest goal; None if there is none."""
    maze_set = MazeSet.from_mazes(maze)
    distance = compute_distances(maze_set)
    if distance[maze.player] == UNREACHABLE:
        return None
    route = [maze.player]
    while remaining := distance[route[-1]]:
        next_states = maze_set.next_state[route[-1]].tolist()
        route.append(next(state for state in next_states if distance[state] == remaining - 1))
    return route[1:]


def with_winnable_starts(maze_set: MazeSet) -> MazeSet:
    """Return `maze_set` with a start on every floor cell from which a goal is reachable."""
    return replace(maze_set, starts=np.flatnonzero(compute_distances(maze_set) > 0))


def compute_optimal_q_values(
    maze_set: MazeSet, discount: float, rules: MazeRules = DEFAULT_RULES
) -> Floats:
    """Return the optimal value of each [state, action], by value iteration; 0 except on floor.

    With `rules.pit_returns`, `maze_set` holds one maze and its start. With a `discount` of 1 and a
    negative step reward, a cell from which no episode terminates has the value minus infinity.
    """
    rules.check_discount(discount)
    return_state = int(maze_set.starts[0]) if rules.pit_returns else 0
    if discount == 1 and rules.pit_returns and compute_distances(maze_set)[return_state] < 0:
        raise InputError("discount must be below 1, since no episode from the start terminates")
    model = create_maze_model(maze_set, rules, return_state)
    # With the state as the last axis, the sums and maxima below run over contiguous rows.
    next_states = model.next_states.T.copy()
    expected_rewards = compute_expected_rewards(model).T.copy()
    next_value_weights = (discount * model.probabilities * ~model.terminated).T.copy()
    value = _estimate_values(maze_set, discount, rules)
    for _ in range(MAX_SWEEPS):
        q: Floats = expected_rewards + (next_value_weights * value[next_states]).sum(axis=0)
        previous, value = value, q.max(axis=0)
        if np.allclose(value, previous, rtol=1e-13, atol=1e-10):
            return q.T
    raise InputError(
        f"the exact values do not converge in {MAX_SWEEPS:,} sweeps; lower the discount"
    )


def _estimate_values(maze_set: MazeSet, discount: float, rules: MazeRules) -> Floats:
    """Return each state's best of three returns: never ending, or the nearest goal or pit.

    From zeros, value iteration would take a sweep for each step of the longest route.
    """
    if discount == 1 and rules.step_reward == 0:
        return np.zeros(len(maze_set.cell_at))  # an overestimate would be a fixed point too
    endless_return = rules.step_reward / (1 - discount) if discount < 1 else -np.inf
    value = np.full(len(maze_set.cell_at), endless_return)
    for target in (Cell.GOAL, Cell.PIT):
        distance = compute_distances(maze_set, target)
        route_return = compute_route_return(distance.clip(min=1), target, discount, rules)
        value = np.where(distance > 0, np.maximum(value, route_return), value)
    return np.where(maze_set.cell_at == Cell.FLOOR, value, 0)


def compute_route_return(length: Ints, target: Cell, discount: float, rules: MazeRules) -> Floats:
    """Return the discounted return of `length` steps, of which the last enters a `target` cell."""
    final_weight = discount ** (length - 1.0)
    step_weight = (1 - final_weight) / (1 - discount) if discount < 1 else length - 1
    returns: Floats = rules.step_reward * step_weight + rules.cell_rewards[target] * final_weight
    return returns
