"""Turns key presses into an action for every step of an episode that runs on a clock."""

from collections import deque

import numpy as np

from engine.environments.interfaces import Action
from tui.views.text import TextView

_MAX_PENDING_COUNT = 2  # a longer queue of presses would act too late


class KeyActions:
    """A terminal reports presses and not releases, so a press selects the action of one step.

    `view.select_idle_action` selects those of the steps until the next press.
    """

    def __init__(self, view: TextView) -> None:
        self._view = view
        self._pending: deque[Action] = deque(maxlen=_MAX_PENDING_COUNT)
        self._last_action: Action = 0
        self._idle_count = 0  # of the steps since the last press took effect

    def add_press(self, action: Action) -> None:
        # A held key repeats faster than the steps, and must not go on acting after its release.
        if not (self._pending and np.array_equal(self._pending[-1], action)):
            self._pending.append(action)

    def select_action(self) -> Action:
        if self._pending:
            self._last_action, self._idle_count = self._pending.popleft(), 0
            return self._last_action
        self._idle_count += 1
        return self._view.select_idle_action(self._last_action, self._idle_count - 1)
