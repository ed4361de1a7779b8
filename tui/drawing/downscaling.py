"""Reduces an RGB frame to quadrant characters, and keeps thin lines, which averaging erases."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Ints

_COLOR_STEP = 17  # 16 levels a channel; fewer colors make longer runs, which are cheaper to draw
_MIN_CONTRAST = 48  # summed over the channels; a character with less is drawn in one color
_MEDIAN_SAMPLES = 5  # along each side of a character


class QuadrantImage(NamedTuple):
    """Characters by [row, column], each with two colors."""

    masks: Ints  # a bit for each quadrant that has the front color, in reading order
    front: Ints  # this and `back` are indices into `colors`
    back: Ints
    colors: list[tuple[int, int, int]]


def downscale_frame(frame: NDArray[np.uint8], max_columns: int, max_rows: int) -> QuadrantImage:
    """Fit `frame`, indexed by [y, x, channel], into that many characters, in its own proportions.

    A character's back color is the median of its pixels, and its front color is the pixel that
    differs most from that. So a line of one pixel shows at full contrast on any background.
    """
    height, width = frame.shape[:2]
    scale = min(max_columns / width, 2 * max_rows / height)  # a character is twice as high as wide
    columns, rows = max(1, round(width * scale)), max(1, round(height * scale / 2))
    pixels = frame[_list_indices(height, 2 * rows)][:, _list_indices(width, 2 * columns)]
    # [channel, row, column, y, x], of which the last two are within a character
    cells = pixels.reshape(rows, len(pixels) // rows, columns, -1, 3).transpose(4, 0, 2, 1, 3)
    cells = np.ascontiguousarray(cells, np.int16)
    y_step, x_step = (max(1, size // _MEDIAN_SAMPLES) for size in cells.shape[3:])
    samples = np.sort(cells[..., ::y_step, ::x_step].reshape(3, rows, columns, -1))
    back = samples[..., samples.shape[-1] // 2]

    distances = np.abs(cells - back[..., None, None]).sum(axis=0, dtype=np.int16)
    farthest = distances.reshape(1, rows, columns, -1).argmax(axis=-1, keepdims=True)
    front = np.take_along_axis(cells.reshape(3, rows, columns, -1), farthest, -1)[..., 0]
    quadrants = distances.reshape(rows, columns, 2, cells.shape[3] // 2, 2, -1)
    weights = quadrants.sum(axis=(3, 5)).reshape(rows, columns, 4)
    masks = (2 * weights > weights.max(axis=-1, keepdims=True)) @ np.array([1, 2, 4, 8])
    is_flat = np.abs(front - back).sum(axis=0) < _MIN_CONTRAST
    masks[is_flat], front[:, is_flat] = 0, back[:, is_flat]

    levels = (np.stack([front, back], axis=1) + _COLOR_STEP // 2) // _COLOR_STEP
    codes, indices = np.unique(np.ravel_multi_index(levels, (16,) * 3), return_inverse=True)
    channels = (_COLOR_STEP * each for each in np.unravel_index(codes, (16,) * 3))
    colors = list(zip(*(each.tolist() for each in channels), strict=True))
    front_indices, back_indices = indices.reshape(2, rows, columns)
    return QuadrantImage(masks, front_indices, back_indices, colors)


def _list_indices(length: int, divisor: int) -> Ints:
    """Return every index below `length`, with repeats so that `divisor` divides their count."""
    count = -(-length // divisor) * divisor
    return np.arange(count) * length // count
