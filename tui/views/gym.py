"""A Gymnasium environment, through its own rendering: "ansi" if it has that, or "rgb_array"."""

from typing import Any

import numpy as np
from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.color import Color

from engine.environments.interfaces import Discrete, Environment
from policies.gym.task import GymTask
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.gym_renderer import FrameRequest, GymRenderer, RenderError
from tui.drawing.pixels import write_quadrants
from tui.theme import Palette
from tui.views.animated import AnimatedView
from tui.views.policy_values import get_preview_policy
from tui.views.text import EpisodeFrame

_CONSOLE = Console()
_RENDERER = GymRenderer()  # one process serves every view, and starts on first use
# Longer than a frame, so that a playing episode shows each image at its next frame, evenly.
_POLL_SECONDS = 0.05
_MIN_REAL_TIME_SPEED = 10  # in steps a second; Gymnasium's turn-based environments declare 4


class GymView(AnimatedView):
    task: GymTask

    @property
    def has_frames(self) -> bool:
        """Whether the environment is drawn from its "rgb_array" frames."""
        modes = self.task.metadata["render_modes"]
        return "rgb_array" in modes and "ansi" not in modes and not self._error

    @property
    def is_tall(self) -> bool:
        return not isinstance(self.task.observation_space, Discrete)

    @property
    def watch_speed(self) -> int:
        return max(1, round(self.task.metadata["render_fps"] or super().watch_speed))

    @property
    def is_real_time(self) -> bool:
        return self.has_frames and self.watch_speed >= _MIN_REAL_TIME_SPEED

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

    def can_animate(self, report: ProgressReport) -> bool:
        return self.has_frames

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        """Draw the frame at which the live episode stopped, or else a list of states."""
        policy = get_preview_policy(report)
        if not (policy and self._draw_live_frame(canvas, policy)):
            super().draw_preview(canvas, report)

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        if frame.hidden_state:
            self._draw_ansi_text(canvas, frame)
            return
        try:
            if self.has_frames:
                self._draw_image(canvas, frame)
                return
        except RenderError as error:
            self._error = f"cannot render: {error}"
        super().draw_state(canvas, frame)
        canvas.subtitle = truncate_text(self._error, canvas.width - 4)

    def _draw_image(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        if isinstance(self.task.observation_space, Discrete):  # digits do not survive downscaling
            canvas.write_centered(0, f"state {self.task.format_observation(frame.state)}")
            canvas = canvas.create_window(0, 1)
        actions = np.array([step.action for step in frame.transitions]).tolist()
        state, size = np.array(frame.state).tolist(), (canvas.width, canvas.height)
        image, is_current = _RENDERER.poll_image(
            FrameRequest(self.task, frame.seed, actions, state, size)
        )
        if not is_current:
            canvas.request_redraw(_POLL_SECONDS)
        if not image:
            canvas.write_notice("Rendering…")
            return
        rows, columns = image.masks.shape
        window = canvas.create_window((canvas.width - columns) // 2, (canvas.height - rows) // 2)
        colors = [Color(*color) for color in image.colors]
        write_quadrants(window, image.masks, image.front, image.back, colors)

    def _draw_ansi_text(self, canvas: Canvas, frame: EpisodeFrame) -> None:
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
