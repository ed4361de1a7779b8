"""Watch for any environment that has no page of its own: an episode, the agent's or the user's."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Container

from policies.training.pool import JobHandle
from tui.keys import bind_brackets, bind_key, bind_minus_plus, bind_pair
from tui.navigation import NavigationRequest
from tui.screens.shared.page import Page
from tui.screens.watch import episode_panels as panels
from tui.screens.watch.episode_session import EpisodeSession
from tui.screens.watch.picker import pick_run_to_watch
from tui.views.text import ARROW_KEYS, DIGIT_KEYS
from tui.widgets.actions import user_action
from tui.widgets.interval_timer import IntervalTimer
from tui.widgets.panel import Panel


class EpisodeScreen(Page):
    DEFAULT_CLASSES = "board-page"
    DEFAULT_CSS = """
    EpisodeScreen #action-values { height: 1fr; }
    EpisodeScreen #episode { height: 6; }
    EpisodeScreen #agent { height: 6; }
    EpisodeScreen.-tall #agent { height: 20; }
    """
    BINDINGS = [
        bind_key("space", "toggle_autoplay", "play/pause", "Play or pause the episode"),
        *bind_pair("left", "right", "take_step", "step", "Go one step back or forward", "←→"),
        *(bind_key(key, f"press_control({key!r})") for key in (*ARROW_KEYS, *DIGIT_KEYS)),
        *bind_minus_plus("change_speed", "speed", "Play the episode slower or faster"),
        bind_key("r,home", "jump_to_start", "restart", "Go back to the start of the episode"),
        bind_key("end", "jump_to_end", "", "Go to the end of the episode"),
        bind_key("n", "sample_episode", "new", "Show another episode"),
        bind_key("c", "set_manual(True)", "take the controls", "Select the actions yourself"),
        bind_key("c", "set_manual(False)", "watch the agent", "Give the controls back"),
        bind_key("p,w", "pick_policy", "environment or run", "Watch another environment or run"),
        *bind_brackets("shift_checkpoint", "earlier", "Show an earlier or later checkpoint"),
        bind_key("o", "show_mazes", "mazes", "Go back to watching mazes"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.session = EpisodeSession(self.app.training_manager, self)
        self._timer = IntervalTimer(self, self.session.advance_frame)

    def compose_body(self) -> ComposeResult:
        yield Panel(partial(panels.draw_environment, self.session), "board")
        yield Container(
            Panel(partial(panels.draw_actions, self.session), "action-values"),
            Panel(partial(panels.draw_episode, self.session), "episode"),
            Panel(partial(panels.draw_agent, self.session), "agent"),
            id="side",
        )

    def redraw_content(self) -> None:
        session = self.session
        is_playing = session.is_playing and self.is_active
        self._timer.set_rate(session.speed / session.steps_per_frame if is_playing else None)
        super().redraw_content()

    def handle_request(self, request: NavigationRequest) -> None:
        if request.run:
            self.session.select_run(request.run)
        elif request.recipe:
            self.session.find_or_train(request.recipe)

    def track_job(self, handle: JobHandle) -> bool:
        if handle is not self.session.agent.handle:
            return False
        with self.handle_input_errors():
            self.session.handle_job_update(handle)
        return False  # leaving the block has redrawn the page

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        session = self.session
        return {
            "toggle_autoplay": not session.is_turn_based,
            "change_speed": not session.is_turn_based,
            "take_step": not session.is_manual,
            "jump_to_end": not session.is_manual,
            "press_control": session.is_manual,
            "set_manual": parameters != (session.is_manual,),
        }.get(action, True)

    @user_action
    def action_toggle_autoplay(self) -> None:
        session = self.session
        session.autoplay = session.is_finished or not session.autoplay
        if session.is_finished:
            self.action_jump_to_start()

    @user_action
    def action_take_step(self, offset: int) -> None:
        self.session.autoplay = False
        self.session.seek_step(self.session.step_index + offset)

    @user_action
    def action_press_control(self, key: str) -> None:
        self.session.press_key(key)

    @user_action
    def action_set_manual(self, is_manual: bool) -> None:
        self.session.toggle_controls()

    @user_action
    def action_change_speed(self, offset: int) -> None:
        self.session.change_speed(offset)

    @user_action
    def action_jump_to_start(self) -> None:
        if self.session.is_manual:
            self.session.sample_episode()
        else:
            self.session.seek_step(0)

    @user_action
    def action_jump_to_end(self) -> None:
        if episode := self.session.episode:
            self.session.seek_step(len(episode.transitions))

    @user_action
    def action_sample_episode(self) -> None:
        self.session.seed += 1
        self.session.sample_episode()

    @user_action
    def action_pick_policy(self) -> None:
        pick_run_to_watch(self.app)

    @user_action
    def action_shift_checkpoint(self, offset: int) -> None:
        if self.session.agent.checkpoints:
            self.session.agent.shift_checkpoint(offset)
            self.session.sample_episode()

    @user_action
    def action_show_mazes(self) -> None:
        self.app.open_request(NavigationRequest("watch"))
