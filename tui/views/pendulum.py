"""The pendulum on its pivot."""

import math

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Action, Observation
from engine.environments.pendulum import MAX_SPEED, MAX_TORQUE, STEP_SECONDS
from tui.drawing.canvas import Canvas
from tui.drawing.pixels import PixelImage
from tui.views.physics import Axis, PhysicsView


class PendulumView(PhysicsView):
    axes = Axis("angle from upright", -math.pi, math.pi), Axis("speed", -MAX_SPEED, MAX_SPEED)
    action_symbols = "↻·↺ "
    watch_speed = round(1 / STEP_SECONDS)

    def create_states(self, across: Floats, up: Floats) -> Floats:
        return np.stack([np.cos(across), np.sin(across), up], axis=-1)

    def locate_state(self, state: Observation) -> tuple[float, float]:
        return math.atan2(state[1], state[0]), state[2]

    def draw_scene(self, canvas: Canvas, state: Observation | None, action: Action | None) -> None:
        palette, image = canvas.palette, PixelImage(canvas)
        angle, speed = (math.pi, 0) if state is None else self.locate_state(state)
        pivot = x, y = image.width / 2, image.height / 2
        length = max(2, 0.42 * min(image.width, image.height))
        tip = x - length * math.sin(angle), y + length * math.cos(angle)
        goal_color = palette.tint_color(palette.success, 0.3)
        image.fill_bar((x, y + length / 2), (x, y + length * 1.15), 1, goal_color)
        image.fill_bar(pivot, tip, max(1, length / 7), palette.warning)
        image.fill_circle(tip, max(1, length / 6), palette.warning)
        image.fill_circle(pivot, max(0.8, length / 9), palette.primary)
        image.write_to_canvas()

        if action is not None:
            strength = min(1, abs(action[0]) / MAX_TORQUE)  # a sampled action can exceed the bound
            arrows = ("↺" if action[0] > 0 else "↻") * round(3 * strength)
            canvas.write_text(1, canvas.height - 1, arrows, palette.warning, bold=True)
        if state is not None and canvas.width >= 36:
            canvas.write_text(1, 0, f"angle {math.degrees(angle):+z4.0f}°", palette.muted)
            canvas.write_right(0, f"speed {speed:+z.1f} ", palette.muted)
