"""Watch for any environment other than the maze: an episode of the agent's, or of the user's."""

from functools import partial

from textual.app import ComposeResult

from tui.keys import bind_key
from tui.navigation import NavigationRequest
from tui.screens.watch import episode_panels as panels
from tui.screens.watch.episode_session import EpisodeSession
from tui.screens.watch.screen import PLAYER_BINDINGS, WatchScreen
from tui.views.text import ARROW_KEYS, DIGIT_KEYS
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel

CONTROL_BINDINGS = [bind_key(key, f"press_control({key!r})") for key in (*ARROW_KEYS, *DIGIT_KEYS)]


class WatchEpisodeScreen(WatchScreen[EpisodeSession]):
    DEFAULT_CSS = """
    WatchEpisodeScreen #action-values { height: 1fr; }
    WatchEpisodeScreen #episode { height: 6; }
    """
    BINDINGS = [
        *PLAYER_BINDINGS,
        *CONTROL_BINDINGS,
        bind_key("p", "pick_environment"),
        bind_key("n", "sample_episode", "new", "Show another episode"),
        bind_key("c", "set_manual(True)", "take the controls", "Select the actions yourself"),
        bind_key("c", "set_manual(False)", "watch the agent", "Give the controls back"),
        bind_key("o", "show_mazes", "mazes", "Go back to watching mazes"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.session = EpisodeSession(self.app.training_manager, self)

    def compose_body(self) -> ComposeResult:
        yield Panel(partial(panels.draw_environment, self.session), "board")
        yield self.create_side_panels(panels.draw_actions, panels.draw_episode, panels.draw_agent)

    def handle_request(self, request: NavigationRequest) -> None:
        if request.run:
            self.session.select_run(request.run)
        elif request.recipe:
            self.session.find_or_train(request.recipe)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        session = self.session
        return {
            "toggle_autoplay": not session.is_turn_based,
            "change_speed": not session.is_turn_based,
            "take_step": not session.is_manual,
            "jump_to_end": not session.is_manual,
            "press_control": session.is_manual,
            "set_manual": session.has_discrete_actions and parameters != (session.is_manual,),
        }.get(action, True)

    @user_action
    def action_press_control(self, key: str) -> None:
        self.session.press_key(key)

    @user_action
    def action_set_manual(self, is_manual: bool) -> None:
        self.session.toggle_controls()

    @user_action
    def action_show_mazes(self) -> None:
        self.app.open_request(NavigationRequest("watch"))
