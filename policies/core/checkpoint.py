"""A checkpoint: a policy at one moment of its training."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from policies.core.policy import Policy

Score = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=2**53)]


class CheckpointInfo(Struct, frozen=True):
    """How far training had come at a checkpoint."""

    episodes: Count
    updates: Count
    score: Score | None
    evaluation: dict[str, float] = {}  # the greedy policy's other metrics, such as `mean_return`

    @property
    def metrics(self) -> dict[str, float]:
        """The metrics of `evaluation`, with the score; NaN if there is none."""
        return {**self.evaluation, "score": np.nan if self.score is None else self.score}

    @property
    def rank(self) -> tuple[float, float]:
        """A sort key by which the better policy is greater."""
        return self.score or 0.0, self.evaluation.get("mean_return", -np.inf)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    info: CheckpointInfo
    policy: Policy


def list_distinct_checkpoints(history: list[Checkpoint]) -> list[Checkpoint]:
    """Return the checkpoints of `history` whose scores are clearly apart, weakest first."""
    *earlier, final = history
    distinct = [final]
    for checkpoint in reversed(earlier):
        if (checkpoint.info.score or 0) <= (distinct[-1].info.score or 0) - 0.03:
            distinct.append(checkpoint)
    return distinct[::-1]
