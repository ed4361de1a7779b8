"""What a bandit algorithm has learned of each arm."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from engine.arrays import Floats
from engine.environments.bandit import MAX_ARMS, BanditTask
from engine.environments.interfaces import Task
from policies.core.model import Model, Shapes, Weights
from policies.models.softmax import compute_softmax

MAX_CONFIDENCE = 100.0
MIN_PRIOR_DEVIATION, MAX_PRIOR_DEVIATION = 0.01, 1000.0


class Arms(Model, frozen=True, tag="arms"):
    """A bandit's model: `q` holds each arm's estimated reward, and `counts` its pulls."""

    arms: Annotated[int, Meta(ge=2, le=MAX_ARMS)]

    def get_weight_shapes(self) -> Shapes:
        return {"q": (self.arms,), "counts": (self.arms,)}

    def fits_task(self, task: Task) -> bool:
        return isinstance(task, BanditTask) and task.arms == self.arms

    def compute_action_values(self, weights: Weights, observation: int) -> Floats:
        return weights["q"]

    def compute_margins(self, weights: Weights) -> Floats:
        """Return the uncertainty of each arm's estimate in `weights`; infinite before any pull.

        By default it is the standard error of a mean of that many rewards.
        """
        counts = weights["counts"]
        return np.where(counts > 0, 1 / np.sqrt(np.maximum(counts, 1)), np.inf)


class BoundedArms(Arms, frozen=True, tag="bounded-arms"):
    """The margins are the bonuses of upper-confidence-bound action selection."""

    confidence: Annotated[float, Meta(ge=0, le=MAX_CONFIDENCE)]

    def compute_margins(self, weights: Weights) -> Floats:
        margins = super().compute_margins(weights)
        step = 1 + max(0, weights["counts"].sum())
        margins[np.isfinite(margins)] *= self.confidence * np.sqrt(np.log(step))
        return margins


class PosteriorArms(Arms, frozen=True, tag="posterior-arms"):
    """Arms with normal posteriors, whose means are `q` and standard deviations the margins."""

    prior_deviation: Annotated[float, Meta(ge=MIN_PRIOR_DEVIATION, le=MAX_PRIOR_DEVIATION)]

    def compute_margins(self, weights: Weights) -> Floats:
        margins: Floats = 1 / np.sqrt(self.prior_deviation**-2 + np.maximum(weights["counts"], 0))
        return margins


class PreferredArms(Arms, frozen=True, tag="preferred-arms"):
    """The policy is a softmax over the preferences `h`, and `q` holds sample averages."""

    is_stochastic: ClassVar[bool] = True

    def get_weight_shapes(self) -> Shapes:
        return super().get_weight_shapes() | {"h": (self.arms,)}

    def compute_action_values(self, weights: Weights, observation: int) -> Floats:
        return weights["h"]

    def compute_action_probabilities(self, weights: Weights, observation: int) -> Floats:
        return compute_softmax(weights["h"])
