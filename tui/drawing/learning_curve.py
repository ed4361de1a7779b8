"""The learning curve of one run: its score, or its returns beside the best possible."""

from collections.abc import Sequence

import numpy as np
from textual.color import Color

from policies.core.metrics import Metrics, find_position
from tui.drawing.canvas import Canvas
from tui.drawing.chart import PERCENT_SCALE, Series, draw_chart, fit_scale


def _create_series(
    metrics: Metrics, x_name: str, name: str, color: Color, point_count: int
) -> list[Series]:
    """Return the line of `name` in at most `point_count` means, unless all of it is unknown."""
    is_known = np.isfinite(metrics[name] + metrics[x_name])
    x, y = metrics[x_name][is_known], metrics[name][is_known]
    if len(x) > point_count:
        starts = np.linspace(0, len(x) - 1, point_count).astype(int)
        x, y = x[starts], np.add.reduceat(y, starts) / np.diff(starts, append=len(y))
    return [Series(x.tolist(), y.tolist(), color)] if len(x) else []


def draw_learning_curve(
    canvas: Canvas,
    metrics: Metrics,
    measure: str,
    marks: Sequence[tuple[float, str]] = (),
    unit: str = "episode",
    evaluated_episodes: Sequence[int] = (),
) -> None:
    """Draw `measure`, which is "return" or the name of a metric, by steps or another `unit`.

    Each of `marks` is an episode and its label. With `evaluated_episodes`, the greedy policy's
    measure is a point at each of those.
    """
    x_name = "steps" if unit == "step" else "episodes"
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
        new_series = _create_series(metrics, x_name, name, color, point_count)
        if is_sparse := bool(
            new_series and evaluated_episodes and name in ("mean_return", "score")
        ):
            rows = np.searchsorted(metrics["episodes"], evaluated_episodes).clip(
                max=len(metrics[name]) - 1
            )
            rows = rows[np.isfinite(metrics[name][rows])]
            new_series = [Series(metrics[x_name][rows], metrics[name][rows], color, is_sparse=True)]
        series += new_series
        if label and new_series:
            x = canvas.write_text(
                canvas.write_text(x, 0, "● " if is_sparse else "━ ", color),
                0,
                f"{label}  ",
                palette.muted,
            )
    marks = [(find_position(metrics, x_name, episode), label) for episode, label in marks]
    scale = PERCENT_SCALE if measure == "score" else fit_scale(series)
    draw_chart(canvas.create_window(0, int(x > 7)), series, f"{unit}s", scale, marks)
