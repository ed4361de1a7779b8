"""The car on its hill."""

import math

import numpy as np

from engine.environments.interfaces import Observation
from engine.environments.mountain_car import GOAL_POSITION, MAX_POSITION, MAX_SPEED, MIN_POSITION
from tui.drawing.canvas import Canvas
from tui.drawing.pixels import PixelImage, Point
from tui.views.physics import Axis, PhysicsView


class MountainCarView(PhysicsView):
    axes = (
        Axis("position", MIN_POSITION, MAX_POSITION),
        Axis("velocity", -MAX_SPEED, MAX_SPEED),
    )
    action_symbols = "←·→ "
    action_names = ("left", "coast", "right")
    watch_speed = 30
    control_speed = 20
    control_hint = "A key holds until the next. Rock back and forth."

    @property
    def action_keys(self) -> dict[str, int]:
        return {"down": self.action_names.index("coast")} | super().action_keys

    def draw_scene(self, canvas: Canvas, state: Observation | None, action: int | None) -> None:
        palette, image = canvas.palette, PixelImage(canvas)
        position, velocity = (-math.pi / 6, 0) if state is None else state
        size = max(1.0, min(image.width / 26, image.height / 12))  # half the car's wheelbase
        margin = 1.5 * size
        x_scale = max(1, image.width - 2 * margin) / (MAX_POSITION - MIN_POSITION)
        amplitude = max(0, min(image.height - 4 * size - 2, x_scale * 0.7)) / 2
        middle = (image.height - 4 * size) / 2 + 0.5

        def get_point(position: float, forward: float = 0, up: float = 0) -> Point:
            """Return the point `forward` along the slope at `position` and `up`, times `size`."""
            angle = math.atan2(3 * amplitude * math.cos(3 * position), x_scale)
            x = margin + (position - MIN_POSITION) * x_scale
            y = middle + amplitude * math.sin(3 * position)
            cos, sin = size * math.cos(angle), size * math.sin(angle)
            return x + forward * cos - up * sin, y + forward * sin + up * cos

        ground = middle + amplitude * np.sin(3 * (MIN_POSITION + (image.x - margin) / x_scale))
        image.fill_mask(image.y <= ground, palette.tint_color(palette.success, 0.3))
        x, y = get_point(GOAL_POSITION)
        image.fill_bar((x, y), (x, y + 3.6 * size), 0.6, palette.foreground)
        image.fill_bar((x, y + 3 * size), (x + 1.8 * size, y + 3 * size), 1.2 * size, palette.error)
        for forward in (-1, 1):
            image.fill_circle(get_point(position, forward, 0.4), 0.55 * size, palette.foreground)
        for half_length, up, thickness in ((1.7, 1.2, 1.0), (0.8, 2.0, 0.8)):  # body and cabin
            ends = get_point(position, -half_length, up), get_point(position, half_length, up)
            image.fill_bar(*ends, thickness * size, palette.warning)
        image.write_to_canvas()

        if action is not None:
            canvas.write_text(1, 0, ("◀◀ left", "·· coast", "▶▶ right")[action], palette.warning)
        if state is not None and canvas.width >= 36:
            canvas.write_text(11, 0, f"velocity {velocity:+.3f}", palette.muted)
