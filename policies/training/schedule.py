"""When a run is logged and evaluated.

That depends on its episodes or steps alone, never on the clock, so that a seed repeats. A
*position* is the number of episodes or of environment steps so far, whichever the budget counts.
"""

import math
from collections.abc import Iterator

SHORT_RUN_EPISODES = 1000  # up to this many, every episode is logged
_ROW_COUNT = 200  # of the rows that are evenly spaced


class EpisodeSchedule:
    """The schedule of a budget of `total` episodes. Every seed has its rows at the same ones."""

    def __init__(self, total: int, episode_interval: int, start: int = 0) -> None:
        self.total = total
        self._evaluations = iterate_evaluation_episodes(total, episode_interval, start)
        self._next_evaluation = start

    def count_to_next_row(self, position: int) -> int:
        return 1 if self.total <= SHORT_RUN_EPISODES else self._next_evaluation - position

    def claim_evaluation(self, position: int, episode_length: float) -> bool:
        """Return whether the row at `position` has an evaluation, and if so plan the next."""
        if is_due := position == self._next_evaluation:
            self._next_evaluation = next(self._evaluations, self.total)
        return is_due


class StepSchedule:
    """The schedule of a budget of `total` steps, with evenly spaced rows."""

    def __init__(self, total: int, episode_interval: int) -> None:
        self.total = total
        self._row_interval = math.ceil(total / _ROW_COUNT)
        self._episode_interval = episode_interval
        self._last_evaluation = -math.inf

    def count_to_next_row(self, position: int) -> int:
        return min(self._row_interval - position % self._row_interval, self.total - position)

    def claim_evaluation(self, position: int, episode_length: float) -> bool:
        """Return whether the row at `position` has an evaluation, and if so record it.

        An evaluation's cost grows with `episode_length`, the mean length of its episodes.
        """
        interval = _get_interval(position, self._episode_interval * episode_length)
        if is_due := position >= min(self._last_evaluation + interval, self.total):
            self._last_evaluation = position
        return is_due


def _get_interval(position: int, min_interval: float) -> int:
    """Return the distance to the next evaluation, which starts at a 20th of `min_interval`."""
    return int(max(1, min_interval // 20, min(position // 4, max(min_interval, position // 20))))


def iterate_evaluation_episodes(total: int, min_interval: int, start: int = 0) -> Iterator[int]:
    """Yield at most about 500 episodes after `start`, densest where a run begins."""
    regular_interval = max(min_interval, total // _ROW_COUNT)
    if total <= SHORT_RUN_EPISODES:
        regular_interval = min_interval
    episode = 0
    while episode < total:
        next_multiple = (episode // regular_interval + 1) * regular_interval
        episode = min(episode + _get_interval(episode, min_interval), next_multiple, total)
        if episode > start:
            yield episode
