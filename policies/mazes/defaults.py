"""Default settings that are derived from a maze and its rules.

They depend on the length of the shortest route, the number of cells and whether a pit can be
reached. A learner is given these settings alone: no route, target or action.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from engine import Maze
from engine.environments.maze import SINGLE_MAZE_MODES, MazeTask
from engine.environments.tabular import MAX_EPISODE_STEPS
from engine.mazes.cells import Cell
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.modes import get_training_mazes
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from engine.settings import Value
from engine.solvers.shortest_path import compute_distances, compute_route_return

MIN_GOAL_WEIGHT = 1e-14  # a smaller discount ** steps is lost in the rounding of a float64 value
LONG_ROUTE_STEPS = 25
SMALL_MAZE_CELLS = 40
LARGE_MAZE_CELLS = 400

# The targets of the first group involve no sampled action, so only slip makes them random.
_EXPECTED_TARGETS = ("q-learning", "double-q-learning", "expected-sarsa", "dyna-q", "dyna-q-plus")
_SAMPLED_TARGETS = ("sarsa", "n-step-sarsa", "sarsa-lambda")

Settings = dict[str, Value]


class MazeProfile(NamedTuple):
    route_length: int  # of the shortest route from the farthest start; 0 if there is none
    cell_count: int  # the floor cells from which a goal can be reached
    pit_distance: int  # from the maze's own start; below 1 if no pit can be reached


@lru_cache(maxsize=8)
def measure_maze(mode: str, maze: Maze) -> MazeProfile:
    maze_set = get_training_mazes(mode, maze)
    distances = compute_distances(maze_set)
    return MazeProfile(
        int(distances[maze_set.starts].max(initial=0)),
        int(np.count_nonzero(distances > 0)),
        int(compute_distances(maze_set, Cell.PIT)[maze.player]),
    )


def derive_defaults(
    algorithm: str, task: MazeTask, defaults: Mapping[str, Any], overrides: Mapping[str, Value]
) -> Settings:
    """Return values that replace the recipe's `defaults`, given the user's valid `overrides`."""
    if algorithm == "dqn":  # prioritized replay is biased once transitions are random
        return {"importance_weights": True} if task.slip else {}
    is_book_task = (task.board, task.rules) == (BOOK_MAZE, DEFAULT_RULES)
    if is_book_task or task.mode not in SINGLE_MAZE_MODES or "discount" not in defaults:
        return {}
    profile = measure_maze(task.mode, task.board)
    if not profile.route_length:
        return {}
    derived = _Derivation(algorithm, task, defaults, profile).derive_settings()
    if overrides.get("episodes") not in (None, derived.get("episodes")):
        derived.pop("until", None)  # the user's number of episodes is to be run in full
    return derived


class _Derivation:
    def __init__(
        self, algorithm: str, task: MazeTask, defaults: Mapping[str, Any], profile: MazeProfile
    ) -> None:
        self._algorithm = algorithm
        self._task = task
        self._defaults = defaults
        self._route_length, self._cell_count, pit_distance = profile
        self._has_pit = pit_distance > 0 and not task.pit_returns  # one that ends an episode
        self._steps = math.ceil(self._route_length / max(1 - task.slip, 0.25))  # expected, roughly
        self._discount_limit = _compute_discount_limit(task) if self._has_pit else 1.0

    def derive_settings(self) -> Settings:
        algorithm, task, defaults, steps = self._algorithm, self._task, self._defaults, self._steps
        if algorithm == "planner":  # it resolves a route of any length at any discount
            return {"discount": min(defaults["discount"], self._discount_limit)}
        discount = self._derive_discount()
        derived: Settings = {"discount": discount}
        if "threshold" in defaults:  # sweeps go on until the goal's value has reached the start
            return derived | {"threshold": max(1e-12, _round_down(min(1e-6, discount**steps / 10)))}
        if algorithm == "monte-carlo-es":  # each average must outweigh its early, aimless returns
            episodes = min(2_000_000, 30 * steps * self._cell_count)
            return derived | {"episodes": max(defaults["episodes"], episodes)}

        derived["max_moves"] = _limit_moves(max(500, 20 * steps))
        if task.rules != DEFAULT_RULES and task.goal_reward + steps * task.step_reward > 0:
            derived["initial_value"] = task.goal_reward  # 0 is too low to encourage exploration
        if "bonus" in defaults:  # it must stay below the differences between actions at the start
            derived["bonus"] = _round_down(defaults["bonus"] * min(1, 10 * discount**steps))
        if algorithm == "monte-carlo":
            derived |= self._derive_monte_carlo()
        elif algorithm in _EXPECTED_TARGETS + _SAMPLED_TARGETS:
            derived |= self._derive_temporal_difference()
        return derived

    def _derive_discount(self) -> float:
        task = self._task
        # The goal keeps about a seventh of its worth over the whole route.
        discount: float = max(self._defaults["discount"], round(1 - 2 / self._steps, 4))
        if task.slip:  # a safe route can take many times as long as the shortest
            discount = max(discount, 0.99)
        goal_return = compute_route_return(np.array(self._steps), Cell.GOAL, discount, task)
        # Monte Carlo's early returns seldom include the goal, however near it is.
        is_pit_tempting = goal_return < task.pit_reward / 2 or "monte-carlo" in self._algorithm
        if is_pit_tempting and self._discount_limit**self._route_length > MIN_GOAL_WEIGHT:
            return min(discount, self._discount_limit)
        return discount

    def _derive_temporal_difference(self) -> Settings:
        task, cell_count, episodes = self._task, self._cell_count, self._defaults["episodes"]
        is_sampled = self._algorithm in _SAMPLED_TARGETS
        is_sensitive = is_sampled and (self._algorithm != "sarsa" or cell_count > SMALL_MAZE_CELLS)
        derived: Settings = {}
        if self._steps > LONG_ROUTE_STEPS or cell_count > LARGE_MAZE_CELLS:
            # At a step size of 1, outdated values tie exactly with true ones and are not retested.
            derived |= {"epsilon": 0.1, "step_size": 0.05 if is_sampled else 0.9}
            # A pit cuts episodes short, and with many starts every cell's value must be exact.
            episodes_per_cell = 10 if self._has_pit or task.mode == "player" else 2
            if "planning_steps" in self._defaults:
                episodes_per_cell //= 2
            episodes = max(episodes, episodes_per_cell * cell_count)
            if is_sampled:
                episodes = max(4 * episodes, 60 * self._steps)
        elif self._has_pit and is_sensitive:
            # With a larger step size, one exploratory fall can turn the greedy route into a loop.
            derived |= {"epsilon": 0.2, "step_size": 0.01}
            episodes = max(episodes, 40_000)
        if task.slip:
            derived["step_size"] = 0.02 if is_sampled else 0.05
            episodes = max(2 * episodes, 10 * self._defaults["episodes"])
        is_exact = self._algorithm == "q-learning" and task.rules == DEFAULT_RULES
        if is_exact and cell_count > LARGE_MAZE_CELLS:  # a generous limit then costs nothing
            derived["until"] = 1.0
            episodes *= 5
        return derived | {"episodes": episodes}

    def _derive_monte_carlo(self) -> Settings:
        if not self._has_pit:
            return {
                "step_size": 0.02,
                "epsilon": 0.05,
                "epsilon_floor": None,
                "max_moves": _limit_moves(max(500, 40 * self._steps)),  # to find the goal by chance
                "episodes": max(3000, 10 * self._cell_count),
            }
        # Almost every long episode ends in a pit, which hides where the goal is. A short one ends
        # on an optimistic estimate instead, which draws the agent to cells that it has not visited.
        return {
            "step_size": 0.005,
            "epsilon": 0.2,
            "epsilon_floor": None,
            "max_moves": _limit_moves(1.2 * self._steps),
            "initial_value": self._task.goal_reward,
            "episodes": 200_000,
        }


def _compute_discount_limit(rules: MazeRules) -> float:
    """Return the discount at which endless wandering costs 95% of a pit under `rules`, or 1.

    A little above it, a pit becomes a better choice than a distant goal.
    """
    if not 0.95 * rules.pit_reward < rules.step_reward < 0:
        return 1.0
    complement = rules.step_reward / (0.95 * rules.pit_reward)
    return round(1 - complement, 2 - math.floor(math.log10(complement)))  # three digits of it


def _round_down(value: float) -> float:
    """Round `value` down to a power of ten, which reads better as a default."""
    return float(f"1e{math.floor(math.log10(value))}") if value > 0 else 0.0


def _limit_moves(move_count: float) -> int:
    return min(MAX_EPISODE_STEPS, math.ceil(move_count))
