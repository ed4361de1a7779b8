"""The learning curve of one run: its score, or its returns beside the best possible."""

from collections.abc import Sequence

import numpy as np
from textual.color import Color

from policies.core.metrics import Metrics
from tui.drawing.canvas import Canvas
from tui.drawing.chart import PERCENT_SCALE, Series, draw_chart, fit_scale


def _create_series(metrics: Metrics, name: str, color: Color, point_count: int) -> list[Series]:
    """At most `point_count` points, each the mean of adjacent rows; none if all are unknown."""
    is_known = np.isfinite(metrics[name])
    x, y = metrics["episodes"][is_known], metrics[name][is_known]
    if len(x) > point_count:
        starts = np.linspace(0, len(x) - 1, point_count).astype(int)
        x, y = x[starts], np.add.reduceat(y, starts) / np.diff(starts, append=len(y))
    return [Series(x.tolist(), y.tolist(), color)] if len(x) else []


def draw_learning_curve(
    canvas: Canvas,
    metrics: Metrics,
    measure: str,
    marks: Sequence[tuple[float, str]] = (),
    episode_unit: str = "episode",
) -> None:
    """`measure` is "return", or the name of a metric."""
    palette, point_count = canvas.palette, max(2, 2 * canvas.width)
    lines = {measure: ("", palette.success)}
    if measure == "return":
        lines = {
            "optimal_return": ("best", palette.line),
            "episode_return": ("training", palette.secondary),
            "mean_return": ("greedy", palette.success),
        }
    series, x = [], 7
    for name, (label, color) in lines.items():
        series += (new_series := _create_series(metrics, name, color, point_count))
        if label and new_series:
            x = canvas.write_text(
                canvas.write_text(x, 0, "━ ", color), 0, f"{label}  ", palette.muted
            )
    scale = PERCENT_SCALE if measure == "score" else fit_scale(series)
    draw_chart(canvas.create_window(0, int(x > 7)), series, f"{episode_unit}s", scale, marks)
