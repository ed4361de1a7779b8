"""The checks of the bandit algorithms."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from policies.course.exercises.recording import Recording, Step, is_close, list_best_actions
from policies.course.exercises.result import CheckResult, Mistake, create_failure
from policies.course.exercises.rules import HINT, Mismatch, UpdateJudge, format_entry, format_values
from policies.course.exercises.selection_checks import (
    check_greedy_selection,
    judge_epsilon_greedy_agent,
)
from policies.course.exercises.submission import Submission
from policies.course.exercises.td_rules import (
    STEP_MISTAKES,
    find_stray_change,
    format_update,
    move_value,
)
from policies.course.exercises.trials import BANDIT_TRIALS

UCB_PARAMETERS = "step_size", "discount", "confidence"
BOOK_CONFIDENCE = 2.0  # assumed of an agent that has no argument for it
BOUND_TOLERANCE = 1e-3  # admits a small constant that is added to N(a) to avoid dividing by 0

Bonus = Callable[[float, int, Floats], Floats]  # from confidence, t and N
_WRONG_BONUSES: tuple[Bonus, ...] = (
    lambda c, t, n: c * np.sqrt(math.log10(t) / n),
    lambda c, t, n: c * np.sqrt(math.log2(t) / n),
    lambda c, t, n: c * np.sqrt(2 * math.log(t) / n),
    lambda c, t, n: c * np.sqrt(math.log(t) / (n + 1)),
    lambda c, t, n: c * np.sqrt(t / n),
    lambda c, t, n: c * math.sqrt(math.log(t)) / n,
    lambda c, t, n: c * math.log(t) / n,
    lambda c, t, n: np.sqrt(c * math.log(t) / n),
    lambda c, t, n: np.sqrt(math.log(t) / n),
    lambda c, t, n: BOOK_CONFIDENCE * np.sqrt(math.log(t) / n),
)


@dataclass(frozen=True)
class BanditRule:
    is_average: bool
    mistakes: tuple[Mistake, ...] = ()

    def find_mismatch(self, steps: Sequence[Step]) -> Mismatch | None:
        counts: Counter[int] = Counter()
        for index, step in enumerate(steps):
            counts[step.action] += 1
            count = index + 1 if Mistake.SHARED_COUNT in self.mistakes else counts[step.action]
            count += Mistake.COUNT_OFF_BY_ONE in self.mistakes
            step_size = 1 / count if self.is_average else step.settings.step_size
            target = step.reward
            if Mistake.PAST_TERMINATION in self.mistakes:
                target += step.settings.discount * step.before.max()
            value, actual = step.before[0, step.action], step.after[0, step.action]
            expected = move_value(value, target, self.mistakes, step_size)
            if not is_close(actual, expected):
                formula = format_update(value, f"{step.reward:g}", step_size)
                return Mismatch(
                    index,
                    format_entry(0, step.action, expected) + formula,
                    format_entry(0, step.action, actual),
                )
            if mismatch := find_stray_change(index, step):
                return mismatch
        return None


def _create_estimate_judge() -> UpdateJudge:
    shared = (Mistake.NO_UPDATE, *STEP_MISTAKES, Mistake.PAST_TERMINATION)
    rules = [
        BanditRule(False),
        BanditRule(True),
        *(BanditRule(is_average, (each,)) for is_average in (False, True) for each in shared),
        *(BanditRule(True, (each,)) for each in (Mistake.SHARED_COUNT, Mistake.COUNT_OFF_BY_ONE)),
    ]
    return UpdateJudge(rules)


def check_epsilon_greedy(submission: Submission) -> CheckResult | None:
    judge, optional = _create_estimate_judge(), ("step_size", "discount")
    return judge_epsilon_greedy_agent(submission, BANDIT_TRIALS, judge, optional=optional)


def check_ucb(submission: Submission) -> CheckResult | None:
    judge, recordings = _create_estimate_judge(), []
    for trial in BANDIT_TRIALS:
        if not submission.find_parameter("confidence"):
            trial = trial._replace(settings=trial.settings._replace(confidence=BOOK_CONFIDENCE))
        recordings.append(submission.record_trial(trial, UCB_PARAMETERS, optional=UCB_PARAMETERS))
        if failure := judge.judge_recording(recordings[-1]) or _check_bounds(recordings):
            return failure
    return check_greedy_selection(recordings)


def _compute_bonus(confidence: float, t: int, counts: Floats) -> Floats:
    bonus: Floats = confidence * np.sqrt(math.log(t) / counts)
    return bonus


def _iterate_wrong_selections(
    recording: Recording, compute_bonus: Bonus
) -> Iterator[tuple[int, Floats]]:
    """Yield the index and N of each step whose action `compute_bonus` does not explain."""
    counts = np.zeros(recording.steps[0].before.shape[1])
    for index, step in enumerate(recording.steps):
        if counts.all():
            all_bounds = (
                step.before[0] + compute_bonus(step.settings.confidence, t, counts)
                for t in (index, index + 1)
            )
            is_correct = any(it[step.action] >= it.max() - BOUND_TOLERANCE for it in all_bounds)
        else:
            is_correct = not counts[step.action]
        if not is_correct:
            yield index, counts.copy()
        counts[step.action] += 1


def _check_bounds(recordings: Sequence[Recording]) -> CheckResult | None:
    """Check the selections in the last of `recordings`. The others serve to name the mistake."""
    recording = recordings[-1]
    if not (first := next(_iterate_wrong_selections(recording, _compute_bonus), None)):
        return None
    index, counts = first
    step = recording.steps[index]
    if counts.all():
        bounds = step.before[0] + _compute_bonus(step.settings.confidence, index + 1, counts)
        expected = f"{bounds.argmax()}, the highest of the bounds {format_values(bounds)}"
    else:
        expected = f"{counts.argmin()}, or any other that was never pulled"
    return create_failure(
        f"Selection {index + 1} went wrong {recording.context}:\n"
        f"  Q = {format_values(step.before[0])}, N = {format_values(counts)}\n"
        f"  expected action {expected}\n"
        f"  actual   action {step.action}",
        *_find_selection_mistakes(recordings),
        hint=HINT,
    )


def _find_selection_mistakes(recordings: Sequence[Recording]) -> list[Mistake]:
    """Return the mistake, if any, that explains every selection in `recordings`."""

    def iterate_wrong_counts(compute_bonus: Bonus) -> Iterator[Floats]:
        for recording in recordings:
            yield from (counts for _, counts in _iterate_wrong_selections(recording, compute_bonus))

    # The first pulls may try each arm once.
    later_steps = [step for each in recordings for step in each.steps[each.steps[0].before.size :]]
    if all(step.action in list_best_actions(step.before[0]) for step in later_steps):
        return [Mistake.NO_EXPLORATION]
    if any(next(iterate_wrong_counts(bonus), None) is None for bonus in _WRONG_BONUSES):
        return [Mistake.WRONG_BONUS]
    has_untested_arm = [not counts.all() for counts in iterate_wrong_counts(_compute_bonus)]
    return [Mistake.UNTESTED_ARM] * all(has_untested_arm)
