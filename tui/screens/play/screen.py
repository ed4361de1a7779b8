"""What the pages of Play share. Each game has a subclass, with its own keys and panels."""

from typing import Any, Generic, TypeVar

from textual import events

from policies.training.job import Job
from policies.training.pool import JobHandle
from tui.dialogs.pickers import pick_run
from tui.keys import bind_brackets, bind_key
from tui.navigation import NavigationRequest
from tui.screens.play.game_session import GameSession
from tui.screens.shared.page import Page
from tui.widgets.actions import user_action

Session = TypeVar("Session", bound=GameSession[Any])

GAME_BINDINGS = [
    bind_key("u", "undo_move", "undo", "Take back your last move"),
    bind_key("n", "start_game", "new", "Start a new game"),
    bind_key("t", "swap_sides", "swap sides", "Start a new game on the other side"),
]
OPPONENT_BINDINGS = [
    *bind_brackets("shift_level", "level", "Play a weaker or stronger level"),
    bind_key("o", "pick_opponent", "opponent", "Choose another opponent"),
]


class PlayScreen(Page, Generic[Session]):
    DEFAULT_CLASSES = "board-page"

    session: Session
    environment_id: str

    def describe_unbound_key(self) -> str:
        raise NotImplementedError

    def handle_request(self, request: NavigationRequest) -> None:
        if request.run:
            self.session.select_run(request.run)
        self.session.start_game(int(request.second))
        if request.game and not request.run:  # the default opponent, whose levels are recorded
            self.session.find_agent()
        else:
            self.handle_resume()

    def handle_resume(self) -> None:
        agent = self.session.agent
        if not (agent.is_pinned or agent.handle or (agent.run and self.session.moves)):
            self.session.find_agent()

    def track_job(self, handle: JobHandle) -> bool:
        is_own_job = self.session.agent.handle_job_update(handle)
        if is_own_job and handle.result:
            with self.handle_input_errors():
                self.session.handle_opponent_change()
        return is_own_job

    def show_error(self, message: str) -> None:
        self.session.message = message

    def on_key(self, event: events.Key) -> None:
        if event.key in self.active_bindings:
            self.session.message = ""
        elif event.is_printable:  # the kitty protocol also reports a modifier on its own
            self.session.message = self.describe_unbound_key()
            self.redraw_content()

    def action_show_game(self, page_name: str) -> None:
        self.app.show_page(page_name)

    @user_action
    def action_undo_move(self) -> None:
        self.session.undo_move()

    @user_action
    def action_start_game(self) -> None:
        self.session.start_game()

    @user_action
    def action_swap_sides(self) -> None:
        self.session.start_game(self.session.opponent)

    @user_action
    def action_shift_level(self, offset: int) -> None:
        self.session.shift_level(offset)

    @user_action
    def action_pick_opponent(self) -> None:
        session, job = self.session, Job.from_names(self.environment_id)
        pick_run(
            self.app, "Choose an opponent", job, session.select_run, session.agent.start_training
        )
