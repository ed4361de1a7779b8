"""Watch for the maze: the player, with an editor, rules, and mazes to choose from."""

from functools import partial

from textual.app import ComposeResult

from engine import InputError
from engine.environments.maze import name_maze
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from policies.runs.maze_runs import create_maze_task, get_mode
from policies.runs.run import Run, RunInfo
from tui.dialogs.forms import ask_rules, ask_size
from tui.dialogs.pickers import pick_maze, pick_run
from tui.dialogs.saving import confirm_unsaved_changes, save_maze
from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import Viewport
from tui.keys import bind_key
from tui.navigation import NamedMaze, NavigationRequest
from tui.screens.race.session import UNREACHABLE_GOAL
from tui.screens.shared.maze_editor import MazeEditor
from tui.screens.watch import maze_panels as panels
from tui.screens.watch.maze_panels import draw_board
from tui.screens.watch.maze_session import MazeSession
from tui.screens.watch.screen import PLAYER_BINDINGS, WatchScreen
from tui.widgets.frame import user_action


class WatchEditor(MazeEditor):
    """The board in Watch, whose editor also resizes and saves the maze."""

    BINDINGS = [
        bind_key("z", "resize_maze", "size", "Resize the maze"),
        bind_key("s", "save_maze", "save", "Save the maze as a text file"),
    ]

    def __init__(self, session: MazeSession) -> None:
        super().__init__(session)
        self._session = session

    def draw_board(
        self, canvas: Canvas, cursor: int | None, previous: Viewport | None
    ) -> Viewport | None:
        return draw_board(self._session, canvas, cursor, previous)

    def start_editing(self, cell: int) -> None:
        self._session.is_zoomed_out = False
        super().start_editing(cell)

    @user_action
    def action_stop_editing(self) -> None:
        if self.is_editing:
            self.screen.set_focus(None)
            self._session.finish_editing()

    @user_action
    def action_resize_maze(self) -> None:
        maze = self._session.maze
        ask_size(
            self.app,
            maze.shape,
            lambda rows, columns: self._session.edit_maze(maze.resize_grid(rows, columns)),
        )

    @user_action
    def action_save_maze(self) -> None:
        save_maze(self.app)


class WatchMazeScreen(WatchScreen[MazeSession]):
    DEFAULT_CSS = """
    WatchMazeScreen #action-values { height: 6; }
    WatchMazeScreen #episode { height: 1fr; }
    WatchMazeScreen.-tall #action-values { height: 11; }
    """
    BINDINGS = [
        *PLAYER_BINDINGS,
        bind_key("n", "sample_maze", "new", "Show a new maze in the current mode"),
        bind_key("m", "change_mode", "", "Change mode: static, player, random or a generator"),
        bind_key("o", "open_maze", "open", "Open a maze from the gallery, a generator or a file"),
        bind_key("e", "edit_maze", "edit", "Edit the maze, even during an episode"),
        bind_key("c", "change_rules", "rules", "Change the rewards, the slip and the discount"),
        bind_key("s", "sample_episode", "", "Sample another episode, with other slips"),
        bind_key("p", "choose_policy", "", "Choose another policy"),
        bind_key("enter", "find_agent", "", "Find or train an agent for this maze"),
        bind_key("h", "toggle_heat_map", "", "Show or hide the values, arrows and route"),
        bind_key("x", "toggle_exact_values", "", "Show or hide the solver's exact values"),
        bind_key("f", "find_failure", "", "Show the next maze that this agent fails"),
        bind_key("z", "toggle_zoom", "", "Zoom out to the whole of a large maze, or back in"),
        bind_key("g", "start_race", "", "Race this agent on this maze"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.session = MazeSession(self.app.training_manager, self.app.draft, self)
        self._editor = WatchEditor(self.session)

    def compose_body(self) -> ComposeResult:
        yield self._editor
        yield self.create_side_panels(self._draw_actions, self._draw_episode, panels.draw_agent)

    def _draw_actions(self, session: MazeSession, canvas: Canvas) -> None:
        if self._editor.is_editing:
            self._editor.draw_keys(canvas)
        else:
            panels.draw_action_values(session, canvas)

    def _draw_episode(self, session: MazeSession, canvas: Canvas) -> None:
        panels.draw_episode(session, canvas, self._editor.is_editing)

    def handle_request(self, request: NavigationRequest) -> None:
        session, run = self.session, request.run
        self.set_focus(None)
        if run:
            session.open_run(run)
        session.restart_episode()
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

    @user_action
    def action_sample_maze(self) -> None:
        session = self.session
        confirm_unsaved_changes(self.app, lambda: session.open_maze(session.sampler.sample_maze()))

    @user_action
    def action_change_mode(self) -> None:
        def change_mode() -> None:
            self.session.sampler.select_next_mode()
            self.action_sample_maze()

        confirm_unsaved_changes(self.app, change_mode)

    @user_action
    def action_open_maze(self) -> None:
        pick_maze(self.app, self._open_maze)

    @user_action
    def action_edit_maze(self) -> None:
        self._editor.start_editing(self.session.agent_cell)

    @user_action
    def action_change_rules(self) -> None:
        session, shown_discount = self.session, self.session.effective_discount

        def set_rules(rules: MazeRules, discount: float | None) -> None:
            session.set_rules(rules, session.discount if discount == shown_discount else discount)

        ask_rules(self.app, session.rules, shown_discount, set_rules)

    @user_action
    def action_find_agent(self) -> None:
        self.session.find_agent()
        self.session.update_plan()

    @user_action
    def action_choose_policy(self) -> None:
        session = self.session

        def select_run(run: Run) -> None:
            session.agent.select_run(run)
            session.restart_episode()

        job = session.problem.create_base_job()
        pick_run(self.app, "Choose a policy", job, select_run, lambda _: session.train_agent())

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
        session, plan = self.session, self.session.episode.plan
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
