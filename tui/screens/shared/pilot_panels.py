"""The panels and the keys of a screen that has a `Pilot`."""

from functools import partial

from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import ARROWS
from tui.formats import format_count
from tui.keys import bind_key, bind_minus_plus
from tui.screens.shared.pilot import Pilot
from tui.views.episode_recording import EpisodeRecording
from tui.views.text import ARROW_KEYS, DIGIT_KEYS, TextView

# The screen implements these actions with the `Pilot` methods of the same names.
PILOT_BINDINGS = [
    *(bind_key(key, f"press_key({key!r})") for key in (*ARROW_KEYS, *DIGIT_KEYS)),
    bind_key("space", "toggle_pause", "pause", "Pause or resume the episode"),
    *bind_minus_plus("change_speed", "speed", "Run the clock slower or faster"),
]
_KEY_SYMBOLS = dict(zip(ARROW_KEYS, ARROWS, strict=True))


def draw_recording(
    canvas: Canvas, view: TextView, episode: EpisodeRecording, step_count: int, player: str
) -> None:
    """Draw the `episode` of `player` after `step_count` steps, or at its end if that is sooner."""
    frame = episode.get_frame(min(step_count, len(episode.transitions)), None)
    view.draw_state(canvas, frame)
    canvas.title = f"{player} · return {sum(step.reward for step in frame.transitions):z.0f}"
    canvas.subtitle = f"step {len(frame.transitions):,}"


def describe_clock(pilot: Pilot) -> str:
    """Return a line on whether the episode of `pilot`, which is not over, is running."""
    speed = f"{format_count(pilot.speed, 'step')} a second"
    if not pilot.is_paused:
        return f"Running at {speed}."
    return f"{'Paused' if pilot.step_count else 'Your first key starts it'}; {speed}."


def draw_controls(canvas: Canvas, pilot: Pilot) -> None:
    """Draw a button for each control of `pilot`, in a row if `canvas` has only one."""
    canvas.title, palette = "Your controls", canvas.palette
    # A digit is an alternative key for any action, so it is shown only where no arrow is.
    arrows = [each for each in pilot.controls if each.key in _KEY_SYMBOLS]
    x = y = 0
    for control in arrows or pilot.controls:
        button = canvas.create_window(x, y, len(control.name) + 2, 1)
        symbol = _KEY_SYMBOLS.get(control.key, control.key)
        button.write_text(0, 0, symbol, palette.warning, bold=True)
        button.write_text(2, 0, control.name)
        button.add_button(partial(pilot.press_key, control.key))
        x, y = (0, y + 1) if canvas.height > 1 else (x + button.width + 2, 0)
    if pilot.view.control_speed:  # any other view's hint is for one step per key
        canvas.write_paragraph(y + 1, pilot.view.control_hint, palette.muted)
