"""The lunar lander above its landing pad."""

import math
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Action, Observation
from tui.drawing.canvas import Canvas
from tui.drawing.pixels import PixelImage, Point
from tui.views.physics import Axis, PhysicsView

# Gymnasium's world, in metres. An observation's position is in half widths and half heights, from
# where the lander rests on the middle of the pad.
WIDTH, HEIGHT = 20.0, 40 / 3
PAD_HEIGHT, PAD_HALF_WIDTH, LEG_LENGTH = HEIGHT / 4, 2.0, 0.6
_FLOOR = 1.0  # the height of the picture's lower edge
_CEILING = 13.0  # the height of the lander's feet at the start, and a little more
_FLAT_GROUND = ((0.0, WIDTH), (PAD_HEIGHT, PAD_HEIGHT))
# By action: where the flame starts and ends, to the lander's right and above its middle.
_FLAMES = {1: ((0.9, 0.3), (2.0, 0.3)), 2: ((0, -0.3), (0, -2.0)), 3: ((-0.9, 0.3), (-2.0, 0.3))}


class LunarLanderView(PhysicsView):
    axes = Axis("across", -1, 1), Axis("height", 0, 1.5)
    action_symbols = "·←↑→ "
    watch_speed = 50  # a step is 0.02 s
    control_speed = 8
    control_hint = "Tap ↑ to brake, and ← or → to tilt. Come to rest between the flags."

    def create_states(self, across: Floats, up: Floats) -> Floats:
        states = np.zeros((*up.shape, 8))
        states[..., 0], states[..., 1], states[..., 3] = across, up, -0.3  # level and sinking
        return states

    def select_idle_action(self, last_action: int, idle_count: int) -> int:
        """Fire an engine for two steps after its key, which bridges a held key's repeats."""
        return last_action if idle_count < 2 else self.action_names.index("coast")

    def get_hidden_state(self, environment: Any) -> object:
        """Return the ground's corners as their x and their y. Each episode has its own."""
        polygons = environment.env.unwrapped.sky_polys
        return tuple(zip(*(polygon[0] for polygon in polygons), polygons[-1][1], strict=True))

    def draw_scene(self, canvas: Canvas, state: Observation | None, action: Action | None) -> None:
        palette, image = canvas.palette, PixelImage(canvas)
        across, up, _, sink_rate, angle = (0, 1.2, 0, 0, 0) if state is None else state[:5]
        x_scale = image.width / WIDTH
        size = max(1.8, 1.15 * min(x_scale, image.height / HEIGHT))  # enlarged, to stay legible
        y_scale = max(1, image.height - (LEG_LENGTH + 1) * size) / (_CEILING - _FLOOR)
        pad_y = (PAD_HEIGHT - _FLOOR) * y_scale
        x, y = (1 + across) * image.width / 2, pad_y + up * HEIGHT / 2 * y_scale + LEG_LENGTH * size
        cos, sin = size * math.cos(angle), size * math.sin(angle)

        def get_point(right: float, above: float) -> Point:
            return x + right * cos - above * sin, y + right * sin + above * cos

        ground = np.interp(image.x / x_scale, *(self.hidden_state or _FLAT_GROUND))
        image.fill_mask(image.y <= (ground - _FLOOR) * y_scale, palette.line)
        for side in (-1, 1):
            # Centered on a column of pixels, so that both poles are equally thin.
            pole_x = round(2 * (WIDTH / 2 + side * PAD_HALF_WIDTH) * x_scale) / 2 + side / 4
            top = pad_y + 1.6 * size
            image.fill_bar((pole_x, pad_y), (pole_x, top), 0.5, palette.foreground)
            image.fill_bar((pole_x, top), (pole_x + side * size, top), 0.6 * size, palette.success)
        if action in _FLAMES:
            start, end = _FLAMES[action]
            image.fill_bar(get_point(*start), get_point(*end), 0.5 * size, palette.error)
        for side in (-1, 1):
            leg = get_point(side * 0.4, 0), get_point(side * 1.0, -LEG_LENGTH)
            image.fill_bar(*leg, max(1, 0.2 * size), palette.foreground)
        image.fill_bar(get_point(-0.75, 0.2), get_point(0.75, 0.2), 0.8 * size, palette.warning)
        image.fill_circle(get_point(0, 0.6), 0.45 * size, palette.warning)
        image.write_to_canvas()

        if y > image.height:
            canvas.write_text(round(x), 0, "▲", palette.warning)  # it has flown out of the picture
        if state is not None and canvas.width >= 36:
            canvas.write_text(1, 0, f"sinking {-sink_rate:+z.2f}", palette.muted)
            canvas.write_right(0, f"tilt {math.degrees(angle):+z3.0f}° ", palette.muted)
