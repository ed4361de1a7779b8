"""Counters of how episodes ended."""

from collections.abc import Mapping, Sequence

from textual.color import Color

from policies.core.metrics import to_fractions
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas


def draw_counters(
    canvas: Canvas,
    names: Mapping[int, str],
    colors: Sequence[Color],
    recent: Sequence[int],
    total: Sequence[int],
) -> None:
    """Draw each outcome's share of `recent` and `total`; if there is room, a bar and a count."""
    palette, is_wide = canvas.palette, canvas.width >= 48
    numbers = canvas.create_window(0, 0, canvas.width - 12 * is_wide)
    numbers.write_right(0, "recent    all", palette.muted)
    if is_wide:
        canvas.write_right(0, "count", palette.muted)
    for y, (index, name) in enumerate(names.items(), 1):
        foreground, count = colors[index], total[index]
        recent_fraction, total_fraction = to_fractions(recent)[index], to_fractions(total)[index]
        canvas.write_text(0, y, name, foreground)
        numbers.write_right(
            y, f"{recent_fraction:6.1%} {total_fraction:6.1%}" if sum(total) else "–      –"
        )
        if is_wide:
            draw_bar(
                numbers.create_window(14, y, numbers.width - 29, 1), recent_fraction, foreground
            )
            canvas.write_right(y, f"{count:,}")
