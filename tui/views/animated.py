"""The base class of the views that play episodes of the newest policy during training."""

from policies.core.policy import Policy
from policies.models.agent_snapshots import SampledGrid
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas, truncate_text
from tui.views.decision import draw_decision
from tui.views.live_episode import LiveEpisode
from tui.views.policy_values import get_preview_policy
from tui.views.text import TextView


class AnimatedView(TextView):
    _live_episode: LiveEpisode | None = None  # None until a run has reported a policy
    _error = ""  # why the environment cannot be animated

    def can_animate(self, report: ProgressReport) -> bool:
        """Return whether to play episodes. A slow run's `report` has a state of its own to show."""
        return report.state is None

    def draw_training(self, canvas: Canvas, report: ProgressReport | None, is_paused: bool) -> None:
        policy = get_preview_policy(report)
        # A grid of a user's agent's actions is too coarse to play as the agent would.
        can_play = policy and not isinstance(policy.model, SampledGrid) and not self._error
        if policy and report and can_play and self.can_animate(report):
            self._live_episode = self._live_episode or LiveEpisode(self)
            try:
                if not is_paused:
                    canvas.request_redraw(self._live_episode.advance_to_now(policy))
                if self._draw_live_frame(canvas, policy):
                    canvas.subtitle = "paused" if is_paused else "greedy, live"
                    return
            except Exception as error:  # from a user's environment, or a diverged policy's NaN
                self._error = f"cannot play: {error!r}"
        self.draw_preview(canvas, report)
        canvas.subtitle = truncate_text(self._error, canvas.width - 4) or canvas.subtitle

    def _draw_live_frame(self, canvas: Canvas, policy: Policy) -> bool:
        """Draw the live episode's present state, and return whether there is one."""
        frame = self._live_episode.get_frame(policy) if self._live_episode else None
        if not frame or self._error:
            return False
        self.draw_state(picture := canvas.create_window(0, 0, height=canvas.height - 1), frame)
        draw_decision(canvas.create_window(0, picture.height), self, policy, frame.state)
        return True
