"""The Race screen: the player against the agent, through the same maze."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Container

from policies.training.pool import JobHandle
from tui.keys import bind_arrows, bind_brackets, bind_key, bind_minus_plus
from tui.navigation import NavigationRequest
from tui.screens.race import panels
from tui.screens.race.session import PACES, RaceSession
from tui.screens.shared.maze_problem import MazeProblem
from tui.screens.shared.page import Page
from tui.widgets.frame import user_action
from tui.widgets.interval_timer import IntervalTimer
from tui.widgets.panel import Panel


class RaceScreen(Page):
    DEFAULT_CLASSES = "board-page"
    DEFAULT_CSS = """
    RaceScreen #race-status { height: 1fr; }
    RaceScreen #opponent { height: 5; }
    RaceScreen #scores { height: 3; }
    RaceScreen.-tall #opponent { height: 22; }
    """
    BINDINGS = [
        *bind_arrows("move_player", "walk", "Take a step; the first to a goal wins"),
        bind_key("enter,space", "start_next_race", "next race", "Start the next race"),
        bind_key("m", "toggle_mode", "mode", "Race against the clock, or move for move"),
        *bind_minus_plus("change_pace", "pace", "Slow the agent down, or speed it up"),
        *bind_brackets("change_strength", "strength", "Race a weaker or stronger checkpoint"),
        bind_key("f", "toggle_fog", "fog", "Hide or show the cells that you have not been near"),
        bind_key("n", "restart_game", "new game", "Start again from level 1"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.session = RaceSession(self.app.training_manager, self)
        self._timer = IntervalTimer(self, self.session.move_agent)

    def compose_body(self) -> ComposeResult:
        yield Panel(partial(panels.draw_race_board, self.session), "board")
        yield Container(
            Panel(partial(panels.draw_race_status, self.session), "race-status"),
            Panel(partial(panels.draw_opponent, self.session), "opponent"),
            Panel(partial(panels.draw_scores, self.session), "scores"),
            id="side",
        )

    def redraw_content(self) -> None:
        session = self.session
        is_timed = session.is_real_time and session.race.is_running and self.is_active
        self._timer.set_rate(session.steps_per_second if is_timed else None)
        self.set_class(session.race.is_over, "-result")
        super().redraw_content()

    def handle_request(self, request: NavigationRequest) -> None:
        session = self.session
        session.custom_maze = request.maze or session.custom_maze
        maze = request.maze.maze if request.maze else session.race.maze
        if request.run and MazeProblem(maze).is_trained_by(request.run.info):
            session.agent.select_run(request.run)
        else:
            session.find_agent()
        session.reset_race(maze)

    def handle_resume(self) -> None:
        if not (self.session.race.agent_steps or self.session.plan_task.is_pending):
            self.session.find_agent()
            self.session.reset_race()

    def track_job(self, handle: JobHandle) -> bool:
        is_own_job = self.session.agent.handle_job_update(handle)
        if is_own_job and handle.result:
            with self.handle_input_errors():
                self.session.reset_race()
        return is_own_job

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        race = self.session.race
        if action in ("toggle_mode", "change_pace", "change_strength", "toggle_fog"):
            return not race.player_steps
        return {"move_player": not race.is_over, "start_next_race": race.is_over}.get(action, True)

    @user_action
    def action_move_player(self, action: int) -> None:
        self.session.move_player(action)

    @user_action
    def action_start_next_race(self) -> None:
        self.session.start_next_race()

    @user_action
    def action_toggle_mode(self) -> None:
        self.session.is_real_time = not self.session.is_real_time

    @user_action
    def action_change_pace(self, offset: int) -> None:
        names = list(PACES)
        index = names.index(self.session.pace) + offset
        self.session.pace = names[min(len(names) - 1, max(0, index))]

    @user_action
    def action_change_strength(self, offset: int) -> None:
        self.session.agent.shift_checkpoint(offset)
        self.session.reset_race()

    @user_action
    def action_toggle_fog(self) -> None:
        self.session.has_fog = not self.session.has_fog

    @user_action
    def action_restart_game(self) -> None:
        self.session.restart_game()
