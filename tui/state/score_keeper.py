"""The player's scores. A score that cannot be stored still counts until the app closes."""

from collections import Counter
from contextlib import suppress

from engine import InputError
from policies.storage.score_store import add_scores, read_scores


class ScoreKeeper:
    def __init__(self) -> None:
        self._stored: Counter[str] = Counter()
        self._pending: Counter[str] = Counter()
        self.reload_counts()

    def reload_counts(self) -> None:
        """Read the counts again, which other screens and other apps may have raised."""
        with suppress(InputError):  # the app reports it on each page that shows scores
            self._stored = read_scores()

    @property
    def counts(self) -> Counter[str]:
        return self._stored + self._pending

    def add_counts(self, increments: dict[str, int]) -> None:
        self._pending.update(increments)
        self._stored = add_scores(self._pending)
        self._pending.clear()

    def get_highest_level(self, game: str) -> int:
        """Return the largest N that has a count named "`game`.level.N", or 0."""
        return self.get_highest_suffix(f"{game}.level.")

    def get_highest_suffix(self, prefix: str) -> int:
        suffixes = (name.removeprefix(prefix) for name in self.counts)
        return max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=0)
