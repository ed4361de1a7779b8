"""Rules for one-step updates of one table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import combinations, pairwise, product

from engine.arrays import Floats
from policies.course.exercises.recording import Step, is_close
from policies.course.exercises.result import Mistake
from policies.course.exercises.rules import (
    Mismatch,
    compare_tables,
    format_entry,
    format_number,
    is_plausible_count,
)


class Target(Enum):
    """Which value of the next state an update uses."""

    TAKEN = auto()  # that of the next action
    SAMPLED = auto()  # that of an ε-greedy action, which need not be taken
    MAXIMUM = auto()
    EXPECTED = auto()
    UNWEIGHTED = auto()
    SAME_ACTION = auto()
    MAXIMUM_FROM_ZERO = auto()
    UNSPLIT_TIES = auto()


TARGET_MISTAKES = {
    Target.MAXIMUM: Mistake.Q_LEARNING_TARGET,
    Target.TAKEN: Mistake.SARSA_TARGET,
    Target.EXPECTED: Mistake.EXPECTED_SARSA_TARGET,
    Target.UNWEIGHTED: Mistake.UNWEIGHTED_MEAN,
    Target.SAME_ACTION: Mistake.SAME_ACTION,
    Target.MAXIMUM_FROM_ZERO: Mistake.MAXIMUM_FROM_ZERO,
    Target.UNSPLIT_TIES: Mistake.UNSPLIT_TIES,
    Target.SAMPLED: Mistake.SARSA_TARGET,  # last, since it explains the most
}
STEP_MISTAKES = Mistake.MISSING_STEP_SIZE, Mistake.MISSING_SUBTRACTION


def iterate_bootstrap_mistakes() -> Iterator[tuple[Mistake, ...]]:
    """Yield every combination of bootstrapping mistakes, starting with the empty one."""
    mistakes = Mistake.PAST_TERMINATION, Mistake.STOPS_AT_TRUNCATION, Mistake.MISSING_DISCOUNT
    for count in range(len(mistakes) + 1):
        yield from combinations(mistakes, count)


def get_bootstrap_weight(step: Step, mistakes: Sequence[Mistake]) -> float:
    """Return the factor of the next state's value in the target of `step`, given `mistakes`."""
    if step.terminated and Mistake.PAST_TERMINATION not in mistakes:
        return 0.0
    if step.truncated and Mistake.STOPS_AT_TRUNCATION in mistakes:
        return 0.0
    return 1.0 if Mistake.MISSING_DISCOUNT in mistakes else step.settings.discount


def move_value(value: float, target: float, mistakes: Sequence[Mistake], step_size: float) -> float:
    if Mistake.NO_UPDATE in mistakes:
        return value
    if Mistake.MISSING_STEP_SIZE in mistakes:
        return target
    if Mistake.MISSING_SUBTRACTION in mistakes:
        return value + step_size * target
    return value + step_size * (target - value)


def format_update(value: float, target: str, step_size: float) -> str:
    """Format the update of `value` toward `target` by `step_size`, as text to follow its result."""
    old = format_number(value)
    subtracted = f"({old})" if value < 0 else old
    return f" = {old} + {step_size:.3g} × ({target} − {subtracted})"


def format_target(reward: float, weight: float, next_value: float) -> str:
    return f"{reward:g}" + f" + {weight:g} × {format_number(next_value)}" * bool(weight)


def compute_expected_value(values: Floats, epsilon: float) -> float:
    """Return the mean of `values` under the ε-greedy policy, however it breaks ties."""
    numbers: list[float] = values.tolist()
    return epsilon * sum(numbers) / len(numbers) + (1 - epsilon) * max(numbers)


def _align_late_updates(steps: Sequence[Step]) -> Iterator[Step]:
    """Attribute an update that the agent made one step late to the step that it belongs to.

    Consecutive `steps` must have different states.
    """
    before = steps[0].before
    for step, following in pairwise(steps):
        after, entry = step.after.copy(), (step.state, step.action)
        if after[entry] == step.before[entry]:
            after[entry] = following.after[entry]
        yield step._replace(before=before, after=after)
        before = after


