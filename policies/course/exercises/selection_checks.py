"""Checks of how an agent selects actions, given its own values."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from policies.course.exercises.recording import Recording, Step, list_best_actions
from policies.course.exercises.result import CheckResult, Mistake, create_failure
from policies.course.exercises.rules import HINT, UpdateJudge, format_values, is_plausible_count
from policies.course.exercises.submission import TD_PARAMETERS, Submission
from policies.course.exercises.trials import Settings, Trial

MAX_MISSED_EXPLORATIONS = 16  # a correct agent misses as many with probability exp(-16)
_CONSTANT_RATES = 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0
_WRONG_RATES: tuple[Callable[[Settings], float], ...] = (
    lambda settings: 1 - settings.epsilon,
    lambda settings: settings.epsilon / 2,
    lambda settings: min(1, settings.epsilon * 2),
    lambda settings: settings.step_size,
    lambda settings: settings.discount,
)


class Selection(NamedTuple):
    """A call of `select_action` with `greedy=False`."""

    step: Step
    previous_step: Step | None
    best_actions: list[int]

    @property
    def action_count(self) -> int:
        return int(self.step.before.shape[1])

    @property
    def is_worse(self) -> bool:
        return self.step.action not in self.best_actions

    @property
    def worse_count(self) -> int:
        """The number of actions that are not among the best."""
        return self.action_count - len(self.best_actions)


def judge_epsilon_greedy_agent(
    submission: Submission,
    trials: Iterable[Trial],
    judge: UpdateJudge,
    names: Sequence[str] = TD_PARAMETERS,
    optional: Sequence[str] = (),
) -> CheckResult | None:
    """Return the first failure in `trials`. `names` and `optional` are as for `record_trial`.

    Wrong updates make selections hard to judge, so they come first. The exception is an agent that
    never explores, since every target then looks like Q-learning's.
    """
    seen: list[Recording] = []
    selections: list[list[Selection]] = []  # by recording
    for trial in trials:
        seen.append(recording := submission.record_trial(trial, names, optional))
        selections.append(_list_selections(recording.steps))
        if failure := (
            (_check_any_exploration(recording, selections[0]) if len(seen) == 1 else None)
            or judge.judge_recording(recording)
            or _check_each_action_explored(recording, selections[-1])
        ):
            return failure
    return _check_frequencies(seen, selections) or check_greedy_selection(seen)


def check_greedy_selection(recordings: Sequence[Recording]) -> CheckResult | None:
    selections = [each for recording in recordings for each in recording.greedy_selections]
    wrong = [each for each in selections if each[2] not in list_best_actions(each[1])]
    if not wrong:
        return None
    state, values, action = wrong[0]
    # An agent that explores still selects the best action more often than chance.
    is_exploring = len(wrong) < len(selections) / 2
    return create_failure(
        f"select_action({state}, greedy=True) went wrong, with the values "
        f"{format_values(values)}:\n"
        f"  expected action {' or '.join(map(str, list_best_actions(values)))}\n"
        f"  actual   action {action}",
        *[Mistake.EXPLORES_WHEN_GREEDY] * is_exploring,
    )


def _list_selections(steps: Sequence[Step]) -> list[Selection]:
    return [
        Selection(step, previous_step, list_best_actions(step.before[step.state].tolist()))
        for previous_step, step in zip([None, *steps], steps, strict=False)
    ]


def _create_selection_failure(
    context: str, expected: str, count: int, *mistakes: Mistake
) -> CheckResult:
    return create_failure(
        f"select_action(observation, greedy=False) went wrong {context}:\n"
        f"  expected {expected}\n  actual   {count}",
        *mistakes,
        hint=HINT,
    )


def _compute_worse_probabilities(selections: Sequence[Selection]) -> list[float]:
    return [_compute_action_probability(each) * each.worse_count for each in selections]


def _describe_worse_count(selections: Sequence[Selection]) -> str:
    count = sum(_compute_worse_probabilities(selections))
    return f"{'about ' * bool(count)}{count:.0f} of {len(selections)} actions not to be the best"


def _describe_action_count(action: int, count: float) -> str:
    return f"about {count:.0f} selections of action {action} while it was not the best"


def _check_any_exploration(
    recording: Recording, selections: Sequence[Selection]
) -> CheckResult | None:
    expected_count = sum(_compute_worse_probabilities(selections))
    if expected_count < MAX_MISSED_EXPLORATIONS or any(each.is_worse for each in selections):
        return None
    expected = _describe_worse_count(selections)
    return _create_selection_failure(recording.context, expected, 0, Mistake.NO_EXPLORATION)


def _check_each_action_explored(
    recording: Recording, selections: Sequence[Selection]
) -> CheckResult | None:
    """Check that the explorations in `selections`, at whatever rate, reach every action."""
    explorations = [each for each in selections if each.is_worse and each.step.settings.epsilon]
    explored_actions = {each.step.action for each in explorations}
    for action in sorted(set(range(selections[0].action_count)) - explored_actions):
        expected_count = sum(
            1 / each.worse_count for each in explorations if action not in each.best_actions
        )
        if expected_count > MAX_MISSED_EXPLORATIONS:
            expected = _describe_action_count(action, expected_count)
            return _create_selection_failure(
                recording.context, expected, 0, Mistake.UNEXPLORED_ACTION
            )
    return None


def _check_frequencies(
    recordings: Sequence[Recording], groups: Sequence[Sequence[Selection]]
) -> CheckResult | None:
    """Check how often the selections in `groups`, one for each of `recordings`, explore."""
    samples = [(each.context, group) for each, group in zip(recordings, groups, strict=True)]
    for context, selections in samples:
        count = sum(each.is_worse for each in selections)
        if not is_plausible_count(count, _compute_worse_probabilities(selections)):
            expected = _describe_worse_count(selections)
            return _create_selection_failure(context, expected, count, *_find_mistakes(groups))
    for context, selections in samples:
        if deviation := _find_uneven_action(selections, _compute_action_probability):
            return _create_selection_failure(context, *deviation)
    return None


def _compute_action_probability(selection: Selection) -> float:
    return selection.step.settings.epsilon / selection.action_count


def _find_uneven_action(
    selections: Sequence[Selection], compute_probability: Callable[[Selection], float]
) -> tuple[str, int] | None:
    """Return what was expected, and the count, of an action that is explored implausibly often.

    `compute_probability` gives the probability of any one action that is not among the best.
    """
    for action in range(selections[0].action_count):
        relevant = [each for each in selections if action not in each.best_actions]
        count = sum(each.step.action == action for each in relevant)
        probabilities = [compute_probability(each) for each in relevant]
        if not is_plausible_count(count, probabilities):
            return _describe_action_count(action, sum(probabilities)), count
    return None


def _find_mistakes(groups: Sequence[Sequence[Selection]]) -> list[Mistake]:
    """Return the mistake, if any, that explains what each of `groups` selects in each state."""
    by_state = [
        [each for each in group if each.step.state == state]
        for group in groups
        for state in {each.step.state for each in group}
    ]

    def explains_all(compute_probability: Callable[[Selection], float]) -> bool:
        return all(
            is_plausible_count(
                sum(each.is_worse for each in sample),
                [compute_probability(each) * each.worse_count for each in sample],
            )
            and not _find_uneven_action(sample, compute_probability)
            for sample in (*groups, *by_state)
        )

    def explains_rate(get_rate: Callable[[Settings], float]) -> bool:
        return explains_all(lambda each: get_rate(each.step.settings) / each.action_count)

    def explains_constant(rate: float) -> bool:
        return explains_rate(lambda _: rate)

    if _is_next_action_stale(groups):
        return [Mistake.STALE_NEXT_ACTION]
    if explains_all(lambda each: each.step.settings.epsilon / (each.action_count - 1)):
        return [Mistake.EXCLUDES_BEST_ACTION]
    if any(map(explains_rate, _WRONG_RATES)) or any(map(explains_constant, _CONSTANT_RATES)):
        return [Mistake.EXPLORATION_RATE]
    return []


def _is_next_action_stale(groups: Sequence[Sequence[Selection]]) -> bool:
    """Return whether only first actions are wrong, and each suits the last S' before it."""
    stale_count = 0
    for group in groups:
        later = [
            it for it in group if it.previous_step and it.previous_step.next_action is not None
        ]
        worse_count = sum(each.is_worse for each in later)
        if not is_plausible_count(worse_count, _compute_worse_probabilities(later)):
            return False
        for each in group:
            if each.is_worse and not each.step.settings.epsilon:
                last = each.previous_step
                if not (
                    last and each.step.action in list_best_actions(last.before[last.next_state])
                ):
                    return False
                stale_count += 1
    return stale_count > 0
