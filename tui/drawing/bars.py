"""Bars and sparklines."""

import math
from collections.abc import Sequence

from textual.color import Color

from policies.core.metrics import MIN_LOSS
from tui.drawing.canvas import Canvas
from tui.formats import format_compact

BLOCK_CHARACTERS = " ▁▂▃▄▅▆▇█"


def draw_bar(canvas: Canvas, fraction: float, foreground: Color) -> None:
    """Draw a bar over `fraction` of the first row of `canvas`."""
    whole, half = divmod(round(min(1, max(0, fraction)) * canvas.width * 2), 2)
    end = canvas.write_text(0, 0, "━" * whole + "╸" * half, foreground, bold=True)
    canvas.write_text(
        end, 0, "─" * canvas.width, canvas.palette.tint_color(canvas.palette.foreground, 0.2)
    )


def draw_log_sparkline(canvas: Canvas, values: Sequence[float], foreground: Color) -> None:
    """Draw `values` as columns on a logarithmic scale, whose limits are on the left."""
    logs = [math.log10(max(value, MIN_LOSS)) for value in values]
    low = math.floor(min(logs))
    high = max(low + 1, math.ceil(max(logs)))
    for y, power in ((0, high), (canvas.height - 1, low)):
        label = format_compact(10.0**power) if -3 <= power <= 9 else f"1e{power}"
        canvas.write_text(0, y, f"{label:>5}", canvas.palette.muted)

    plot = canvas.create_window(6, 0)
    columns = (logs[x * len(logs) // plot.width] for x in range(plot.width))
    eighths = [max(1, round((log - low) / (high - low) * plot.height * 8)) for log in columns]
    for y in range(plot.height):
        floor = 8 * (plot.height - 1 - y)
        plot.write_text(
            0,
            y,
            "".join(BLOCK_CHARACTERS[min(8, max(0, top - floor))] for top in eighths),
            foreground,
        )
