"""A row of named cells, one of which holds the agent."""

from collections.abc import Sequence

from tui.drawing.canvas import Canvas


def draw_track(canvas: Canvas, names: Sequence[str], current_index: int | None) -> None:
    """Draw a cell for each of `names` in the middle of `canvas`, highlighting `current_index`."""
    palette, name_width = canvas.palette, sum(map(len, names))
    padding = max(0, min(5, (canvas.width - name_width) // (2 * len(names))))
    height = min(canvas.height, 1 + padding // 2 * 2)
    x = max(0, canvas.width - name_width - 2 * padding * len(names)) // 2
    for index, name in enumerate(names):
        cell = canvas.create_window(
            x, (canvas.height - height) // 2, len(name) + 2 * padding, height
        )
        colors = palette.foreground, palette.tint_color(palette.foreground, (0.09, 0.16)[index % 2])
        if is_current := index == current_index:
            colors = palette.background, palette.warning
        cell.fill_background(colors[1])
        cell.write_centered(height // 2, name, *colors, bold=is_current)
        if is_current and height > 1:
            cell.write_centered(0, "●", *colors)
        x += cell.width
