"""Filled shapes in quadrant characters, which hold two pixels across and two down."""

from collections.abc import Sequence

import numpy as np
from textual.color import Color

from engine.arrays import Bools, Ints
from tui.drawing.canvas import Canvas

Point = tuple[float, float]

_QUADRANTS = np.array(list(" ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"))  # by bit mask, in reading order


class PixelImage:
    """An image whose `x` runs right and `y` up, both in character widths, so circles are round."""

    def __init__(self, canvas: Canvas) -> None:
        self.width, self.height = canvas.width, 2 * canvas.height
        self.x = (np.arange(2 * self.width) + 0.5) / 2
        self.y = (np.arange(self.height)[::-1] + 0.5)[:, None]
        self._canvas = canvas
        self._colors = [canvas.background]
        self._pixels = np.zeros((self.height, 2 * self.width), np.uint8)  # indices into `_colors`

    def fill_mask(self, mask: Bools, color: Color) -> None:
        np.copyto(self._pixels, len(self._colors), where=mask)
        self._colors.append(color)

    def fill_bar(self, start: Point, end: Point, thickness: float, color: Color) -> None:
        """Fill the rectangle of `thickness` around the line from `start` to `end`."""
        dx, dy = end[0] - start[0], end[1] - start[1]
        length = float(np.hypot(dx, dy)) or 1
        x, y = self.x - start[0], self.y - start[1]
        along, across = (x * dx + y * dy) / length, (x * dy - y * dx) / length
        self.fill_mask((along >= 0) & (along <= length) & (abs(across) <= thickness / 2), color)

    def fill_circle(self, center: Point, radius: float, color: Color) -> None:
        self.fill_mask(np.hypot(self.x - center[0], self.y - center[1]) <= radius, color)

    def write_to_canvas(self) -> None:
        """Write each character in two colors: of the last and the first shape that touch it."""
        corners = np.array([self._pixels[row::2, column::2] for row in (0, 1) for column in (0, 1)])
        front, back = corners.max(axis=0), corners.min(axis=0)
        masks = np.tensordot([1, 2, 4, 8], corners > back, 1)
        write_quadrants(self._canvas, masks, front, back, self._colors)


def write_quadrants(
    canvas: Canvas, masks: Ints, front: Ints, back: Ints, colors: Sequence[Color]
) -> None:
    """Write the quadrants of `masks` in `front` on `back`, which are indices into `colors`."""
    styles = front.astype(int) * len(colors) + back
    for y, characters in enumerate(_QUADRANTS[masks].tolist()):
        starts = np.flatnonzero(np.diff(styles[y], prepend=-1)).tolist()
        for start, end in zip(starts, [*starts[1:], len(characters)], strict=False):
            text = "".join(characters[start:end])
            canvas.write_text(start, y, text, colors[front[y, start]], colors[back[y, start]])
