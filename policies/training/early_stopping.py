"""Stopping a run that no longer improves, and keeping its best policy."""

from policies.core.checkpoint import Checkpoint
from policies.core.interfaces import Evaluator, SamplingEvaluator

MIN_WAIT_FRACTION = 1 / 3  # of the budget, since a sparse reward can take long to be found


class EarlyStopping:
    """Chooses the best policy by `validator`, so that `evaluator` can judge it on fresh episodes.

    The best of many sampled returns is lucky as well as good, and would overstate the policy.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.validator = (
            evaluator.create_validator() if isinstance(evaluator, SamplingEvaluator) else evaluator
        )
        self.best: Checkpoint | None = None
        self._best_progress = 0.0

    def add_checkpoint(self, checkpoint: Checkpoint, progress: float) -> bool:
        """Record `checkpoint`, at `progress` of the budget, and return whether to stop there."""
        if not self.best or checkpoint.info.rank > self.best.info.rank:
            self.best, self._best_progress = checkpoint, progress
        return progress - self._best_progress >= MIN_WAIT_FRACTION
