"""The default view, which shows any environment as text. Other views override parts of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.environments.interfaces import Discrete, Environment, Observation, Observations, Task
from policies.core.interfaces import Transition
from policies.core.policy import Policy
from policies.models.agent_snapshots import SampledGrid
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas, truncate_text
from tui.evaluation_text import format_return
from tui.views.base import View
from tui.views.policy_values import get_preview_policy, tabulate_policy

DIGIT_KEYS = "1234567890"
ARROW_KEYS = ("up", "down", "left", "right")


class EpisodeFrame(NamedTuple):
    """One moment of an episode."""

    state: Observation
    transitions: Sequence[Transition] = ()  # those that led to `state`
    policy: Policy | None = None  # None while the user selects the actions
    hidden_state: Any = None  # from `get_hidden_state`
    seed: int = 0  # of the episode


class TextView(View):
    task: Task
    action_symbols = "0123456789"  # a character for each action, where names do not fit
    control_speed: int | None = None  # steps a second while the user acts; None waits for each key
    control_hint = "Each key takes one step."

    @property
    def is_real_time(self) -> bool:
        """Whether steps are moments of a motion, which Watch starts playing by itself."""
        return False

    @property
    def watch_speed(self) -> int:
        """The steps a second at which an agent's episode plays."""
        return 4

    @property
    def action_names(self) -> tuple[str, ...]:
        return self.task.action_names

    @property
    def action_keys(self) -> dict[str, int]:
        """The action of each key: an arrow for one that is named after it, and a digit for any."""
        names = self.action_names if isinstance(self.task.action_space, Discrete) else ()
        arrows = {key: names.index(key) for key in ARROW_KEYS if key in names}
        return arrows | dict(zip(DIGIT_KEYS, range(len(names)), strict=False))

    def select_idle_action(self, last_action: int, idle_count: int) -> int:
        """Return the action of a timed step without a key, after `idle_count` such steps."""
        return last_action

    def create_environment(self) -> Environment:
        """Create the instance that Watch steps."""
        return self.task.create_evaluation_environment()

    def get_hidden_state(self, environment: Any) -> object:
        """Return what `draw_state` needs of `environment` beyond the observation."""
        return None

    def describe_transition(self, transition: Transition) -> str:
        """Return a sentence about `transition` if its result is not what its action suggests."""
        return ""

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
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
        has_values = policy.model.has_values and isinstance(self.task.action_space, Discrete)
        values = tabulate_policy(policy, states)[1] if has_values else None
        for y, state in enumerate(states):
            value = "" if values is None else format_return(round(values[y], 2))
            action = truncate_text(self.task.format_action(policy.select_task_action(state)), 12)
            width = canvas.width - len(action) - 9
            label = f"{truncate_text(self.task.format_observation(state), width)}: {action}"
            canvas.write_text(0, y, label)
            canvas.write_right(y, value, canvas.palette.accent)

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        text = f"state {self.task.format_observation(frame.state)}"
        canvas.write_notice(text, canvas.palette.foreground)
