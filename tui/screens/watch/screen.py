"""The episode player of Watch, which the maze's page and the other environments' page extend."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from textual.containers import Container

from policies.training.pool import JobHandle
from tui.drawing.canvas import Canvas
from tui.keys import bind_brackets, bind_key, bind_minus_plus, bind_pair
from tui.screens.shared.page import Page
from tui.screens.watch.picker import pick_run_to_watch
from tui.screens.watch.playback import Playback
from tui.widgets.actions import user_action
from tui.widgets.interval_timer import IntervalTimer
from tui.widgets.panel import Panel

Session = TypeVar("Session", bound=Playback[Any])

# Each page lists these, since its own binding of an arrow key would replace an inherited one.
PLAYER_BINDINGS = [
    bind_key("space", "toggle_autoplay", "play", "Play or pause the episode"),
    *bind_pair("left", "right", "take_step", "step", "Go one step back or forward", "←→"),
    *bind_minus_plus("change_speed", "speed", "Play the episode slower or faster"),
    bind_key("r,home", "jump_to_start", "", "Go back to the start of the episode"),
    bind_key("end", "jump_to_end", "", "Go to the end of the episode"),
    *bind_brackets("shift_checkpoint", "", "Show an earlier or later checkpoint"),
    bind_key("w", "pick_environment", "environment", "Watch another environment or saved run"),
]


class WatchScreen(Page, Generic[Session]):
    DEFAULT_CLASSES = "board-page"
    DEFAULT_CSS = """
    WatchScreen #agent { height: 6; }
    WatchScreen.-tall #agent { height: 20; }
    """
    session: Session

    def __init__(self) -> None:
        super().__init__()
        self._timer = IntervalTimer(self, lambda: self.session.advance_frame())

    def create_side_panels(self, *draw_functions: Callable[[Session, Canvas], None]) -> Container:
        """Create the panels of the actions, the episode and the agent from `draw_functions`."""
        pairs = zip(draw_functions, ("action-values", "episode", "agent"), strict=True)
        return Container(*(Panel(partial(draw, self.session), id) for draw, id in pairs), id="side")

    def redraw_content(self) -> None:
        self._timer.set_rate(self.session.frame_rate if self.is_active else None)
        super().redraw_content()

    def track_job(self, handle: JobHandle) -> bool:
        return self.session.track_job(handle)

    @user_action
    def action_toggle_autoplay(self) -> None:
        session = self.session
        session.autoplay = session.is_finished or not session.autoplay
        if session.is_finished:
            session.seek_step(0)

    @user_action
    def action_take_step(self, offset: int) -> None:
        self.session.autoplay = False
        self.session.shift_step(offset)

    @user_action
    def action_jump_to_start(self) -> None:
        self.session.seek_step(0)

    @user_action
    def action_jump_to_end(self) -> None:
        self.session.seek_step(sys.maxsize)

    @user_action
    def action_change_speed(self, offset: int) -> None:
        self.session.change_speed(offset)

    @user_action
    def action_sample_episode(self) -> None:
        self.session.seed += 1
        self.session.restart_episode()

    @user_action
    def action_shift_checkpoint(self, offset: int) -> None:
        self.session.agent.shift_checkpoint(offset)
        self.session.restart_episode()

    @user_action
    def action_pick_environment(self) -> None:
        pick_run_to_watch(self.app)
