"""The score of a task whose aim is a high return. Every such evaluator computes it here."""

import math
from typing import NamedTuple


class ScoreScale(NamedTuple):
    """The mean returns between which a score runs from 0 to 1."""

    best_return: float  # the optimum, or else the task's threshold
    random_return: float
    stalling_return: float = -math.inf  # of the best policy that never ends an episode

    @property
    def baseline_return(self) -> float:
        """The return that scores 0: the better of random play and stalling.

        On the cliff, random play falls so often that standing still is 92% of the way from it to
        the optimum. Stalling is no baseline where it is the aim, as in balancing a pole.
        """
        if self.is_best(self.stalling_return):
            return self.random_return
        return max(self.random_return, self.stalling_return)

    def is_best(self, mean_return: float) -> bool:
        return mean_return > self.best_return or _is_close(mean_return, self.best_return)

    def compute_score(self, mean_return: float) -> float:
        if self.is_best(mean_return):
            return 1.0
        baseline = self.baseline_return
        if mean_return < baseline or _is_close(mean_return, baseline):
            return 0.0
        return (mean_return - baseline) / (self.best_return - baseline)


def _is_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-8, abs_tol=1e-12)
