"""The page of the Duel challenges in real time: the user's episode beside the agent's."""

from functools import partial
from random import Random

from textual.app import ComposeResult

from engine import InputError
from policies.core.policy import Policy
from policies.course.challenges.duel import RealTimeDuel
from policies.training.pool import JobHandle
from tui.drawing.canvas import Canvas
from tui.formats import format_sentence
from tui.screens.course.challenge_page import ChallengePage
from tui.screens.shared import pilot_panels as panels
from tui.screens.shared.agent_selection import AgentSelection
from tui.screens.shared.pilot import Pilot
from tui.state.background_task import BackgroundTask
from tui.views import create_episode_view
from tui.views.episode_recording import EpisodeRecording
from tui.views.text import TextView
from tui.widgets.frame import user_action
from tui.widgets.interval_timer import IntervalTimer
from tui.widgets.panel import Panel


def _record_policy(view: TextView, seed: int, policy: Policy) -> EpisodeRecording:
    episode = EpisodeRecording(view, seed)
    episode.follow_policy(policy)
    return episode


class PilotingScreen(ChallengePage[RealTimeDuel]):
    """The user can play while the opponent trains. The verdict waits for both episodes."""

    BINDINGS = [*panels.PILOT_BINDINGS]

    def __init__(self) -> None:
        super().__init__()
        self.pilot: Pilot | None = None
        self.rng = Random()  # each attempt has a new seed, so that none can be memorized
        self._error = ""  # why there is no `pilot`
        self._speeds: dict[str, int] = {}  # that the user has chosen, by the challenge's id
        self._opponent = AgentSelection(self.app.training_manager, lambda run: run.history[-1:])
        self._recording: BackgroundTask[EpisodeRecording] = BackgroundTask(self)
        self._timer = IntervalTimer(self, self._advance_frame)

    def compose_controls(self) -> ComposeResult:
        yield Panel(self._draw_opponent, "opponent")
        yield Panel(self._draw_controls, "pilot-controls")

    def start_challenge(self) -> None:
        challenge, job = self.challenge, self.challenge.job
        self.pilot, self._error = None, ""
        self._recording.cancel()
        try:
            job.task.check_solvable()
        except InputError as error:  # such as a library that is not installed
            self._error = format_sentence(error)
            return
        view = create_episode_view(job.recipe.environment, job.task)
        speed = self._speeds.get(challenge.id, challenge.speed)
        self.pilot = Pilot(view, self.rng.getrandbits(31), speed)
        self._opponent.find_or_train(job.has_produced, job)
        self._record_opponent()

    def _record_opponent(self) -> None:
        pilot, run = self.pilot, self._opponent.run
        if pilot and run and self.challenge.job.has_produced(run.info):
            record = partial(_record_policy, pilot.view, pilot.episode.seed, run.policy)
            self._recording.request_result(pilot, record)

    def track_job(self, handle: JobHandle) -> bool:
        is_own_job = self._opponent.handle_job_update(handle)
        if is_own_job and handle.result:
            with self.handle_input_errors():
                self._record_opponent()
        # A running episode redraws the progress with its own frames.
        return is_own_job and not (self.pilot and self.pilot.frame_rate)

    def _advance_frame(self) -> None:
        if self.pilot:
            self.pilot.advance_frame()

    def on_screen_suspend(self) -> None:
        if self.pilot:
            self.pilot.is_paused = True

    def redraw_content(self) -> None:
        pilot, opponent_episode = self.pilot, self._recording.result
        self._timer.set_rate(pilot.frame_rate if pilot and self.is_active else None)
        if pilot and pilot.episode.is_over and opponent_episode and not self.verdict:
            episodes = pilot.episode.transitions, opponent_episode.transitions
            self.report_verdict(self.challenge.judge_episodes(*episodes))
        super().redraw_content()

    def draw_board(self, canvas: Canvas) -> None:
        if pilot := self.pilot:
            panels.draw_recording(canvas, pilot.view, pilot.episode, pilot.step_count, "You")
        else:
            canvas.write_notice(self._error, canvas.palette.warning)

    def _draw_opponent(self, canvas: Canvas) -> None:
        canvas.title, pilot = "Agent", self.pilot
        if not pilot:
            return
        if episode := self._recording.result:
            step_count = len(episode.transitions) if pilot.episode.is_over else pilot.step_count
            panels.draw_recording(canvas, pilot.view, episode, step_count, "Agent")
        elif handle := self._opponent.handle:
            canvas.write_notice(f"Training: {handle.progress:.0%}. You can start meanwhile.")
        elif not self._recording.is_pending:
            canvas.write_notice("Its training is unfinished; r starts it again.")

    def _draw_controls(self, canvas: Canvas) -> None:
        if self.pilot:
            panels.draw_controls(canvas, self.pilot)

    def get_status(self) -> str:
        if not self.pilot or self.verdict:
            return ""
        if self.pilot.episode.is_over:
            return "The verdict waits for the agent; r restarts."
        return panels.describe_clock(self.pilot)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("press_key", "toggle_pause", "change_speed"):
            return self.pilot is not None
        return super().check_action(action, parameters)

    @user_action
    def action_press_key(self, key: str) -> None:
        assert self.pilot
        self.pilot.press_key(key)

    @user_action
    def action_toggle_pause(self) -> None:
        assert self.pilot
        self.pilot.toggle_pause()

    @user_action
    def action_change_speed(self, offset: int) -> None:
        assert self.pilot
        self.pilot.change_speed(offset)
        self._speeds[self.challenge.id] = self.pilot.speed
