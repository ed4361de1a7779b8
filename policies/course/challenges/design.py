"""Design challenges: the user sets a maze's rules or draws its cells, and an agent responds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from engine import Maze
from engine.arrays import Floats
from engine.environments.maze import MazeTask
from engine.mazes.cells import Cell
from engine.mazes.rollout import Step, roll_out
from engine.mazes.rules import MazeRules
from engine.settings import Value
from engine.solvers.shortest_path import find_shortest_route
from engine.solvers.value_iteration import compute_visit_counts
from policies.course.challenges.challenge import Challenge, SettingsChallenge, Verdict
from policies.mazes.policy import MazePolicy
from policies.training.job import Job

HORIZON = 1000  # steps; an episode that lasts longer counts as endless
RULE_LIMITS = {
    **dict.fromkeys(("step_reward", "goal_reward", "pit_reward"), (-1000, 1000)),
    "slip": (0, 0.5),
    "discount": (0.3, 0.99),
}


def count_obstacles(maze: Maze) -> int:
    return sum(cell in (Cell.WALL, Cell.PIT) for cell in maze.cells)


@dataclass(frozen=True, eq=False)
class Behavior:
    """The route and the outcomes of a greedy agent in the user's design."""

    maze: Maze
    rules: MazeRules
    action_values: Floats  # [cell, action]
    steps: list[Step]  # of the episode in which it never slips
    end_probabilities: Floats  # [cell] -> the probability that an episode terminates there
    settings: Mapping[str, Value]
    changed_settings: frozenset[str] = frozenset()

    def get_end_probability(self, row: int, column: int) -> float:
        return float(self.end_probabilities[row * self.maze.columns + column])

    def get_setting(self, name: str) -> float:
        return float(self.settings[name] or 0)

    @property
    def obstacle_count(self) -> int:
        return count_obstacles(self.maze)

    @property
    def last_cell(self) -> Cell:
        return self.maze.cells[self.steps[-1].cell]


class Goal(NamedTuple):
    text: str
    is_met: Callable[[Behavior], bool]


def observe_agent(job: Job, policy: MazePolicy | None = None) -> Behavior:
    """Return the behavior of `policy` in the task of `job`, or else of the plan of `job`."""
    task = cast(MazeTask, job.task)
    maze, model = task.board, task.model
    if policy:
        action_values = policy.compute_preferences(maze) + policy.baseline
    else:
        learner = job.create_learner()
        while not learner.advance(learner.steps_per_call, job.config.episodes).converged:
            pass
        action_values = np.asarray(learner.get_parameters().weights["q"])
    actions = action_values.argmax(axis=1)
    visits = compute_visit_counts(model, np.eye(action_values.shape[1])[actions], HORIZON)
    endings = visits[..., None] * model.probabilities * model.terminated
    end_probabilities = np.zeros(len(maze.cells))
    np.add.at(end_probabilities, model.next_states, endings)
    steps = roll_out(maze, actions, rules=replace(task.rules, slip=0.0))
    return Behavior(maze, task.rules, action_values, steps, end_probabilities, job.settings)


@dataclass(frozen=True, eq=False, kw_only=True)
class DesignChallenge(Challenge):
    kind = "Design"

    environment: str = "maze"
    recipe: str | None = "value-iteration"
    conditions: tuple[Goal, Goal, Goal]
    exit_names: Mapping[tuple[int, int], str] = field(default_factory=dict)  # by row and column

    @property
    def goals(self) -> tuple[str, ...]:
        return tuple(goal.text for goal in self.conditions)

    def judge_behavior(self, behavior: Behavior) -> Verdict:
        if find_shortest_route(behavior.maze) is None:
            return Verdict(0, "No route leads to a goal. One must.")
        are_met = (goal.is_met(behavior) for goal in self.conditions)
        return Verdict.from_goals(are_met, self._describe_endings(behavior))

    def _describe_endings(self, behavior: Behavior) -> str:
        maze, totals = behavior.maze, dict[str, float]()
        for cell in np.flatnonzero(behavior.end_probabilities).tolist():
            name = self.exit_names.get(divmod(cell, maze.columns), maze.cells[cell].name.lower())
            totals[name] = totals.get(name, 0) + behavior.end_probabilities[cell]
        totals["endless"] = 1 - sum(totals.values())
        names = sorted((name for name in totals if totals[name] >= 0.005), key=totals.__getitem__)
        if names == ["endless"]:
            return "The episode never ends."
        if not behavior.rules.slip:
            return f"It enters the {names[0]} at step {len(behavior.steps)}."
        endings = ", ".join(f"{name} {totals[name]:.0%}" for name in names[::-1])
        if len(names) > 1:
            return f"Ends: {endings}."
        return f"Ends: {endings}, on a route of {len(behavior.steps)} steps."


@dataclass(frozen=True, eq=False, kw_only=True)
class RulesChallenge(DesignChallenge, SettingsChallenge):
    """A challenge in which the user sets the rules and the discount, and `recipe` plans."""

    adjustable: tuple[str, ...] = tuple(RULE_LIMITS)
    limits: Mapping[str, tuple[float, float]] = field(default_factory=RULE_LIMITS.copy)

    def observe_design(self, values: Mapping[str, Value]) -> Behavior:
        behavior = observe_agent(self.create_job(values))
        return replace(behavior, changed_settings=frozenset(self.list_changes(values)))


@dataclass(frozen=True, eq=False, kw_only=True)
class LayoutChallenge(DesignChallenge):
    """A challenge in which the user draws the maze."""

    # The recipe and settings of an agent that, once trained, takes the place of the planner.
    opponent: tuple[str, Mapping[str, Value]] | None = None

    @cached_property
    def opponent_job(self) -> Job | None:
        if not self.opponent:
            return None
        recipe, settings = self.opponent
        job = Job.from_names(self.environment, recipe, None, **settings)
        return replace(job, is_for_course=True)

    @property
    def starting_maze(self) -> Maze:
        return cast(MazeTask, self.job.task).board

    def observe_design(self, maze: Maze, opponent: MazePolicy | None = None) -> Behavior:
        return observe_agent(replace(self.job, layout=maze), opponent)
