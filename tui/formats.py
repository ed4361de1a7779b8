"""Numbers and names as the app and the command line write them."""

import math
import re
from collections.abc import Mapping

from engine.settings import SettingSpec, Value, format_value

DIVERGED = "The values blew up, so the run stopped at its last good checkpoint. Lower the rate."


def format_percent(fraction: float | None) -> str:
    """Format `fraction` rounded down, so that only a perfect score reads 100%."""
    if fraction is None or math.isnan(fraction):
        return "–"
    if fraction >= 1:
        return "100%"
    digits = 2 if fraction >= 0.999 else 1
    return f"{math.floor(fraction * 10 ** (digits + 2) + 1e-9) / 10**digits:.{digits}f}%"


def format_compact(number: float) -> str:
    """Format `number` with at most three digits: 0.25, 950, 12.5k, 3M."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size * 0.9995:
            return f"{number / size:.3g}{suffix}"
    return f"{number:.3g}"


def format_action_value(value: float, decimals: int = 1) -> str:
    """Format the Q-value `value` in a few characters, even if it has diverged."""
    if abs(value) < 100:
        return f"{value:.{decimals}f}"
    return f"{value:.0f}" if abs(value) < 10_000 else f"{value:.0e}"


def format_duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_sentence(cause: object) -> str:
    text = str(cause)
    return f"{text[:1].upper()}{text[1:]}."


def sanitize_text(text: str) -> str:
    """Replace the control characters in `text`, which could move the cursor or break a line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def format_setting(name: str, value: Value, specs: Mapping[str, SettingSpec]) -> str:
    """Return a setting as "ε=0.1" or "no replay", with its symbol if `specs` has one."""
    label = (name in specs and specs[name].symbol) or name.replace("_", " ")
    if isinstance(value, bool):
        return label if value else f"no {label}"
    return f"{label}={format_value(value)}"


def format_change(name: str, value: float, specs: Mapping[str, SettingSpec]) -> str:
    """Return the label of a curve's mark, for a change of setting `name` or an edit of the maze."""
    return "edit" if name == "maze" else format_setting(name, value, specs)
