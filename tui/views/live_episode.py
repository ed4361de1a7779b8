"""An episode that plays in real time while its policy is still being trained."""

from time import monotonic

import numpy as np

from engine.environments.interfaces import Action, Observation
from policies.core.policy import Policy
from tui.views.text import TextView

_MAX_CATCH_UP_SECONDS = 0.25  # a longer gap between frames was a pause


class LiveEpisode:
    """Steps its own environment of `view`, so that training is unaffected."""

    def __init__(self, view: TextView) -> None:
        self._view, self._environment = view, view.create_environment()
        self._rng = np.random.default_rng(0)
        self._time, self._has_ended = monotonic(), False
        self._start_episode()

    def _start_episode(self) -> None:
        self.state: Observation = self._environment.reset(self._rng)
        self.action: Action | None = None
        self.hidden_state = self._view.get_hidden_state(self._environment)

    def advance_to_now(self, policy: Policy) -> None:
        """Take the greedy steps of `policy` that have become due since the last call."""
        now, step_seconds = monotonic(), 1 / self._view.watch_speed
        self._time = max(self._time, now - _MAX_CATCH_UP_SECONDS)
        if self._has_ended:
            self._has_ended = False
            self._start_episode()
        while self._time + step_seconds <= now and not self._has_ended:
            self._time += step_seconds
            self.action = policy.select_task_action(self.state)
            self.state, _, terminated, truncated = self._environment.step(self.action, self._rng)
            self._has_ended = terminated or truncated
