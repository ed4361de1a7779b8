"""An episode that the user controls in real time, in any environment that has a view."""

import math
from typing import NamedTuple

from engine.environments.interfaces import Action, Box
from tui.screens.watch.playback import SPEEDS
from tui.views.episode_recording import EpisodeRecording
from tui.views.key_actions import KeyActions
from tui.views.live_episode import MAX_FRAME_RATE
from tui.views.text import TextView


class Control(NamedTuple):
    key: str
    name: str
    action: Action


def list_controls(view: TextView) -> list[Control]:
    """Return a control for each key of `view`, or three for a continuous action's range."""
    space = view.task.action_space
    if not isinstance(space, Box):
        keys = view.action_keys
        return [Control(key, view.action_names[action], action) for key, action in keys.items()]
    actions = {"left": space.low, "down": (space.low + space.high) / 2, "right": space.high}
    return [Control(key, view.task.format_action(each), each) for key, each in actions.items()]


class Pilot:
    """The user's episode from `seed`. Its owner calls `advance_frame` at `frame_rate`."""

    def __init__(self, view: TextView, seed: int, speed: int) -> None:
        self.view = view
        self.speed = speed  # steps per second
        self.controls = list_controls(view)
        self.episode = EpisodeRecording(view, seed)
        self.is_paused = True  # until the first press
        self._keys = KeyActions(view)

    @property
    def step_count(self) -> int:
        return len(self.episode.transitions)

    @property
    def frame_rate(self) -> float | None:
        """The calls of `advance_frame` per second, or None while the episode is not running."""
        is_running = not (self.is_paused or self.episode.is_over)
        return self.speed / self._steps_per_frame if is_running else None

    @property
    def _steps_per_frame(self) -> int:
        return math.ceil(self.speed / MAX_FRAME_RATE)

    def press_key(self, key: str) -> None:
        """Queue the action of `key`, if it has one, and start or resume the episode."""
        control = next((each for each in self.controls if each.key == key), None)
        if control is None:
            return
        self.is_paused = False
        self._keys.add_press(control.action)

    def toggle_pause(self) -> None:
        """Pause or resume. Only a control starts the episode, since a step needs an action."""
        self.is_paused = not (self.is_paused and self.step_count)

    def change_speed(self, offset: int) -> None:
        """Select the next of `SPEEDS` in the direction of `offset`, which is −1 or 1."""
        candidates = (speed for speed in SPEEDS[::offset] if (speed - self.speed) * offset > 0)
        self.speed = next(candidates, self.speed)

    def advance_frame(self) -> None:
        for _ in range(self._steps_per_frame):
            if not self.episode.is_over:
                self.episode.take_action(self._keys.select_action())
