"""Diagnosis: a *rule* is a hypothesis about an agent's updates, either correct or mistaken.

An agent passes if one correct rule explains all its steps, in every world. If not, a mistaken rule
names the likely mistakes, provided that it explains all of them.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple, Protocol

from engine.arrays import Floats
from policies.course.exercises.recording import Recording, Step, is_close
from policies.course.exercises.result import CheckResult, Mistake, create_failure

MAX_DEVIATIONS = 5  # a correct agent exceeds this in about one of a million comparisons
HINT = (
    "No usual mistake explains this. Compare the formula with your code, and check that it uses "
    "the keyword arguments that it is given."
)


class Mismatch(NamedTuple):
    step_index: int | None  # None if each step is possible, but their frequencies are wrong
    expected: str
    actual: str


class Rule(Protocol):
    @property
    def mistakes(self) -> tuple[Mistake, ...]:
        """Empty for a correct rule."""

    def find_mismatch(self, steps: Sequence[Step]) -> Mismatch | None:
        """Return the mismatch at the first of `steps` that the rule does not explain."""


class UpdateJudge:
    """Judges the recordings of one agent in turn. Of equally simple `rules`, the earliest wins."""

    def __init__(self, rules: Iterable[Rule], hint: str = HINT) -> None:
        rules = sorted(rules, key=lambda rule: len(rule.mistakes))
        self.correct_rules = [rule for rule in rules if not rule.mistakes]  # that fit so far
        self._mistaken_rules = [rule for rule in rules if rule.mistakes]
        self._hint = hint
        self._recordings: list[Recording] = []

    def judge_recording(self, recording: Recording) -> CheckResult | None:
        """Return a failure unless a correct rule explains `recording` and all earlier ones."""
        self._recordings.append(recording)
        steps = recording.steps
        results = [(rule, rule.find_mismatch(steps)) for rule in self.correct_rules]
        self.correct_rules = [rule for rule, mismatch in results if not mismatch]
        if self.correct_rules:
            return None
        index, expected, actual = max(
            (mismatch for _, mismatch in results if mismatch),
            key=lambda each: len(steps) if each.step_index is None else each.step_index,
        )
        heading = f"The updates went wrong {recording.context}:"
        if index is not None:
            heading = f"Transition {index + 1} went wrong {recording.context}:"
            heading += f"\n  {format_step(steps[index])}"
        evidence = f"{heading}\n  expected {expected}\n  actual   {actual}"
        return create_failure(evidence, *self._find_mistakes(), hint=self._hint)

    def _find_mistakes(self) -> tuple[Mistake, ...]:
        for rule in self._mistaken_rules:
            if not any(rule.find_mismatch(each.steps) for each in reversed(self._recordings)):
                return rule.mistakes
        return ()


def is_plausible_count(count: int, probabilities: Sequence[float]) -> bool:
    """Return whether `count` of some independent events with `probabilities` could occur."""
    deviation = math.sqrt(sum(each * (1 - each) for each in probabilities))
    # The 2 allows for the long tail of rare events.
    margin = MAX_DEVIATIONS * deviation + 2 if deviation else 0
    return abs(count - sum(probabilities)) <= margin


def format_number(value: float) -> str:
    return f"{value:z.5g}"


def format_values(values: Iterable[float]) -> str:
    return f"[{', '.join(map(format_number, values))}]"


def format_step(step: Step) -> str:
    ending = ", terminated" * step.terminated + ", truncated" * step.truncated
    ending = ending or f", A' = {step.next_action}"
    text = f"S = {step.state}, A = {step.action}, R = {step.reward:g}, S' = {step.next_state}"
    if len(step.before) == 1:
        return f"A = {step.action}, R = {step.reward:g}"
    return f"{text}{ending}\n  Q(S', ·) = {format_values(step.before[step.next_state])}"


def format_entry(state: int, action: int, value: float) -> str:
    return f"Q({state}, {action}) = {format_number(value)}"


def find_difference(expected: Floats, actual: Floats) -> tuple[int, int] | None:
    """Return the state and action of the first entry where `actual` differs from `expected`."""
    if is_close(actual, expected):
        return None
    entries = product(*map(range, expected.shape))
    return next((s, a) for s, a in entries if not is_close(actual[s, a], expected[s, a]))


def compare_tables(index: int, expected: Floats, actual: Floats, reason: str) -> Mismatch | None:
    """Describe how `actual` differs at step `index`, with `reason` after the `expected` value."""
    if not (entry := find_difference(expected, actual)):
        return None
    return Mismatch(
        index, format_entry(*entry, expected[entry]) + reason, format_entry(*entry, actual[entry])
    )