@dataclass(frozen=True)
class TDRule:
    target: Target
    mistakes: tuple[Mistake, ...] = ()
    may_be_late: bool = False  # whether an update may wait for the next call of `update`
    # With `Mistake.ADDED_DISCOUNT`, the target is R + discount + sign × the next value.
    sign: int = 1
    adds_at_termination: bool = False

    def find_mismatch(self, steps: Sequence[Step]) -> Mismatch | None:
        worse_count, worse_probabilities = 0, []  # of an A' that is not one of the best actions
        for index, step in enumerate(_align_late_updates(steps) if self.may_be_late else steps):
            entry, step_size = (step.state, step.action), step.settings.step_size
            value, actual = float(step.before[entry]), float(step.after[entry])
            next_values = self._list_next_values(step)
            results = [
                move_value(value, self._compute_target(step, each), self.mistakes, step_size)
                for each in next_values
            ]
            if not any(is_close(actual, each) for each in results):
                result, next_value = min(
                    zip(results, next_values, strict=True), key=lambda each: abs(each[0] - actual)
                )
                weight = get_bootstrap_weight(step, self.mistakes)
                target = format_target(step.reward, weight, next_value)
                expected = format_entry(*entry, result) + format_update(value, target, step_size)
                expected += f"\n{'':11}or the like for another A'" * (len(set(results)) > 1)
                return Mismatch(index, expected, format_entry(*entry, actual))
            if mismatch := find_stray_change(index, step):
                return mismatch
            if self.target == Target.SAMPLED:
                best = results[next_values.index(max(next_values))]
                worse_share = sum(not is_close(each, best) for each in results) / len(results)
                worse_count += bool(worse_share) and not is_close(actual, best)
                worse_probabilities.append(step.settings.epsilon * worse_share)
        if not is_plausible_count(worse_count, worse_probabilities):
            return replace(self, target=Target.TAKEN).find_mismatch(steps)
        return None

    def _compute_target(self, step: Step, next_value: float) -> float:
        weight = get_bootstrap_weight(step, self.mistakes)
        if Mistake.ADDED_DISCOUNT not in self.mistakes:
            return step.reward + weight * next_value
        if weight:
            return step.reward + weight + self.sign * next_value
        return step.reward + step.settings.discount * self.adds_at_termination

    def _list_next_values(self, step: Step) -> list[float]:
        row, epsilon = step.before[step.next_state], step.settings.epsilon
        values: list[float] = row.tolist()
        match self.target:
            case Target.TAKEN if step.next_action is not None:
                return [values[step.next_action]]
            case Target.TAKEN:  # no action follows, so any estimate of the next state will do
                return [*values, compute_expected_value(row, epsilon)]
            case Target.SAMPLED:
                return values
            case Target.MAXIMUM:
                return [max(values)]
            case Target.EXPECTED:
                return [compute_expected_value(row, epsilon)]
            case Target.UNWEIGHTED:
                return [sum(values) / len(values)]
            case Target.SAME_ACTION:
                return [values[step.action]]
            case Target.MAXIMUM_FROM_ZERO:
                return [max(0, *values)]
            case Target.UNSPLIT_TIES:
                excess = (values.count(max(values)) - 1) * (1 - epsilon) * max(values)
                return [compute_expected_value(row, epsilon) + excess]


def find_stray_change(index: int, step: Step) -> Mismatch | None:
    """Return a mismatch if `step` changed any entry but that of its own state and action."""
    expected = step.before.copy()
    expected[step.state, step.action] = step.after[step.state, step.action]
    if expected.tobytes() == step.after.tobytes():  # a quick test for the usual case
        return None
    return compare_tables(index, expected, step.after, ", unchanged: it is not Q(S, A)")


def list_td_rules(*correct_targets: Target) -> list[TDRule]:
    """Return the rules of every target. Those that are not in `correct_targets` are mistaken."""
    rules = [TDRule(Target.MAXIMUM, (Mistake.NO_UPDATE,))]
    for target, mistake in TARGET_MISTAKES.items():
        wrong = () if target in correct_targets else (mistake,)
        rules += [TDRule(target, (*wrong, *each)) for each in iterate_bootstrap_mistakes()]
        rules += [TDRule(target, (*wrong, each)) for each in STEP_MISTAKES]
        rules += [
            TDRule(target, (*wrong, Mistake.ADDED_DISCOUNT), sign=sign, adds_at_termination=adds)
            for sign, adds in product((1, -1), (False, True))
        ]
    return rules
