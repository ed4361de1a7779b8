"""Values as background colors and as short numbers."""

from functools import cache

import numpy as np
from textual.color import Color

from engine.arrays import Floats, Ints
from tui.theme import Palette

MAX_HEAT = 24


@cache
def create_heat_colors(palette: Palette) -> list[Color]:
    """Return the background color in `palette` of each heat level, from 0 to `MAX_HEAT`."""
    return [
        palette.tint_color(palette.secondary.blend(palette.accent, heat), 0.08 + 0.4 * heat)
        for heat in np.linspace(0, 1, MAX_HEAT + 1).tolist()
    ]


def compute_heat_levels(values: Floats) -> Ints:
    """Return heat levels by the rank of `values`, so that outliers do not flatten the rest."""
    _, ranks = np.unique(values, return_inverse=True)
    levels: Ints = np.rint(ranks * MAX_HEAT / ranks.max(initial=1)).astype(int)
    return levels.reshape(values.shape)


def format_values(values: Floats, width: int) -> list[str]:
    """Format `values` with the most decimals, up to 2, that fit `width`; else as empty strings."""
    for decimals in (2, 1, 0):
        if decimals == 0 and 0 < np.abs(np.nan_to_num(values)).max(initial=0) < 3:
            break  # rounding would leave nothing of them
        texts = [f"{value:z.{decimals}f}".replace("nan", "") for value in values.tolist()]
        if max(map(len, texts), default=0) <= width:
            return texts
    return [""] * len(values)
