"""A Gymnasium environment, through its own "ansi" rendering if it has one."""

from typing import Any

from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.color import Color

from engine.environments.interfaces import Environment
from policies.gym.task import GymTask
from tui.drawing.canvas import Canvas
from tui.theme import Palette
from tui.views.text import EpisodeFrame, TextView

_CONSOLE = Console()


class GymTextView(TextView):
    task: GymTask

    @property
    def action_keys(self) -> dict[str, int]:
        compass = {"up": "north", "down": "south", "left": "west", "right": "east"}
        names = self.action_names
        arrows = {key: names.index(name) for key, name in compass.items() if name in names}
        return arrows | super().action_keys

    def create_environment(self) -> Environment:
        return self.task.create_rendering_environment()

    def get_hidden_state(self, environment: Any) -> object:
        return environment.render_text()

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        if not frame.hidden_state:
            super().draw_state(canvas, frame)
            return
        canvas.subtitle = f"state {self.task.format_observation(frame.state)}"
        lines = Text.from_ansi(frame.hidden_state.strip("\n")).split()
        # Centered by the first line, since later ones can change in length from step to step.
        left = max(0, (canvas.width - lines[0].cell_len) // 2)
        for y, line in enumerate(lines, max(0, canvas.height - len(lines)) // 2):
            x = left
            for text, style, _ in line.render(_CONSOLE):
                colors = _convert_colors(style or Style(), canvas.palette)
                x = canvas.write_text(x, y, text, *colors, bold=bool(style and style.bold))


def _convert_colors(style: Style, palette: Palette) -> tuple[Color | None, Color | None]:
    """Return the foreground and background in `palette` that are nearest to those of `style`."""
    ansi_colors = (
        *(palette.muted, palette.error, palette.success, palette.warning),
        *(palette.primary, palette.secondary, palette.accent, palette.foreground),
    )
    foreground, background = (
        ansi_colors[color.number % 8] if color and color.number is not None else None
        for color in (style.color, style.bgcolor)
    )
    return (palette.background, background) if background else (foreground, None)
