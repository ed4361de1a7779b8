"""The cart and its pole."""

import math

import numpy as np
from textual.color import Color

from engine.arrays import Floats
from engine.environments.interfaces import Observation
from policies.gym.cartpole import RANGES
from tui.drawing.canvas import Canvas
from tui.drawing.pixels import PixelImage, Point
from tui.theme import Palette
from tui.views.physics import Axis, PhysicsView

MAX_POSITION, _, MAX_ANGLE, _ = RANGES


class CartPoleView(PhysicsView):
    axes = Axis("angle", -MAX_ANGLE, MAX_ANGLE), Axis("angular velocity", -2, 2)
    action_symbols = "←→ "
    action_names = ("left", "right")
    watch_speed = 50  # a step is 0.02 s
    control_speed = 8
    control_hint = "Tap towards the side that the pole leans to. Between taps, pushes alternate."

    def get_outcome_colors(self, palette: Palette) -> tuple[Color, Color, Color]:
        return palette.success, palette.error, palette.success  # the step limit is the aim

    def create_states(self, across: Floats, up: Floats) -> Floats:
        zeros = np.zeros_like(up)  # the cart is still, in the middle
        return np.stack([zeros, zeros, across, up], axis=-1)

    def locate_state(self, state: Observation) -> tuple[float, float]:
        return state[2], state[3]

    def select_idle_action(self, last_action: int, idle_count: int) -> int:
        """Alternate the pushes between keys so that they cancel, since the cart cannot coast."""
        return idle_count % 2

    def draw_scene(self, canvas: Canvas, state: Observation | None, action: int | None) -> None:
        palette, image = canvas.palette, PixelImage(canvas)
        position, _, angle, _ = (0, 0, 0, 0) if state is None else state
        size = max(1, round(min(image.width / 30, image.height / 18)))  # half the cart's height
        half_track = image.width / 2 - 3 * size
        x = image.width / 2 + position / MAX_POSITION * half_track
        floor = 2  # the height of the track
        pivot = x, floor + 3 * size
        length = max(2, image.height - pivot[1] - 2)

        def get_point(angle: float, distance: float = length) -> Point:
            return x + distance * math.sin(angle), pivot[1] + distance * math.cos(angle)

        image.fill_mask((image.y < floor) & (image.y > floor - 1), palette.line)
        for side in (-1, 1):  # an episode terminates at either end and beyond either angle
            end = image.width / 2 + side * (image.width / 2 - 0.5)
            image.fill_bar((end, floor - 1), (end, floor + 2 * size), 1, palette.error)
            limit = get_point(side * MAX_ANGLE, 0.7 * length), get_point(side * MAX_ANGLE)
            image.fill_bar(*limit, 0.5, palette.tint_color(palette.error, 0.22))
        y = floor + 2 * size
        for side in (-1, 1):
            wheel = x + side * 1.8 * size, floor + 0.6 * size
            image.fill_circle(wheel, 0.7 * size, palette.foreground)
        image.fill_bar((x - 3 * size, y), (x + 3 * size, y), 2 * size, palette.primary)
        color = palette.error if abs(angle) > MAX_ANGLE else palette.warning
        image.fill_bar(pivot, get_point(angle), max(1, 0.7 * size), color)
        image.write_to_canvas()

        if action is not None:
            row = canvas.height - 1 - int(y / 2)
            column = round(x + 3 * size + 1) if action else round(x - 3 * size - 2)
            canvas.write_text(column, row, "◀▶"[action], palette.warning, bold=True)
        if state is not None and canvas.width >= 36:
            canvas.write_text(1, 0, f"angle {math.degrees(angle):+z5.1f}°", palette.muted)
            canvas.write_right(0, f"position {position:+.2f} ", palette.muted)
