"""The Predict challenge of PPO: whether its objective clips a sample of a real update."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from policies.core.policy import Policy
from policies.core.update_trace import Equation, StepScene, UpdateTrace
from policies.course.challenges.prediction import PredictChallenge, Question

# The user sees two decimals. Within these limits, their rounding cannot change an answer.
_MIN_PROBABILITY = 0.25
_MIN_RATIO_MARGIN = 0.05
_MIN_ADVANTAGE = 0.1

_INSIDE = "The ratio is within 1 ± ε, so the sign of Â decides."
_CLIPPED = "The ratio has passed the limit that Â pushes it towards, so it has no gradient."
_REVERSED = "The ratio is outside 1 ± ε, but it moved against Â. That is never clipped."


@dataclass(frozen=True, eq=False, kw_only=True)
class ClipChallenge(PredictChallenge):
    """A challenge to tell how a sample's gradient moves the probability of its discrete action."""

    result: str = "objective"

    @property
    def choices(self) -> Mapping[str, str]:
        return {"up": "raised", "down": "lowered", "right": "clipped"}

    @property
    def prompt(self) -> str:
        return "π(A|S) is:  ↑ raised  ↓ lowered  → clipped"

    def describe_step(self, question: Question) -> str:
        assert question.trace.step
        return f"A = {question.trace.step.action}"

    def create_questions(self, seed: int) -> list[Question]:
        """Create a clipped sample, one that only looks clipped, and any third, in random order."""
        rng = np.random.default_rng(seed)
        reasons = [_CLIPPED, _REVERSED, rng.choice([_INSIDE, _INSIDE, _CLIPPED])]
        candidates = self._iterate_questions(rng)
        return [
            next(each for each in candidates if each.reason == reason)
            for reason in rng.permutation(reasons)
        ]

    def _iterate_questions(self, rng: np.random.Generator) -> Iterator[Question]:
        """Yield questions without end, from the first updates of one run after another."""
        while True:
            learner = self.job.with_settings(seed=int(rng.integers(2**32))).create_learner()
            for _ in range(int(rng.integers(*self.skipped_steps))):
                trace = learner.advance_with_trace().trace
                if trace and (
                    question := _create_question(trace, Policy(*learner.get_parameters()))
                ):
                    yield question


def _create_question(trace: UpdateTrace, policy: Policy) -> Question | None:
    """Return the question on the sample of `trace`, or None if its answer is too close to call."""
    ratio, advantage, clip = (trace.terms[name] for name in ("ratio", "Â", "ε"))
    state, action, _ = cast(StepScene, trace.scene)
    probability = float(policy.get_action_probabilities(state)[action])
    given = {"π_old(A|S)": probability / ratio, "π(A|S)": probability, "Â": advantage, "ε": clip}
    excess = abs(ratio - 1) - clip
    if (
        min(probability, probability / ratio) < _MIN_PROBABILITY
        or abs(excess) < _MIN_RATIO_MARGIN
        or abs(advantage) < _MIN_ADVANTAGE
    ):
        return None
    reason = _INSIDE if excess < 0 else _CLIPPED if (ratio - 1) * advantage > 0 else _REVERSED
    answer = "right" if reason == _CLIPPED else "up" if advantage > 0 else "down"
    equations = (
        Equation("ratio", "{π(A|S)} / {π_old(A|S)}"),
        *(each for each in trace.equations if each.result in ("clipped", "objective")),
    )
    trace = replace(trace, terms={**trace.terms, **given}, equations=equations)
    return Question(trace, given, answer, (policy, policy), reason)
