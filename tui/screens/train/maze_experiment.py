"""Edits to the maze and the rules of Train's run while it goes on."""

import math

from engine import InputError, Maze
from engine.environments.maze import SINGLE_MAZE_MODES, MazeTask, create_maze_edit
from engine.mazes.rules import MazeRules
from engine.settings import Value
from policies.mazes.defaults import measure_maze
from policies.mazes.policy import MazePreview
from policies.training.job import Job
from policies.training.messages import EditTask
from tui.screens.train.run_controller import RunController

EXPERIMENT_RECIPE = "dyna-q-plus"  # replaces a recipe whose maze cannot change
EXPERIMENT_EPISODES = 10_000  # several minutes at the initial speed


def is_editable(job: Job) -> bool:
    """Return whether `job` has one maze, and no parallel environments that would keep the old."""
    task = job.task
    is_single_maze = isinstance(task, MazeTask) and task.mode in SINGLE_MAZE_MODES
    return is_single_maze and "parallel" not in job.recipe.specs


def create_experiment_job(job: Job) -> Job:
    """Return `job` with enough episodes for edits, no moving wall, and a larger bonus.

    Settings that the user has changed keep their values.
    """
    values: dict[str, Value] = {"until": None, "change_step": None}
    if job.settings.get("epsilon_floor") is None:  # more episodes would slow epsilon's decay
        values["episodes"] = max(job.config.episodes, EXPERIMENT_EPISODES)
    if "bonus" in job.settings:
        values["bonus"] = max(float(job.settings["bonus"] or 0), _derive_bonus(job))
    names = values.keys() & job.recipe.specs.keys() - job.overrides.keys()
    return job.with_settings(**{name: values[name] for name in names})


def _derive_bonus(job: Job) -> float:
    """Return the κ at which κ √τ outweighs a wasted step at the start, once τ is 12 steps a cell.

    Twice as much keeps the agent testing actions instead of going to the goal.
    """
    task, discount = job.task, float(job.settings["discount"] or 0)
    assert isinstance(task, MazeTask)
    route_length, cell_count, _ = measure_maze("static", task.board)
    loss_at_goal = (1 - discount) * task.goal_reward - task.step_reward
    loss_at_start = loss_at_goal * discount ** max(0, route_length - 1)
    bonus = float(f"{loss_at_start / math.sqrt(12 * max(1, cell_count)):.2g}")
    return min(bonus, job.recipe.specs["bonus"].high)


class MazeExperiment:
    def __init__(self, controller: RunController, job: Job) -> None:
        """Edit `job`, which `controller` is running or `start_run` will start."""
        assert isinstance(job.task, MazeTask)
        self._controller, self._job, self._task = controller, job, job.task
        self._previous_mazes: list[Maze] = []
        # An edit is shown at once, until a report has `_awaited_count` changes and errors.
        self._pending: tuple[Maze, MazeRules] | None = None
        self._awaited_count = 0

    @property
    def maze(self) -> Maze:
        return self._get_maze_and_rules()[0]

    @property
    def rules(self) -> MazeRules:
        return self._get_maze_and_rules()[1]

    def _get_maze_and_rules(self) -> tuple[Maze, MazeRules]:
        report = self._controller.report
        if (
            self._pending
            and self._controller.is_running
            and self._count_replies() < self._awaited_count
        ):
            return self._pending
        if report and isinstance(report.preview, MazePreview):
            return report.preview.maze, report.preview.rules
        return self._task.board, self._task.rules

    def _count_replies(self) -> int:
        """Count the worker's replies to edits: an error, or a change for each difference."""
        report = self._controller.report
        return len(report.changes) + len(report.command_errors) if report else 0

    def start_run(self) -> None:
        """Start a slow run, on the maze and with the rules that the previous one ended with."""
        maze, rules = self._get_maze_and_rules()
        self._controller.clear_run()
        self._controller.start_run(self._job, paused=True)
        self._pending, self._awaited_count = None, 0
        self._send_edit(maze, rules)
        self.limit_speed()
        self._controller.set_paused(False)

    def limit_speed(self) -> None:
        """Slow the run to about a step a second for each cell, or a third of that for sweeps."""
        cell_count = len(self._task.board.cells)
        samples_episodes = self._job.recipe.algorithm.samples_episodes
        self._controller.limit_speed(cell_count if samples_episodes else cell_count / 3)

    def edit_maze(self, maze: Maze) -> None:
        if maze != self.maze:
            self._previous_mazes.append(self.maze)
            self._apply_edit(maze, self.rules)

    def undo_edit(self) -> None:
        while self._previous_mazes:
            if (maze := self._previous_mazes.pop()) != self.maze:  # equal after a refused edit
                self._apply_edit(maze, self.rules)
                return
        raise InputError("there is nothing to undo")

    def set_rules(self, rules: MazeRules) -> None:
        self._apply_edit(self.maze, rules)

    def _apply_edit(self, maze: Maze, rules: MazeRules) -> None:
        if not self._controller.is_running and (maze, rules) != self._get_maze_and_rules():
            self.start_run()
        self._send_edit(maze, rules)

    def _send_edit(self, maze: Maze, rules: MazeRules) -> None:
        if (maze, rules) != self._get_maze_and_rules():
            self._pending = maze, rules
            self._awaited_count = max(self._awaited_count, self._count_replies()) + 1
            self._controller.send_command(EditTask(create_maze_edit(maze, rules)))
