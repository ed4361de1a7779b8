"""What an agent in Watch must fit: a maze, its rules and a discount."""

from typing import NamedTuple

from engine import Maze
from engine.environments.maze import is_book_board
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from engine.solvers.shortest_path import find_shortest_route
from policies.presets.maze import OWN_MAZE_RECIPE
from policies.runs.maze_runs import create_maze_task, get_discount
from policies.runs.run import RunInfo
from policies.training.job import Job

TABLE_RECIPE = "q-learning"  # for changed rules, some of which the planner cannot represent


class MazeProblem(NamedTuple):
    maze: Maze
    rules: MazeRules = DEFAULT_RULES
    discount: float | None = None  # None accepts an agent with any discount

    @property
    def is_standard(self) -> bool:
        """Whether the networks that solve many mazes were trained for these rules."""
        return self.rules == DEFAULT_RULES and self.discount is None

    def has_rules_of(self, info: RunInfo) -> bool:
        return self.rules == create_maze_task(info).rules and self.discount in (
            None,
            get_discount(info),
        )

    def is_trained_by(self, info: RunInfo) -> bool:
        if "maze" not in info.environment_spec.provides:
            return False
        if not (create_maze_task(info).covers_maze(self.maze) and self.has_rules_of(info)):
            return False
        # A pit that returns to the start makes the start part of the dynamics.
        return not self.rules.pit_returns or create_maze_task(info).board.player == self.maze.player

    def create_base_job(self) -> Job:
        """Create a job with the recipe for this problem, but without its maze and its rules."""
        if not self.is_standard:
            return Job.from_names("maze", TABLE_RECIPE)
        return Job.from_names("maze", None if is_book_board(self.maze) else OWN_MAZE_RECIPE)

    def create_table_job(self) -> Job | None:
        """Create the job that trains a table, or None if no goal is reachable. This can be slow."""
        if find_shortest_route(self.maze) is None:
            return None
        settings = self.rules.get_rule_settings() | {"mode": "player"}
        if self.discount is not None:
            settings["discount"] = self.discount
        return Job.from_names("maze", TABLE_RECIPE, self.maze, **settings)
