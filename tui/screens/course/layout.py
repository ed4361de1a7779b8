"""The page of the Design challenges in which the user draws a maze."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from engine import InputError, Maze
from policies.course.challenges.design import Behavior, LayoutChallenge, count_obstacles
from policies.runs.maze_runs import get_maze_policy
from policies.training.pool import JobHandle
from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import Viewport, draw_maze
from tui.drawing.maze_scene import MazeScene
from tui.keys import bind_key
from tui.screens.course.challenge_page import ChallengePage
from tui.screens.course.panels import create_behavior_scene
from tui.screens.shared.agent_selection import AgentSelection
from tui.screens.shared.maze_editor import MazeEditor
from tui.state.background_task import BackgroundTask
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel


class MazeDesign:
    """An `EditableMaze`, with an agent's behavior in it."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.versions: list[Maze] = []
        self.behavior: Behavior | None = None  # in an earlier version, until it is computed again
        self._on_change = on_change

    @property
    def maze(self) -> Maze:
        return self.versions[-1]

    def edit_maze(self, maze: Maze) -> None:
        if maze != self.maze:
            self.versions.append(maze)
            self._on_change()

    def undo_edit(self) -> None:
        if len(self.versions) == 1:
            raise InputError("there is nothing to undo")
        self.versions.pop()
        self._on_change()


class DesignEditor(MazeEditor):
    """A maze editor that stays open, so that Escape returns to the course."""

    BINDINGS = [bind_key("escape", "screen.show_course", "course", "Return to the chapters", "esc")]

    def __init__(self, design: MazeDesign) -> None:
        super().__init__(design)
        self._design = design

    def draw_board(self, canvas: Canvas, cursor: int | None, previous: Viewport | None) -> Viewport:
        maze, behavior = self._design.maze, self._design.behavior
        scene = create_behavior_scene(behavior) if behavior else MazeScene(maze, maze.player)
        canvas.title = "Your maze, and the agent's arrows"
        canvas.subtitle = f"walls and pits: {count_obstacles(maze)}"
        return draw_maze(canvas, replace(scene, maze=maze, player=maze.player, cursor=cursor))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "stop_editing"


class LayoutScreen(ChallengePage[LayoutChallenge]):
    BINDINGS = [bind_key("x", "stop_training", "stop", "Stop training the network")]

    def __init__(self) -> None:
        super().__init__()
        self.design = MazeDesign(self._observe_agent)
        self.design.versions = [self.challenge.starting_maze]
        self._opponent = AgentSelection(self.app.training_manager, lambda run: run.history[-1:])
        self._evaluation = BackgroundTask(self)
        self._editor = DesignEditor(self.design)

    def compose_controls(self) -> ComposeResult:
        yield Panel(self._editor.draw_keys, "design-tools")

    def compose_stage(self) -> ComposeResult:
        yield self._editor
        yield self.create_status_line()

    def start_challenge(self) -> None:
        self.design.versions, self.design.behavior = [self.challenge.starting_maze], None
        self._editor.start_editing(self.design.maze.player)
        if job := self.challenge.opponent_job:
            self._opponent.find_or_train(job.has_produced, job)
        self._observe_agent()

    @property
    def _is_opponent_missing(self) -> bool:
        """Whether a complete opponent is lacking. Any maze might defeat one that was stopped."""
        job, run = self.challenge.opponent_job, self._opponent.run
        return job is not None and not (run and job.has_produced(run.info))

    def _observe_agent(self) -> None:
        def judge_behavior(behavior: Behavior) -> None:
            self.design.behavior = behavior
            self.report_verdict(self.challenge.judge_behavior(behavior))

        self._evaluation.cancel()
        if not self._is_opponent_missing:
            run = self._opponent.run if self.challenge.opponent_job else None
            opponent = get_maze_policy(run) if run else None
            observe_design = partial(self.challenge.observe_design, self.design.maze, opponent)
            self._evaluation.submit(observe_design, judge_behavior)

    def track_job(self, handle: JobHandle) -> bool:
        is_own_job = self._opponent.handle_job_update(handle)
        if is_own_job and handle.result:
            with self.handle_input_errors():
                self._observe_agent()
        return is_own_job

    def get_status(self) -> str:
        if not self._is_opponent_missing:
            return "Evaluating…" * self._evaluation.is_pending
        if not (handle := self._opponent.handle):
            return "The network is unfinished; r trains it again."
        return f"Training the network: {handle.progress:.0%}"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "stop_training":
            return self._opponent.handle is not None
        return super().check_action(action, parameters)

    @user_action
    def action_stop_training(self) -> None:
        if handle := self._opponent.handle:
            self.app.training_manager.pool.stop_job(handle)
