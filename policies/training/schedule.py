"""When a run is logged and evaluated.

That depends on its episodes or steps alone, never on the clock, so that a seed repeats. A
*position* is the number of episodes or of environment steps so far, whichever the budget counts.
"""

import math
from collections.abc import Iterator

SHORT_RUN_EPISODES = 1000  # up to this many, every episode is logged
_ROW_COUNT = 200  # of the rows that are evenly spaced
_STEP_EVALUATION_COUNT = 10
_LONG_RUN_INTERVAL = 100_000  # steps; a long run must show its policy before a tenth is over


class EpisodeSchedule:
    """The schedule of a budget of `total` episodes. Every seed has its rows at the same ones."""

    def __init__(self, total: int, episode_interval: int, start: int = 0) -> None:
        self.total = total
        self._evaluations = iterate_evaluation_episodes(total, episode_interval, start)
        self._next_evaluation = start

    def count_to_next_row(self, position: int) -> int:
        return 1 if self.total <= SHORT_RUN_EPISODES else self._next_evaluation - position

    def claim_evaluation(self, position: int) -> bool:
        """Return whether the row at `position` has an evaluation, and if so plan the next."""
        if is_due := position == self._next_evaluation:
            self._next_evaluation = next(self._evaluations, self.total)
        return is_due


class StepSchedule:
    """The schedule of a budget of `total` steps, with evenly spaced rows.

    A run that `can_stop_early` is evaluated more often at first, since it may end there.
    """

    def __init__(self, total: int, *, can_stop_early: bool) -> None:
        self.total = total
        self._row_interval = math.ceil(total / _ROW_COUNT)
        self._can_stop_early = can_stop_early
        self._next_evaluation = 0

    def count_to_next_row(self, position: int) -> int:
        return min(self._row_interval - position % self._row_interval, self.total - position)

    def claim_evaluation(self, position: int) -> bool:
        """Return whether the row at `position` has an evaluation, and if so plan the next."""
        if is_due := position >= min(self._next_evaluation, self.total):
            interval = self.total // _STEP_EVALUATION_COUNT
            if self._can_stop_early:
                interval = min(interval, max(position // 3, self.total // 50))
            interval = min(interval, max(position // 2, _LONG_RUN_INTERVAL))
            self._next_evaluation = position + interval - self._row_interval // 2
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
