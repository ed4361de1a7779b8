"""The short corridor: the probability of moving right, and the return that it gives."""

from typing import Any

import numpy as np

from engine.environments.short_corridor import BEST_RIGHT_PROBABILITY, OBSERVATION, RIGHT
from policies.core.policy import Policy
from policies.training.messages import ProgressReport
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas
from tui.drawing.chart import Scale, Series, draw_chart
from tui.drawing.track import draw_track
from tui.formats import format_compact
from tui.views.policy_values import get_preview_policy
from tui.views.text import EpisodeFrame, TextView

_PROBABILITIES = np.linspace(0.02, 0.98, 49)
_RETURNS = -2 * (2 - _PROBABILITIES) / (_PROBABILITIES * (1 - _PROBABILITIES))
_MIN_CHART_HEIGHT = 7


class ShortCorridorView(TextView):
    def get_hidden_state(self, environment: Any) -> object:
        return environment.cell

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        _draw_corridor(canvas, get_preview_policy(report), None)

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        _draw_corridor(canvas, frame.policy, frame.hidden_state)


def _draw_corridor(canvas: Canvas, policy: Policy | None, cell: int | None) -> None:
    palette, canvas.subtitle = canvas.palette, "⇄ swaps actions"
    y = canvas.height if not policy else 5 if canvas.height >= 16 else 1 + (canvas.height > 4)
    draw_track(canvas.create_window(0, 0, height=y), ("S", "⇄", " ", "G"), cell)
    if not policy:
        return
    probability = float(policy.get_action_probabilities(OBSERVATION)[RIGHT])
    gauge = canvas.create_window(1, y, canvas.width - 2)
    gauge.write_text(0, 0, "π(right)", palette.muted)
    gauge.write_right(0, f"{probability:.1%}", palette.warning, bold=True)
    draw_bar(gauge.create_window(0, 1, height=1), probability, palette.warning)
    best = f"best {BEST_RIGHT_PROBABILITY:.0%} ▲"
    gauge.write_text(
        int(BEST_RIGHT_PROBABILITY * gauge.width) + 1 - len(best), 2, best, palette.success
    )
    chart = canvas.create_window(0, y + 3)
    if chart.height >= _MIN_CHART_HEIGHT:
        curve = Series([*_PROBABILITIES, 1], [*_RETURNS, _RETURNS[-1]], palette.accent)
        scale = Scale(-60, -10, format_compact)
        draw_chart(chart, [curve], "return by π(right)", scale, [(probability, "now")])
