"""A policy's greedy episode on a maze, and the solver's route. Either may be slow to compute."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine import Maze
from engine.arrays import Floats
from engine.mazes.cells import GOAL_REWARD, MOVE_REWARD, Outcome
from engine.mazes.dynamics import create_maze_model
from engine.mazes.maze_set import MazeSet
from engine.mazes.rollout import Step, get_outcome, roll_out
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from engine.solvers.shortest_path import find_shortest_route
from engine.solvers.value_iteration import compute_optimal_return
from policies.core.policy import Policy
from policies.mazes.policy import MazePolicy


@dataclass(frozen=True, eq=False)
class MazePlan:
    shortest_route: list[int] | None  # None if no goal is reachable
    incompatibility: str | None = None  # why the policy cannot read the maze
    preferences: Floats | None = None  # [cell, action] -> Q less `baseline`
    baseline: float = 0.0
    steps: Sequence[Step] = ()
    outcome: Outcome | None = None
    episode_return: float = 0.0
    has_values: bool = True  # as in `Model`

    @property
    def shortest_route_return(self) -> float | None:
        """The return of the shortest route under the default rules."""
        route = self.shortest_route
        return GOAL_REWARD + MOVE_REWARD * (len(route) - 1) if route else None


def compute_plan(
    maze: Maze,
    policy: Policy | None,
    prefix: Sequence[Step] = (),
    rules: MazeRules = DEFAULT_RULES,
    seed: int = 0,
) -> MazePlan:
    """Roll out `policy` after the steps in `prefix`. `seed` decides which steps slip."""
    shortest_route = find_shortest_route(maze)
    if not isinstance(policy, MazePolicy):
        return MazePlan(shortest_route)
    if incompatibility := policy.find_incompatibility(maze):
        return MazePlan(shortest_route, incompatibility)
    preferences = _compute_preferences(policy, maze)
    steps = roll_out(maze, preferences.argmax(axis=1), prefix, rules, seed)
    return MazePlan(
        shortest_route,
        preferences=preferences,
        baseline=policy.baseline,
        has_values=policy.model.has_values,
        steps=steps,
        outcome=get_outcome(maze, steps),
        episode_return=sum(step.reward for step in steps),
    )


@lru_cache(maxsize=4)
def compute_best_return(maze: Maze, rules: MazeRules) -> float:
    """Return the greatest mean undiscounted return on `maze`, within the step limit of `rules`."""
    model = create_maze_model(MazeSet.from_mazes(maze), rules, maze.player)
    is_available = np.ones(model.next_states.shape[:2], bool)
    return compute_optimal_return(model, rules.get_step_limit(len(maze.cells)), is_available)


# Cached for undo, rewinding and rematches, which return to a recent maze.
_compute_preferences = lru_cache(maxsize=8)(MazePolicy.compute_preferences)
