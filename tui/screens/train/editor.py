"""Train's maze editor: the board of a run in progress, beside the length of its episodes."""

import math
from collections.abc import Callable
from dataclasses import replace

from textual.containers import Container

from tui.dialogs.forms import ask_rules
from tui.drawing.canvas import Canvas
from tui.drawing.learning_curve import draw_learning_curve
from tui.drawing.maze_board import Viewport, describe_rules, draw_maze
from tui.drawing.maze_scene import MazeScene
from tui.formats import format_compact
from tui.keys import bind_brackets, bind_key
from tui.screens.shared.maze_editor import MazeEditor
from tui.screens.train.maze_experiment import MazeExperiment
from tui.screens.train.run_controller import RunController
from tui.views.maze import create_report_scene
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel


class TrainEditor(MazeEditor):
    BINDINGS = [
        bind_key("c", "change_rules", "rules", "Change the rewards and the slip during the run"),
        # Minus and plus are tools here.
        *bind_brackets("screen.change_speed", "speed", "Make the run slower or faster"),
    ]

    def __init__(
        self, experiment: MazeExperiment, controller: RunController, close: Callable[[], None]
    ) -> None:
        super().__init__(experiment)
        self.experiment, self._controller, self._close = experiment, controller, close

    def create_layout(self) -> Container:
        side = Container(
            Panel(self.draw_keys, "tools"), Panel(self._draw_steps, "steps"), id="side"
        )
        return Container(self, side, id="editing")

    def on_mount(self) -> None:
        self.start_editing(self.experiment.maze.player)

    def draw_board(self, canvas: Canvas, cursor: int | None, previous: Viewport | None) -> Viewport:
        maze, rules, report = self.experiment.maze, self.experiment.rules, self._controller.report
        scene = MazeScene(maze, maze.player)
        if report:
            scene = create_report_scene(report, maze, shows_agent=self._controller.is_running)
        canvas.title = "Open or close a wall while it learns"
        if not self._controller.is_running:
            canvas.title = "The run has ended; an edit starts another"
        canvas.subtitle = describe_rules(rules, canvas.width - 4)
        return draw_maze(canvas, replace(scene, cursor=cursor, rules=rules), previous)

    def _draw_steps(self, canvas: Canvas) -> None:
        """Plot episode lengths, since a shortcut may leave the return unchanged."""
        handle, metrics = self._controller.handle, self._controller.metrics
        is_sampling = not handle or handle.job.recipe.algorithm.samples_episodes
        name = "episode_steps" if is_sampling else "mean_steps"
        canvas.title = "Steps per episode" if is_sampling else "Steps of the greedy policy"
        if not metrics or math.isnan(step_count := metrics[name][-1]):
            canvas.write_notice("The curve begins when the first episode ends.")
            return
        canvas.subtitle = f"lately {format_compact(step_count)}"
        marks = self._controller.list_change_marks()
        draw_learning_curve(canvas, metrics, name, marks, "episode" if is_sampling else "sweep")

    @user_action
    def action_change_rules(self) -> None:
        experiment = self.experiment
        ask_rules(self.app, experiment.rules, None, lambda rules, _: experiment.set_rules(rules))

    def action_stop_editing(self) -> None:
        self._close()
