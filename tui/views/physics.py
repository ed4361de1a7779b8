"""What the simulated machines share: an animation, and a map of the policy over two dimensions."""

from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.environments.interfaces import Action, Observation
from policies.core.policy import Policy
from policies.core.update_trace import StepScene
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.heat import MAX_HEAT, create_heat_colors
from tui.evaluation_text import format_return
from tui.views.animated import AnimatedView
from tui.views.policy_values import get_preview_policy, get_quantity_name, tabulate_policy
from tui.views.text import EpisodeFrame

_MIN_SPLIT_HEIGHT = 16
_MAX_MAP_COLUMNS = 36
_HEAT_STEP = 3  # fewer levels make longer runs of one style, which are cheaper to draw


class Axis(NamedTuple):
    name: str
    low: float
    high: float

    def get_index(self, value: float, count: int) -> int:
        fraction = (value - self.low) / (self.high - self.low)
        return min(count - 1, max(0, int(fraction * count)))

    def get_centers(self, count: int) -> Floats:
        return self.low + (np.arange(count) + 0.5) / count * (self.high - self.low)


class PhysicsView(AnimatedView):
    """The base class of the simulated machines' views, which implement `draw_scene`."""

    axes: tuple[Axis, Axis]  # across and up the map
    action_symbols: str  # a continuous action has three: for low, middling and high
    is_real_time = True
    is_tall = True
    hidden_state: Any = None  # of the frame that is being drawn

    def create_states(self, across: Floats, up: Floats) -> Floats:
        """Return the states that the map shows at the points with these coordinates."""
        return np.stack([across, up], axis=-1)

    def locate_state(self, state: Observation) -> tuple[float, float]:
        """Return the coordinates of `state` on the map."""
        return state[0], state[1]

    def draw_scene(self, canvas: Canvas, state: Observation | None, action: Action | None) -> None:
        """Draw `state`, or the scene at rest for None, with the `action` that led to it."""
        raise NotImplementedError

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        self._draw_panels(canvas, report and report.state, None, get_preview_policy(report))

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        self.hidden_state = frame.hidden_state
        action = frame.transitions[-1].action if frame.transitions else None
        self._draw_panels(canvas, frame.state, action, frame.policy)

    def draw_step(self, canvas: Canvas, scene: StepScene) -> bool:
        height = min(canvas.height, canvas.width // 2)
        picture = canvas.create_window(0, (canvas.height - height) // 2, height=height)
        self.hidden_state = None  # that of a live episode does not belong to `scene`
        self.draw_scene(picture, scene.state, scene.action)
        return True

    def _draw_panels(
        self,
        canvas: Canvas,
        state: Observation | None,
        action: Action | None,
        policy: Policy | None,
    ) -> None:
        is_small = canvas.height < _MIN_SPLIT_HEIGHT
        if not policy or (is_small and state is not None):
            self.draw_scene(canvas, state, action)
        elif is_small:
            self._draw_map(canvas, policy, state)
        elif canvas.width > 3.5 * canvas.height:
            width = canvas.width // 2
            self.draw_scene(canvas.create_window(0, 0, width), state, action)
            self._draw_map(canvas.create_window(width + 1, 0), policy, state)
        else:
            height = canvas.height * 2 // 3
            self.draw_scene(canvas.create_window(0, 0, height=height), state, action)
            self._draw_map(canvas.create_window(0, height), policy, state)

    def _draw_map(self, canvas: Canvas, policy: Policy, state: Observation | None) -> None:
        """Draw the best action of `policy` as a symbol, on the state's value as a color."""
        palette, (across, up) = canvas.palette, self.axes
        cell_width = max(2, -(-canvas.width // _MAX_MAP_COLUMNS))
        columns, rows = canvas.width // cell_width, canvas.height - 2
        if min(columns, rows) < 1:
            return
        canvas = canvas.create_window(
            (canvas.width - columns * cell_width) // 2, 0, columns * cell_width
        )
        actions, levels, limits = _compute_map(self, policy, columns, rows)
        colors = create_heat_colors(palette)
        for y in range(rows):
            x = 0
            for level, run in groupby(
                zip(levels[y], actions[y], strict=True), lambda cell: cell[0]
            ):
                text = "".join(self.action_symbols[action].center(cell_width) for _, action in run)
                x = canvas.write_text(x, y + 1, text, palette.foreground, colors[level])
        if state is not None:
            point = self.locate_state(state)
            x = across.get_index(point[0], columns) * cell_width
            y = rows - up.get_index(point[1], rows)
            marker = "●".center(cell_width)
            canvas.write_text(x, y, marker, palette.background, palette.warning, bold=True)

        canvas.write_text(0, 0, f"↑ {up.name}", palette.muted)
        canvas.write_right(rows + 1, f"{across.name} →", palette.muted)
        if limits and canvas.width >= 36:
            low, high = (f" {format_return(round(limit, 1))} " for limit in limits)
            x = canvas.write_text(0, rows + 1, get_quantity_name(policy) + low, palette.muted)
            for color in colors[:: MAX_HEAT // 4]:
                x = canvas.write_text(x, rows + 1, " ", background=color)
            canvas.write_text(x, rows + 1, high, palette.muted)


@lru_cache(maxsize=4)
def _compute_map(
    view: PhysicsView, policy: Policy, columns: int, rows: int
) -> tuple[list[list[int]], list[list[int]], tuple[float, float] | None]:
    """Return the best actions and the heat levels by [row][column], and the range of values."""
    across, up = view.axes
    points = np.meshgrid(across.get_centers(columns), up.get_centers(rows)[::-1])
    states = view.create_states(*points).reshape(rows * columns, -1)
    preferences, values = tabulate_policy(policy, states)
    actions = preferences.argmax(axis=1)
    actions[np.ptp(preferences, axis=1) == 0] = -1  # the last symbol stands for no preference
    levels: Ints = np.zeros(rows * columns, int)
    limits = None
    if np.isfinite(values).all():
        limits = float(values.min()), float(values.max())
        heat = (values - limits[0]) / (limits[1] - limits[0] or 1)
        levels = np.rint(heat * MAX_HEAT / _HEAT_STEP).astype(int) * _HEAT_STEP
    return actions.reshape(rows, -1).tolist(), levels.reshape(rows, -1).tolist(), limits
