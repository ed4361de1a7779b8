"""The parts of Watch's side panels that the maze and the other environments share."""

from collections.abc import Callable, Sequence
from typing import Any

from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas
from tui.screens.watch.playback import Playback

START_HINT = "Space plays; → takes a step."


def draw_action_bars(
    canvas: Canvas,
    labels: Sequence[str],
    values: Sequence[float],
    bounds: tuple[float, float],
    chosen_index: int,
    notes: Sequence[str] = (),
) -> None:
    """Draw a row for each of `labels`, with its note and a bar of its value within `bounds`."""
    (low, high), is_tall = bounds, canvas.height > 2 * len(labels)
    for index, (label, value) in enumerate(zip(labels, values, strict=True)):
        row = canvas.create_window(0, 1 + 2 * index if is_tall else index, height=1)
        is_chosen = index == chosen_index
        color = canvas.palette.warning if is_chosen else canvas.palette.muted
        x = row.write_text(0, 0, f"{label} ", color if is_chosen else None, bold=is_chosen)
        if notes:
            x = row.write_text(x, 0, f"{notes[index]:>8} ", canvas.palette.accent)
        marker = "◀ chosen" if row.width - x >= 22 else "◀"
        bar = row.create_window(x, 0, row.width - x - len(marker) - 1)
        draw_bar(bar, (value - low) / (high - low or 1), color)
        row.write_right(0, marker * is_chosen, color, bold=True)


def draw_episode_header(
    session: Playback[Any], canvas: Canvas, format_reward: Callable[[float], str]
) -> None:
    """Draw the step and speed of `session`, and its reward and return by `format_reward`."""
    steps = session.completed_steps
    canvas.title = f"Step {len(steps):,}"
    canvas.subtitle = f"{'playing' if session.is_playing else 'paused'}, {session.speed} a second"
    canvas.write_text(0, 0, f"reward {format_reward(steps[-1].reward) if steps else '–'}")
    canvas.write_right(0, f"return {format_reward(sum(step.reward for step in steps))}", bold=True)
