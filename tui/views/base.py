"""What Train draws of any task."""

from textual.color import Color

from engine.environments.interfaces import BaseTask, Task
from policies.core.update_trace import StepScene, UpdateTrace
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.update_trace import draw_equations, fits_equations
from tui.theme import Palette

_EQUATIONS_WIDTH = 52


class View:
    screen = "episode"  # the page that opens a run
    trace_unit = "update"  # what one trace explains
    episode_unit = "episode"

    def __init__(self, task: BaseTask) -> None:
        self.task = task

    @property
    def default_measure(self) -> str:
        """What Train plots first: "score" or "return"."""
        return "return"

    @property
    def is_wide(self) -> bool:
        """Whether the preview needs a wide panel instead of a square one."""
        return False

    @property
    def is_tall(self) -> bool:
        """Whether the preview takes the charts' whole height, in a terminal that has the room."""
        return False

    def get_outcome_colors(self, palette: Palette) -> tuple[Color, Color, Color]:
        """Return a color for each outcome. A mere "terminated" may be a success or a failure."""
        if self.task.outcome_names == Task.outcome_names:
            return palette.primary, palette.error, palette.secondary
        return palette.success, palette.error, palette.warning

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        """Draw the policy of a run's newest `report`, which is None before a run starts.

        Its `state` and `trace` are None unless the run is slow enough to be followed.
        """
        raise NotImplementedError

    def draw_training(self, canvas: Canvas, report: ProgressReport | None, is_paused: bool) -> None:
        """Draw a run that has not ended. A view can animate it, unless `is_paused`."""
        self.draw_preview(canvas, report)

    def draw_step(self, canvas: Canvas, scene: StepScene) -> bool:
        """Draw `scene` beside an update's equations, and return whether there is a picture."""
        return False

    def advance_within_trace(self, trace: UpdateTrace) -> bool:
        """Select the next update of a trace that holds several. Return whether there was one."""
        return False

    def draw_trace(self, canvas: Canvas, trace: UpdateTrace) -> None:
        picture = canvas.create_window(0, 0, min(40, canvas.width - _EQUATIONS_WIDTH - 2))
        beside = canvas.create_window(picture.width + 2, 0)
        has_picture = (
            isinstance(trace.scene, StepScene)
            and fits_equations(beside, trace)
            and self.draw_step(picture, trace.scene)
        )
        draw_equations(beside if has_picture else canvas.create_window(1, 0), trace)
