"""The maximization bias example: the estimates in A and in B, against the true values."""

import numpy as np

from engine.environments.maximization_bias import (
    ACTION_COUNT,
    LEFT_END,
    MEAN_REWARD,
    RIGHT_END,
    A,
    B,
)
from policies.core.policy import Policy
from policies.core.update_trace import StepScene
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.estimates import Estimates, draw_estimates
from tui.drawing.track import draw_track
from tui.views.policy_values import get_preview_policy
from tui.views.text import EpisodeFrame, TextView

_TRACK = {LEFT_END: "end", B: "B", A: "A", RIGHT_END: "end"}


class MaximizationBiasView(TextView):
    watch_speed = 1

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        _draw_task(canvas, get_preview_policy(report), report.state if report else None)

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        _draw_task(canvas, frame.policy, frame.state)

    def draw_step(self, canvas: Canvas, scene: StepScene) -> bool:
        _draw_task(canvas, None, scene.state if scene.next_state is None else scene.next_state)
        return True


def _draw_task(canvas: Canvas, policy: Policy | None, state: int | None) -> None:
    track_height = canvas.height if not policy else 1 if canvas.height < 16 else 5
    index = None if state is None else list(_TRACK).index(state)
    draw_track(canvas.create_window(0, 0, height=track_height), list(_TRACK.values()), index)
    if not policy:
        return
    labels = [*(str(action) for action in range(ACTION_COUNT)), "←", "→"]
    if policy.model.is_stochastic or not policy.model.has_values:
        in_b, in_a = (policy.get_action_probabilities(each) for each in (B, A))
        estimates = Estimates(labels, (0, 1), np.append(in_b, in_a[:2]))
        summary, canvas.subtitle = f"π(left|A) {in_a[0]:.1%}", "● π in B, A"
    else:
        in_b, in_a = (policy.get_action_values(each) for each in (B, A))
        true_values = np.append(np.full(ACTION_COUNT + 1, MEAN_REWARD), 0)
        estimates = Estimates(labels, (-1, 1), np.append(in_b, in_a[:2]), true_values)
        summary, canvas.subtitle = f"Q(A, left) {in_a[0]:+z.3f}", "● Q(B, A) ─ true"
        if canvas.width >= 40:
            summary += f", truly {MEAN_REWARD}"
            canvas.subtitle = "● Q in B (0–9) and A (←→) ─ true"
    canvas.write_centered(track_height, summary, canvas.palette.accent, bold=True)
    draw_estimates(canvas.create_window(0, track_height + 1), estimates)
