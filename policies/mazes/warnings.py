"""Warnings, before training, that a maze's rewards do not favor its goal."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.environments.maze import MazeTask
from engine.mazes.cells import Cell
from engine.mazes.maze_set import MazeSet
from engine.mazes.rollout import roll_out
from engine.mazes.rules import DEFAULT_RULES
from engine.settings import Value
from engine.solvers.shortest_path import compute_optimal_q_values, compute_route_return
from policies.mazes.defaults import MIN_GOAL_WEIGHT, measure_maze

TOLERANCE = 1e-9


def list_warnings(algorithm: str, task: MazeTask, settings: Mapping[str, Value]) -> list[str]:
    """Return warnings about the rewards of `task`, judged on its one board or on the book's."""
    rules, discount = task.rules, float(settings.get("discount") or 0)
    length, _, pit_distance = measure_maze("static", task.board)
    if length < 1 or "discount" not in settings:
        return []

    def compute_return(target: Cell, distance: int, discount: float) -> float:
        return float(compute_route_return(np.array(distance), target, discount, rules))

    goal_return = compute_return(Cell.GOAL, length, discount)
    endless_return = rules.step_reward / (1 - discount) if discount < 1 else 0.0
    if discount == 1 and rules.step_reward < 0:
        endless_return = -np.inf
    pit_limit = 0 if rules.pit_returns else endless_return + TOLERANCE
    has_tempting_pit = pit_distance > 0 and rules.pit_reward > pit_limit
    if has_tempting_pit and (where := _find_where_pit_is_best(task, discount)):
        return [
            f"With these rewards and discount {discount:g}, a pit is the best choice {where}, so "
            "an agent that learns well will enter it. Lower the pit reward to prevent that."
        ]
    if rules.goal_reward < endless_return or (discount == 1 and goal_return < endless_return):
        return [
            f"With these rewards and discount {discount:g}, wandering for ever is worth more than "
            "the goal, so an agent that learns well will avoid it."
        ]
    if rules.step_reward and discount ** (length - 1) < MIN_GOAL_WEIGHT and algorithm != "planner":
        return [
            f"At discount {discount:g}, a goal that is {length:,} moves away has no effect on the "
            "values at the start. Raise the discount."
        ]
    is_scored_by_return = rules != DEFAULT_RULES and not rules.pit_returns and pit_distance > 0
    if is_scored_by_return and (
        compute_return(Cell.PIT, pit_distance, 1) > compute_return(Cell.GOAL, length, 1)
    ):
        return [
            "Without discounting, a pit pays more than the goal. The score compares undiscounted "
            "returns, so it will be low for an agent that reaches the goal."
        ]
    return []


def _find_where_pit_is_best(task: MazeTask, discount: float) -> str:
    """Return where a pit is optimal in `task`, such as "from the start", or "" if nowhere."""
    board, maze_set = task.board, MazeSet.from_mazes(task.board)
    q: Floats = compute_optimal_q_values(maze_set, discount, task.rules)
    enters_pit = maze_set.cell_at[maze_set.next_state] == Cell.PIT
    best_other = np.where(enters_pit, -np.inf, q).max(axis=1)
    prefers_pit = (q.max(axis=1) > best_other + TOLERANCE) & (maze_set.cell_at == Cell.FLOOR)
    steps = roll_out(board, q.argmax(axis=1), rules=replace(task.rules, slip=0.0))
    if any(prefers_pit[step.origin] for step in steps):
        return "from the start"
    return "from some starts" if task.mode != "static" and prefers_pit.any() else ""
