"""The playback position in one policy's episode on one maze."""

from collections.abc import Sequence

from engine import Maze
from engine.arrays import Floats
from engine.mazes.cells import Cell
from engine.mazes.rollout import Step
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from policies.mazes.policy import MazePolicy
from tui.screens.shared.maze_plan import MazePlan


class EpisodePlayback:
    def __init__(
        self,
        maze: Maze,
        policy: MazePolicy | None,
        prefix: Sequence[Step] = (),
        rules: MazeRules = DEFAULT_RULES,
    ) -> None:
        """`prefix` holds the steps that were taken before `maze` was edited."""
        self.maze, self.policy, self.rules = maze, policy, rules
        self.prefix = list(prefix)
        while self.prefix and maze.cells[self.prefix[-1].cell] != Cell.FLOOR:
            self.prefix.pop()  # the edit covered that cell
        self.plan: MazePlan | None = None  # None while it is being computed
        self.optimal_q_values: Floats | None = None  # [cell, action], computed on request
        self.best_return: float | None = None  # computed only if `rules` are not the default
        self._requested_index = len(self.prefix)

    @property
    def steps(self) -> Sequence[Step]:
        return self.plan.steps if self.plan else self.prefix

    @property
    def step_index(self) -> int:
        return min(self._requested_index, len(self.steps))

    def seek_step(self, index: int) -> None:
        """An `index` beyond the known steps takes effect when the plan arrives."""
        self._requested_index = max(0, index)

    def get_relative_index(self, offset: int) -> int:
        return offset + (self.step_index if self.plan else self._requested_index)

    @property
    def completed_steps(self) -> Sequence[Step]:
        return self.steps[: self.step_index]

    @property
    def is_finished(self) -> bool:
        return self.plan is not None and self.step_index == len(self.steps)

    @property
    def agent_cell(self) -> int:
        return self.steps[self.step_index - 1].cell if self.step_index else self.maze.player

    @property
    def is_looping(self) -> bool:
        """Whether the agent has returned to a cell, which a greedy policy repeats forever."""
        if self.rules.slip:
            return False
        cell = self.agent_cell
        return any(step.origin == cell for step in self.steps[len(self.prefix) : self.step_index])
