"""The Watch screen: an agent solves a maze, step by step."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Container

from engine import InputError
from engine.environments.maze import name_maze
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from policies.runs.maze_runs import create_maze_task, get_mode
from policies.runs.run import Run, RunInfo
from policies.training.pool import JobHandle
from tui.dialogs.forms import ask_rules
from tui.dialogs.pickers import pick_maze, pick_run
from tui.dialogs.saving import confirm_unsaved_changes
from tui.drawing.canvas import Canvas
from tui.keys import bind_brackets, bind_key, bind_minus_plus, bind_pair
from tui.navigation import NamedMaze, NavigationRequest
from tui.screens.race.race import UNREACHABLE_GOAL
from tui.screens.shared.page import Page
from tui.screens.watch import panels
from tui.screens.watch.editor import WatchEditor
from tui.screens.watch.picker import pick_run_to_watch
from tui.screens.watch.session import SPEEDS, WatchSession
from tui.widgets.actions import user_action
from tui.widgets.interval_timer import IntervalTimer
from tui.widgets.panel import Panel


class WatchScreen(Page):
    DEFAULT_CLASSES = "board-page"
    DEFAULT_CSS = """
    WatchScreen #action-values { height: 6; }
    WatchScreen #episode { height: 1fr; }
    WatchScreen #agent { height: 6; }
    WatchScreen.-tall #action-values { height: 11; }
    WatchScreen.-tall #agent { height: 20; }
    """
    BINDINGS = [
        bind_key("enter", "find_agent", "", "Find or train an agent for this maze"),
        bind_key("space", "toggle_autoplay", "play", "Play or pause the episode"),
        *bind_pair("left", "right", "take_step", "step", "Go one step back or forward", "←→"),
        *bind_minus_plus("change_speed", "speed", "Play the episode slower or faster"),
        bind_key("r,home", "jump_to_start", "", "Go back to the start of the episode"),
        bind_key("end", "jump_to_end", "", "Go to the end of the episode"),
        bind_key("n", "sample_maze", "new", "Show a new maze in the current mode"),
        bind_key("m", "next_mode", "mode", "Change mode: static, player, random or a generator"),
        bind_key("o", "open_maze", "open", "Open a maze from the gallery, a generator or a file"),
        bind_key("e", "edit_maze", "edit", "Edit the maze, even during an episode"),
        bind_key("c", "change_rules", "rules", "Change the rewards, the slip and the discount"),
        bind_key("s", "sample_episode", "sample", "Sample another episode, with other slips"),
        bind_key("p", "pick_policy", "policy", "Choose another policy"),
        bind_key("w", "pick_environment", "others", "Watch or control another environment"),
        *bind_brackets("shift_checkpoint", "earlier", "Show an earlier or later checkpoint"),
        bind_key("h", "toggle_heat_map", "heat", "Show or hide the values, arrows and route"),
        bind_key("x", "toggle_exact_values", "exact", "Show or hide the solver's exact values"),
        bind_key("f", "find_failure", "fails", "Show the next maze that this agent fails"),
        bind_key("z", "toggle_zoom", "", "Zoom out to the whole of a large maze, or back in"),
        bind_key("g", "start_race", "race", "Race this agent on this maze"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.session = WatchSession(self.app.training_manager, self.app.draft, self)
        self._editor = WatchEditor(self.session)
        self._timer = IntervalTimer(self, partial(self._advance_playback, 1))

    def compose_body(self) -> ComposeResult:
        session, editor = self.session, self._editor
        yield editor
        yield Container(
            Panel(self._draw_values_or_editor_keys, "action-values"),
            Panel(
                lambda canvas: panels.draw_episode(session, canvas, editor.is_editing), "episode"
            ),
            Panel(partial(panels.draw_agent, session), "agent"),
            id="side",
        )

    def _draw_values_or_editor_keys(self, canvas: Canvas) -> None:
        if self._editor.is_editing:
            self._editor.draw_keys(canvas)
        else:
            panels.draw_action_values(self.session, canvas)

    def redraw_content(self) -> None:
        session, playback = self.session, self.session.playback
        is_playing = session.autoplay and playback.plan and not playback.is_finished
        self._timer.set_rate(SPEEDS[session.speed_index] if is_playing and self.is_active else None)
        super().redraw_content()

    def handle_request(self, request: NavigationRequest) -> None:
        session, run = self.session, request.run
        self.set_focus(None)
        if run:
            session.open_run(run)
        session.update_plan(restart=True)
        if request.maze:
            self._open_maze(request.maze)
        elif not run:
            session.update_agent_and_plan()
        elif session.needs_agent:
            self._open_maze(_get_training_maze(run.info), session.sampler.mode)
        elif get_mode(run.info) == "generated" and session.draft.maze == BOOK_MAZE:
            self.action_sample_maze()

    def handle_resume(self) -> None:
        self.session.resume_session()

    def track_job(self, handle: JobHandle) -> bool:
        is_own_job = self.session.agent.handle_job_update(handle)
        if is_own_job and handle.result:
            with self.handle_input_errors():
                self.session.handle_finished_job(handle)
        return is_own_job

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._editor.is_editing:
            return action in ("toggle_autoplay", "change_rules")
        return {
            "find_agent": self.session.needs_agent,
            "sample_episode": self.session.rules.slip > 0,
            "find_failure": self.session.rules == DEFAULT_RULES,
        }.get(action, True)

    def _open_maze(self, source: NamedMaze, mode: str = "player") -> None:
        def replace_maze() -> None:
            self.session.sampler.base_maze, self.session.sampler.mode = source, mode
            self.session.open_maze(source)

        confirm_unsaved_changes(self.app, replace_maze)

    def _advance_playback(self, offset: int) -> None:
        self.session.seek_step(self.session.playback.get_relative_index(offset))

    @user_action
    def action_toggle_autoplay(self) -> None:
        session = self.session
        session.autoplay = session.playback.is_finished or not session.autoplay
        if session.playback.is_finished:
            session.seek_step(0)

    @user_action
    def action_take_step(self, offset: int) -> None:
        self.session.autoplay = False
        self._advance_playback(offset)

    @user_action
    def action_jump_to_start(self) -> None:
        self.session.seek_step(0)

    @user_action
    def action_jump_to_end(self) -> None:
        self.session.seek_step(self.session.rules.get_step_limit(len(self.session.maze.cells)))

    @user_action
    def action_change_speed(self, offset: int) -> None:
        self.session.speed_index = min(len(SPEEDS) - 1, max(0, self.session.speed_index + offset))

    @user_action
    def action_sample_maze(self) -> None:
        session = self.session
        confirm_unsaved_changes(self.app, lambda: session.open_maze(session.sampler.sample_maze()))

    @user_action
    def action_next_mode(self) -> None:
        def change_mode() -> None:
            self.session.sampler.select_next_mode()
            self.action_sample_maze()

        confirm_unsaved_changes(self.app, change_mode)

    @user_action
    def action_open_maze(self) -> None:
        pick_maze(self.app, self._open_maze)

    @user_action
    def action_edit_maze(self) -> None:
        self._editor.start_editing(self.session.playback.agent_cell)

    @user_action
    def action_change_rules(self) -> None:
        session, shown_discount = self.session, self.session.effective_discount

        def set_rules(rules: MazeRules, discount: float | None) -> None:
            session.set_rules(rules, session.discount if discount == shown_discount else discount)

        ask_rules(self.app, session.rules, shown_discount, set_rules)

    @user_action
    def action_sample_episode(self) -> None:
        self.session.sample_episode()

    @user_action
    def action_find_agent(self) -> None:
        self.session.find_agent()
        self.session.update_plan()

    @user_action
    def action_pick_environment(self) -> None:
        pick_run_to_watch(self.app)

    @user_action
    def action_pick_policy(self) -> None:
        session = self.session

        def select_run(run: Run) -> None:
            session.agent.select_run(run)
            session.update_plan(restart=True)

        job = session.problem.create_base_job()
        pick_run(self.app, "Choose a policy", job, select_run, lambda _: session.train_agent())

    @user_action
    def action_shift_checkpoint(self, offset: int) -> None:
        self.session.agent.shift_checkpoint(offset)
        self.session.update_plan(restart=True)

    @user_action
    def action_toggle_heat_map(self) -> None:
        self.session.show_heat_map = not self.session.show_heat_map

    @user_action
    def action_toggle_exact_values(self) -> None:
        self.session.show_exact_values = not self.session.show_exact_values
        self.session.update_exact_values()

    @user_action
    def action_toggle_zoom(self) -> None:
        self.session.is_zoomed_out = not self.session.is_zoomed_out

    @user_action
    def action_find_failure(self) -> None:
        def open_failure(source: NamedMaze) -> None:
            self.session.agent.is_pinned = self.session.show_exact_values = True
            self.session.open_maze(source)

        def handle_result(source: NamedMaze | None) -> None:
            if not self.is_active or self._editor.is_editing:  # the user has moved on
                return
            if source:
                confirm_unsaved_changes(self.app, partial(open_failure, source))
            else:
                self.app.show_notification(
                    "It fails none of its boards. Press [ for an earlier checkpoint that does."
                )

        self.session.find_next_failure(handle_result)

    @user_action
    def action_start_race(self) -> None:
        session, plan = self.session, self.session.playback.plan
        if plan and not plan.shortest_route:
            raise InputError(UNREACHABLE_GOAL)
        source = session.draft.source._replace(maze=session.draft.maze)
        can_race = session.is_trained_for_maze and session.rules == DEFAULT_RULES
        run = session.agent.run if can_race else None
        self.app.open_request(NavigationRequest("race", run, source))


def _get_training_maze(info: RunInfo) -> NamedMaze:
    maze = create_maze_task(info).board
    name = name_maze(maze) if info.environment == "maze" else info.environment
    return NamedMaze(name, maze)
