"""The view of a maze during training. Watch has a page of its own for mazes."""

import numpy as np

from engine import Maze
from engine.arrays import Floats
from engine.environments.maze import SINGLE_MAZE_MODES, MazeTask
from engine.mazes.cells import Cell
from engine.mazes.maze_set import MazeSet
from policies.core.update_trace import StepScene
from policies.mazes.policy import MazePreview
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import draw_maze, draw_whole_maze
from tui.drawing.maze_scene import MIN_TRACE, MazeScene
from tui.views.text import TextView


class MazeView(TextView):
    screen = "watch"
    task: MazeTask

    @property
    def default_measure(self) -> str:
        """The most telling metric for Train to plot.

        On one board the score is 0 or 1, which says less than the return. If steps are free, every
        route has the same return, and only their lengths differ.
        """
        if self.task.step_reward == 0:
            return "episode_steps"
        return "return" if self.task.mode == "static" else "score"

    @property
    def is_wide(self) -> bool:
        maze = self.task.board
        return maze.columns >= 2 * maze.rows and maze.rows <= 4

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        task = self.task
        scene = MazeScene(task.board, task.board.player, rules=task.rules)
        if report:
            scene = create_report_scene(report, shows_agent=task.mode in SINGLE_MAZE_MODES)
        if scene.traces is not None and scene.trail:
            canvas.subtitle = "▲ traces" if canvas.width < 30 else "▲ eligibility traces"
        draw_whole_maze(canvas, scene)

    def draw_step(self, canvas: Canvas, scene: StepScene) -> bool:
        maze, next_maze = scene.state, scene.next_state or scene.state
        assert isinstance(maze, Maze)
        assert isinstance(next_maze, Maze)
        trail = {maze.player: scene.action}
        draw_maze(canvas, MazeScene(maze, next_maze.player, trail=trail, rules=self.task.rules))
        return True


def create_report_scene(
    report: ProgressReport, maze: Maze | None = None, *, shows_agent: bool
) -> MazeScene:
    """Create the scene of `report`, on `maze` if given, with the agent if `shows_agent`."""
    preview = report.preview
    assert isinstance(preview, MazePreview)
    maze = maze or preview.maze
    player, trail, traces = maze.player, {}, None
    if shows_agent and report.state is not None:
        player = int(report.state)
        if (z := report.diagnostics.get("eligibility_traces")) is not None:
            traces = z.max(axis=1)
            cells = np.flatnonzero(traces >= MIN_TRACE).tolist()
            trail = dict(zip(cells, z[cells].argmax(axis=1).tolist(), strict=True))
    return MazeScene(
        maze,
        player,
        preview.preferences,
        preview.baseline,
        trail=trail,
        route=() if trail else _find_greedy_route(maze, preview.preferences),
        rules=preview.rules,
        traces=traces,
        planned_values=preview.planned_values,
        has_values=preview.has_values,
    )


def _find_greedy_route(maze: Maze, preferences: Floats) -> set[int]:
    """Return the cells of the greedy episode on `maze` without slips, if it reaches a goal."""
    neighbors = MazeSet.from_mazes(maze).neighbors
    next_cells = neighbors[np.arange(len(neighbors)), preferences.argmax(axis=1)].tolist()
    route, cell = set(), maze.player
    while maze.cells[cell] == Cell.FLOOR and cell not in route:
        route.add(cell)
        cell = next_cells[cell]
    return route if maze.cells[cell] == Cell.GOAL else set()
