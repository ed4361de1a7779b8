"""Episodes that play in real time while their policy is still being trained."""

import math
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

from policies.core.policy import Policy
from tui.views.episode_recording import EpisodeRecording
from tui.views.text import EpisodeFrame, TextView

MAX_FRAME_RATE = 30
END_SECONDS = 0.4  # for which an episode's last state stays, so that its ending can be seen
MAX_LAG_SECONDS = 0.25  # a longer gap between frames was a pause, and is not made up for


class LiveEpisode:
    """Steps its own environments of `view`, one after another, so that training is unaffected."""

    def __init__(self, view: TextView) -> None:
        self._view = view
        self._episode: EpisodeRecording | None = None
        self._due_time = 0.0  # of the next frame
        self._executor = ThreadPoolExecutor(1)  # constructing an environment can import Gymnasium
        self._next_episode = self._executor.submit(EpisodeRecording, view, 0)

    def get_frame(self, policy: Policy) -> EpisodeFrame | None:
        """Return the present moment, or None until the first environment has been constructed."""
        episode = self._episode
        return episode.get_frame(len(episode.transitions), policy) if episode else None

    def advance_to_now(self, policy: Policy) -> float:
        """Take the greedy steps of `policy` that are due. Return the seconds until the next are."""
        now, episode = monotonic(), self._episode
        if now < self._due_time:
            return self._due_time - now
        if not episode or episode.is_over:
            if not self._next_episode.done():
                return 1 / MAX_FRAME_RATE
            self._episode = episode = self._next_episode.result()
            seed = episode.seed + 1
            self._next_episode = self._executor.submit(EpisodeRecording, self._view, seed)
            self._due_time = -math.inf
        speed = self._view.watch_speed
        steps_per_frame = math.ceil(speed / MAX_FRAME_RATE)
        if now - self._due_time > MAX_LAG_SECONDS:
            self._due_time = now + steps_per_frame / speed
        while self._due_time <= now:
            episode.follow_policy(policy, steps_per_frame, is_greedy=True)
            self._due_time += steps_per_frame / speed
        if episode.is_over:
            self._due_time = now + END_SECONDS
        return self._due_time - now
