"""The acrobot's two links, under the line that its tip must cross."""

import math

import numpy as np

from engine.arrays import Floats
from engine.environments.acrobot import GOAL_HEIGHT, get_angles
from engine.environments.interfaces import Action, Observation
from tui.drawing.canvas import Canvas
from tui.drawing.pixels import PixelImage
from tui.views.physics import Axis, PhysicsView


class AcrobotView(PhysicsView):
    axes = Axis("upper angle", -math.pi, math.pi), Axis("upper speed", -6, 6)
    action_symbols = "←·→ "
    action_names = ("left", "coast", "right")
    watch_speed = 15  # as Gymnasium renders it, which is three times real time
    control_speed = 8
    control_hint = "A key holds until the next. Kick the lower link in time with the swing."

    @property
    def action_keys(self) -> dict[str, int]:
        return {"down": self.action_names.index("coast")} | super().action_keys

    def create_states(self, across: Floats, up: Floats) -> Floats:
        zeros = np.zeros_like(up)  # the lower link is straight and still
        return np.stack([np.cos(across), np.sin(across), zeros + 1, zeros, up, zeros], axis=-1)

    def locate_state(self, state: Observation) -> tuple[float, float]:
        return get_angles(state)[0], state[4]

    def draw_scene(self, canvas: Canvas, state: Observation | None, action: Action | None) -> None:
        palette, image = canvas.palette, PixelImage(canvas)
        upper, lower = (0, 0) if state is None else get_angles(state)
        length = max(1, min(image.width / 4.4, image.height / 4.2))
        pivot = image.width / 2, image.height / 2
        joint = pivot[0] + length * math.sin(upper), pivot[1] - length * math.cos(upper)
        tip = (
            joint[0] + length * math.sin(upper + lower),
            joint[1] - length * math.cos(upper + lower),
        )
        goal_y = pivot[1] + GOAL_HEIGHT * length
        goal_color = palette.tint_color(palette.success, 0.15)
        image.fill_mask(image.y > goal_y, goal_color)
        thickness = max(1, length / 4.5)
        image.fill_bar(pivot, joint, thickness, palette.primary)
        image.fill_bar(
            joint, tip, thickness, palette.success if tip[1] > goal_y else palette.warning
        )
        for point in (pivot, joint):
            image.fill_circle(point, 0.5 * thickness, palette.foreground)
        image.write_to_canvas()

        canvas.write_text(canvas.width - 5, 0, "goal", palette.success, goal_color)
        if action is not None and canvas.width >= 30:
            text = ("◀◀ left", "·· coast", "▶▶ right")[action]
            canvas.write_text(1, canvas.height - 1, text, palette.warning)
