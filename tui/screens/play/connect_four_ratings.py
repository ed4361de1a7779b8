"""Elo ratings of the Connect Four levels and of the player, kept in the score store.

The store only adds to counts. So a level's rating is a sum over a number of measurements, and the
player's is what was gained and what was lost since `FIRST_RATING`.
"""

from functools import partial

from policies.games.connect_four.levels import FIRST_RATING, Level, measure_ratings
from policies.processes.function_process import FunctionProcess
from policies.runs.run import Run
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.score_keeper import ScoreKeeper

_GAINED, _LOST, _GAME_COUNT = (f"connect-four.rating.{key}" for key in ("gained", "lost", "games"))
# Elo's K falls from the first to the second, so that a new player's rating moves quickly.
_FIRST_K, _FINAL_K, _PROVISIONAL_GAMES = 160, 32, 10


def compute_rating_change(rating: int, opponent_rating: int, points: float, game_count: int) -> int:
    """`points` is 1, 0.5 or 0, and `game_count` is the number of earlier rated games."""
    expected_points = 1 / (1 + 10 ** ((opponent_rating - rating) / 400))
    k = _FINAL_K + (_FIRST_K - _FINAL_K) * max(0, 1 - game_count / _PROVISIONAL_GAMES)
    return round(k * (points - expected_points))


def _get_run_key(run: Run) -> str:
    """It is the same after a rename, and differs between two saves of one run."""
    return f"connect-four.ratings.{run.info.created.timestamp():.3f}.{run.info.episodes}"


def store_level_ratings(scores: ScoreKeeper, run: Run, ratings: list[int]) -> None:
    key = _get_run_key(run)
    scores.add_counts({key: 1} | {f"{key}.{index}": each for index, each in enumerate(ratings)})


class Ratings:
    def __init__(self, scores: ScoreKeeper, owner: TaskOwner) -> None:
        self.level_ratings: list[int] = []  # of the first levels; all of them once measured
        self.last_change: int | None = None  # of the player's rating, by the game on the board
        self._scores = scores
        self._task: BackgroundTask[list[int] | None] = BackgroundTask(owner)
        self._process = FunctionProcess()
        self._pending_results: list[tuple[int, float]] = []  # (level index, points)

    @property
    def player_rating(self) -> int:
        counts = self._scores.counts
        return FIRST_RATING + counts[_GAINED] - counts[_LOST]

    def add_result(self, level_index: int, points: float) -> None:
        """It counts as soon as the level has a rating."""
        self._pending_results.append((level_index, points))
        self.last_change = self._apply_pending_results()

    def update_levels(self, run: Run, levels: list[Level], *, is_training: bool) -> None:
        """Read the ratings of `levels`, or measure them if `run` is no longer changing."""
        key, counts = _get_run_key(run), self._scores.counts
        self.level_ratings = [FIRST_RATING]  # the scale's fixed point
        is_needed = not (counts[key] or is_training)
        if key != self._task.key or not is_needed:
            self.cancel_measurement()
        measure = partial(measure_ratings, levels)
        if is_needed and (ratings := self._task.request_result(key, measure, self._process)):
            store_level_ratings(self._scores, run, ratings)
            self.cancel_measurement()
            counts = self._scores.counts
        if count := counts[key]:
            self.level_ratings = [counts[f"{key}.{index}"] // count for index in range(len(levels))]
            self._apply_pending_results()

    def cancel_measurement(self) -> None:
        self._task.cancel()
        self._process.kill_process()

    def _apply_pending_results(self) -> int | None:
        """Return the change by the latest result, if it could be applied."""
        change = None
        while self._pending_results:
            if self._pending_results[0][0] >= len(self.level_ratings):
                return None
            index, points = self._pending_results.pop(0)
            change = compute_rating_change(
                self.player_rating,
                self.level_ratings[index],
                points,
                self._scores.counts[_GAME_COUNT],
            )
            self._scores.add_counts({_GAINED if change > 0 else _LOST: abs(change), _GAME_COUNT: 1})
        return change
