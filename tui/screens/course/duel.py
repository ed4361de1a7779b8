"""The page of the Duel challenges that are one episode long, in which each key takes a step."""

from functools import partial
from random import Random

from textual.app import ComposeResult

from policies.course.challenges.duel import EpisodeDuel
from policies.training.pool import JobHandle
from tui.drawing.canvas import Canvas
from tui.screens.course.challenge_page import ChallengePage
from tui.screens.watch import episode_panels as panels
from tui.screens.watch.episode_screen import CONTROL_BINDINGS
from tui.screens.watch.episode_session import EpisodeSession
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel


class DuelScreen(ChallengePage[EpisodeDuel]):
    BINDINGS = [*CONTROL_BINDINGS]

    def __init__(self) -> None:
        super().__init__()
        self.session = EpisodeSession(self.app.training_manager, self)
        self.rng = Random()  # each attempt has a new seed, so that none can be memorized

    def compose_controls(self) -> ComposeResult:
        yield Panel(partial(panels.draw_actions, self.session), "duel-actions")
        yield Panel(partial(panels.draw_episode, self.session), "duel-episode")

    def start_challenge(self) -> None:
        self.session.start_contest(self.challenge.job, self.rng.getrandbits(31))

    def redraw_content(self) -> None:
        session = self.session
        if session.is_finished and not self.verdict:
            assert session.episode and session.agent_episode
            episodes = session.episode.transitions, session.agent_episode.transitions
            self.report_verdict(self.challenge.judge_episodes(*episodes))
        super().redraw_content()

    def track_job(self, handle: JobHandle) -> bool:
        return self.session.track_job(handle)

    def draw_board(self, canvas: Canvas) -> None:
        if self.session.agent.handle:  # its training would give the solution away
            canvas.write_notice("Your opponent is practising…")
        elif self.session.view:
            panels.draw_environment(self.session, canvas)

    def get_status(self) -> str:
        if handle := self.session.agent.handle:
            return f"Training the opponent: {handle.progress:.0%}"
        return "" if self.session.view else "There is no opponent; r trains one."

    @user_action
    def action_press_control(self, key: str) -> None:
        self.session.press_key(key)
