"""When a run is logged and evaluated. That depends on episodes alone, never on the seed or the
clock, so that the curves of several seeds share their episodes and a seed repeats."""

from collections.abc import Iterator

SHORT_RUN_EPISODES = 1000  # up to this many, every episode is logged
_MAX_REGULAR_EVALUATIONS = 200


def iterate_evaluation_episodes(total: int, min_interval: int, start: int = 0) -> Iterator[int]:
    """Yield at most about 500 episodes after `start`, densest where a run begins."""
    regular_interval = max(min_interval, total // _MAX_REGULAR_EVALUATIONS)
    if total <= SHORT_RUN_EPISODES:
        regular_interval = min_interval
    episode = 0
    while episode < total:
        interval = max(1, min_interval // 20, min(episode // 4, max(min_interval, episode // 20)))
        next_multiple = (episode // regular_interval + 1) * regular_interval
        episode = min(episode + interval, next_multiple, total)
        if episode > start:
            yield episode
