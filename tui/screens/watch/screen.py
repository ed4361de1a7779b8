"""The episode player of Watch, which the maze's page and the other environments' page extend."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from textual.containers import Container

from policies.core.gym_arguments import EnvKwargs
from policies.core.specs import EnvironmentSpec
from policies.registry import ENVIRONMENTS, find_environment
from policies.runs.run import Run
from policies.training.pool import JobHandle
from tui.dialogs.dialog import Callback, Choice, Picker
from tui.dialogs.gym import ask_gym_id
from tui.dialogs.pickers import create_run_choice
from tui.drawing.canvas import Canvas, truncate_text
from tui.keys import bind_brackets, bind_key, bind_minus_plus, bind_pair
from tui.navigation import NavigationRequest
from tui.screens.shared.page import Page
from tui.screens.watch.playback import Playback
from tui.services import AppServices
from tui.widgets.frame import user_action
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
_DETAIL_WIDTH = 27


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


def pick_run_to_watch(app: AppServices) -> None:
    """List the environments, then the saved runs, and open the chosen one in its own page."""

    def open_run(run: Run) -> None:
        app.open_request(NavigationRequest.from_run(run))

    def submit_gym_id(id: str, env_kwargs: EnvKwargs) -> Callback:
        return partial(_open_environment, app, find_environment(id, env_kwargs))

    entries = app.training_manager.list_runs().entries
    trained = {info.environment for _, info in entries}
    choices = [
        Choice(
            environment.label,
            truncate_text(
                "its best run" if id in trained else f"train {environment.default_recipe}",
                _DETAIL_WIDTH,
            ),
            partial(_open_environment, app, environment),
        )
        for id, environment in ENVIRONMENTS.items()
    ]
    open_prompt = partial(ask_gym_id, app, submit_gym_id, "FrozenLake-v1")
    choices.append(Choice("Gymnasium…", "any environment, by its id", open_prompt))
    choices += [create_run_choice(app, entry, open_run) for entry in entries]
    app.push_screen(Picker("Choose an environment or a run", choices))


def _open_environment(app: AppServices, environment: EnvironmentSpec) -> None:
    find_best_run = app.training_manager.find_best_run
    app.open_request(NavigationRequest.from_environment(environment, find_best_run))
