"""The user's record in one game, and the Elo ratings of its levels, kept in the score store.

The store only adds to counts. So a level's rating is a sum over a number of measurements, and the
user's is what was gained and what was lost since `FIRST_RATING`.
"""

from functools import partial

from policies.games.levels import FIRST_RATING, Level, compute_rating_change, measure_ratings
from policies.processes.function_process import FunctionProcess
from policies.runs.run import Run
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.score_keeper import ScoreKeeper

_KEY_PREFIXES = {"tictactoe": "play"}  # where stored keys do not begin with the game's id
_RESULT_NAMES = {1: "wins", 0: "draws", -1: "losses"}  # by the user's return


def _get_run_key(run: Run) -> str:
    """Return a key that survives a rename of `run`, and differs between two of its saves."""
    info = run.info
    return f"{info.environment}.ratings.{info.created.timestamp():.3f}.{info.episodes}"


def store_level_ratings(scores: ScoreKeeper, run: Run, ratings: list[int]) -> None:
    key = _get_run_key(run)
    scores.add_counts({key: 1} | {f"{key}.{index}": each for index, each in enumerate(ratings)})


class PlayerRecord:
    def __init__(self, game_id: str, owner: TaskOwner) -> None:
        self.level_ratings: list[int] = []  # of the first levels; all of them once measured
        self.last_change: int | None = None  # of the user's rating, by the game on the board
        self._scores, self._prefix = ScoreKeeper(), _KEY_PREFIXES.get(game_id, game_id)
        self._task: BackgroundTask[list[int]] = BackgroundTask(owner)
        self._process = FunctionProcess()
        self._pending_results: list[tuple[int, float]] = []  # (level index, points)

    @property
    def rating(self) -> int:
        return FIRST_RATING + self._get_count("rating.gained") - self._get_count("rating.lost")

    def _get_count(self, name: str) -> int:
        return self._scores.counts[f"{self._prefix}.{name}"]

    def _add_counts(self, increments: dict[str, int]) -> None:
        self._scores.add_counts({f"{self._prefix}.{key}": n for key, n in increments.items()})

    def get_result_count(self, user_return: int) -> int:
        return self._get_count(_RESULT_NAMES[user_return])

    def get_highest_cleared_level(self) -> int:
        """Return the highest cleared level, from 1, which is also the index of the next one."""
        return self._scores.get_highest_level(self._prefix)

    def add_game(self, level: int, user_return: int, *, is_cleared: bool, is_rated: bool) -> None:
        """Count a game against `level`. It is rated as soon as that level has a rating."""
        increments = {_RESULT_NAMES[user_return]: 1}
        if is_cleared:
            increments[f"level.{level}"] = 1
        try:
            self._add_counts(increments)
        finally:  # a score that cannot be stored still counts until the app closes
            if is_rated:
                self._pending_results.append((level - 1, (user_return + 1) / 2))
                self.last_change = self._apply_pending_results()

    def update_level_ratings(self, run: Run, levels: list[Level], *, is_training: bool) -> None:
        """Read the ratings of `levels`, or measure them if `run` is no longer changing."""
        key, counts = _get_run_key(run), self._scores.counts
        self.level_ratings = [FIRST_RATING]  # the scale's fixed point
        is_needed = not (counts[key] or is_training)
        if key != self._task.key or not is_needed:
            self.cancel_measurement()
        measure = partial(measure_ratings, [level.player for level in levels])
        process = self._process if levels[-1].player.simulations else None
        if is_needed and (ratings := self._task.request_result(key, measure, process)):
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
        """Rate the pending games. Return the change by the latest, if it could be rated."""
        change = None
        while self._pending_results:
            if self._pending_results[0][0] >= len(self.level_ratings):
                return None
            index, points = self._pending_results.pop(0)
            change = compute_rating_change(
                self.rating, self.level_ratings[index], points, self._get_count("rating.games")
            )
            name = "rating.gained" if change > 0 else "rating.lost"
            self._add_counts({name: abs(change), "rating.games": 1})
        return change
