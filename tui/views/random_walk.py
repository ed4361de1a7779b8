"""The random walk's estimated values against the true ones."""

from functools import lru_cache

from engine.arrays import Floats
from engine.environments.random_walk import LEFT_REWARDS, RandomWalkTask
from engine.environments.tabular_task import get_fixed_policy
from engine.solvers.value_iteration import compute_state_values
from policies.core.policy import Policy
from policies.core.update_trace import StepScene
from policies.models.state_values import StateValues
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.estimates import Estimates, draw_estimates
from tui.drawing.track import draw_track
from tui.views.policy_values import get_preview_policy
from tui.views.text import EpisodeFrame, TextView


@lru_cache(maxsize=4)
def _compute_true_values(task: RandomWalkTask, discount: float) -> Floats:
    return compute_state_values(task.model, get_fixed_policy(task), discount)


class RandomWalkView(TextView):
    task: RandomWalkTask

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        self._draw_values(canvas, get_preview_policy(report), report.state if report else None)
        canvas.title = "Values"

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        chart = canvas.create_window(0, 0, height=canvas.height - 4)
        self._draw_values(chart, frame.policy, frame.state)
        self._draw_walk(canvas.create_window(0, canvas.height - 3), frame.state)
        canvas.subtitle = chart.subtitle

    def draw_step(self, canvas: Canvas, scene: StepScene) -> bool:
        state = scene.state if scene.next_state is None else scene.next_state
        self._draw_walk(canvas, state)
        return True

    def _draw_values(self, canvas: Canvas, policy: Policy | None, state: int | None) -> None:
        model = policy.model if policy else None
        task, discount = self.task, model.discount if isinstance(model, StateValues) else 1.0
        canvas.subtitle = f"● V ─ true, γ={discount:g}"
        true_values = _compute_true_values(task, discount)
        estimates = Estimates(
            [task.format_observation(state) for state in range(1, task.states + 1)],
            (LEFT_REWARDS[task.states], 1),
            policy.weights["v"][1:-1] if policy else None,
            true_values[1:-1],
            selected=None if state is None else state - 1,
        )
        draw_estimates(canvas, estimates)

    def _draw_walk(self, canvas: Canvas, current_state: int) -> None:
        """Draw the row of states, with `current_state` marked, between its ends' rewards."""
        task = self.task
        names = [task.format_observation(state) for state in range(1, task.states + 1)]
        draw_track(canvas, [f"{LEFT_REWARDS[task.states]}", *names, "+1"], current_state)
