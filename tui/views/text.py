"""The default view, which shows any environment as text. Other views override parts of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from textual.color import Color

from engine.environments.interfaces import Discrete, Environment, Observation, Observations, Task
from policies.interfaces import Transition
from policies.models.agent_snapshots import SampledGrid
from policies.policy import Policy
from policies.training.messages import ProgressReport
from policies.update_trace import StepScene, UpdateTrace
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.update_trace import draw_equations, fits_equations
from tui.evaluation_text import format_return
from tui.theme import Palette
from tui.views.policy_values import get_preview_policy, tabulate_policy

DIGIT_KEYS = "1234567890"
ARROW_KEYS = ("up", "down", "left", "right")
_EQUATIONS_WIDTH = 52


class EpisodeFrame(NamedTuple):
    """One moment of an episode, in Watch."""

    state: Observation
    transitions: Sequence[Transition] = ()  # those that led to `state`
    policy: Policy | None = None  # None while the user selects the actions
    hidden_state: Any = None  # from `get_hidden_state`


class TextView:
    screen = "episode"  # the page that opens a run
    trace_unit = "update"  # what one trace explains
    episode_unit = "episode"
    watch_speed = 4  # steps a second
    control_speed: int | None = None  # the same while the user acts; None waits for each key
    control_hint = "Each key takes one step."

    def __init__(self, task: Task) -> None:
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
    def action_names(self) -> tuple[str, ...]:
        return self.task.action_names

    @property
    def action_keys(self) -> dict[str, int]:
        """Key -> action: an arrow for an action that is named after it, and a digit for any."""
        names = self.action_names
        arrows = {key: names.index(key) for key in ARROW_KEYS if key in names}
        return arrows | dict(zip(DIGIT_KEYS, range(len(names)), strict=False))

    def select_idle_action(self, last_action: int, idle_count: int) -> int:
        """With a `control_speed`: the action of a step without a key, after `idle_count` such."""
        return last_action

    def create_environment(self) -> Environment:
        """The instance that Watch steps."""
        return self.task.create_evaluation_environment()

    def get_hidden_state(self, environment: Any) -> object:
        """What `draw_state` needs of that instance at each step, beyond the observation."""
        return None

    def describe_transition(self, transition: Transition) -> str:
        """A sentence about a step whose result is not what its action suggests."""
        return ""

    def get_outcome_colors(self, palette: Palette) -> tuple[Color, Color, Color]:
        """Return a color for each outcome. A mere "terminated" may be a success or a failure."""
        if self.task.outcome_names == Task.outcome_names:
            return palette.primary, palette.error, palette.secondary
        return palette.success, palette.error, palette.warning

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        """The policy during training. `report` is None before a run starts.

        Its `state` and `trace` are None unless the run is slow enough to be followed.
        """
        policy, space = get_preview_policy(report), self.task.observation_space
        if not policy:
            canvas.write_notice("The policy will take shape here")
            return
        states: Observations
        if isinstance(space, Discrete):
            states = np.arange(min(space.n, canvas.height))
            if space.n > canvas.height:
                canvas.subtitle = f"{canvas.height} of {space.n:,} states"
        else:
            states = np.linspace(space.low, space.high, canvas.height)
            canvas.subtitle = "sample states"
            if isinstance(policy.model, SampledGrid):  # it knows no other states
                points = policy.model.find_points(policy.weights, states)
                states = policy.weights["observations"][points]
        preferences, values = tabulate_policy(policy, states)
        for y, state in enumerate(states):
            value = format_return(round(values[y], 2)) if policy.model.has_values else ""
            action = truncate_text(self.action_names[preferences[y].argmax()], 9)
            width = canvas.width - len(action) - 9
            label = f"{truncate_text(self.task.format_observation(state), width)}: {action}"
            canvas.write_text(0, y, label)
            canvas.write_right(y, value, canvas.palette.accent)

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        text = f"state {self.task.format_observation(frame.state)}"
        canvas.write_notice(text, canvas.palette.foreground)

    def draw_step(self, canvas: Canvas, scene: StepScene) -> bool:
        """The picture beside an update's equations. Return whether there is one."""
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
