"""The check of Double Q-learning, whose two tables can be seen only as their sum or mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import product

from policies.course.exercises.recording import Step, is_close, list_best_actions
from policies.course.exercises.result import CheckResult, Mistake
from policies.course.exercises.rules import (
    HINT,
    Mismatch,
    Rule,
    UpdateJudge,
    format_entry,
    format_number,
    format_values,
    is_plausible_count,
)
from policies.course.exercises.selection_checks import judge_epsilon_greedy_agent
from policies.course.exercises.submission import Submission
from policies.course.exercises.td_rules import (
    find_stray_change,
    get_bootstrap_weight,
    iterate_bootstrap_mistakes,
    list_td_rules,
    move_value,
)
from policies.course.exercises.trials import MDP_TRIALS

SCALES = 1.0, 0.5
_list_best_actions = lru_cache(4096)(list_best_actions)  # candidates share most of their rows

# [table][action] -> a value of one state. It would explain all that was seen so far.
Candidate = tuple[tuple[float, ...], ...]


class Evaluation(Enum):
    """Which value of the next state an update uses."""

    DOUBLE = auto()  # the other table's, for the best action of the updated table
    OWN_MAXIMUM = auto()
    OTHER_MAXIMUM = auto()
    WRONG_STATE = auto()  # as DOUBLE, but for the best action in S


EVALUATION_MISTAKES = {
    Evaluation.DOUBLE: (),
    Evaluation.OWN_MAXIMUM: (Mistake.SAME_TABLE,),
    Evaluation.OTHER_MAXIMUM: (Mistake.SAME_TABLE,),
    Evaluation.WRONG_STATE: (Mistake.ARGMAX_IN_WRONG_STATE,),
}


@dataclass(frozen=True)
class DoubleRule:
    """The rule tracks the candidates of each state apart, since their combinations are too many."""

    scale: float  # of the sum of the tables, in what the agent reports
    mistakes: tuple[Mistake, ...] = ()
    evaluation: Evaluation = Evaluation.DOUBLE

    def find_mismatch(self, steps: Sequence[Step]) -> Mismatch | None:
        halves = (steps[0].before / (2 * self.scale)).tolist()
        candidates: list[set[Candidate]] = [{(tuple(row), tuple(row))} for row in halves]
        update_counts = [0, 0]  # by table, of the steps that show which one was updated
        for index, step in enumerate(steps):
            # Swapping the tables changes nothing that can be seen, so the first update names them.
            is_first_table = index == 0 or Mistake.ONE_TABLE_LEARNS in self.mistakes
            examples = min(candidates[step.state]), min(candidates[step.next_state])
            tables = [0] if is_first_table else [0, 1]
            if not (updated := self._update_candidates(candidates, step, tables)):
                actual = format_entry(step.state, step.action, step.after[step.state, step.action])
                return Mismatch(index, self._describe_expectation(step, *examples), actual)
            if mismatch := find_stray_change(index, step):
                return mismatch
            if len(updated) == 1:
                update_counts[updated.pop()] += 1
        total = sum(update_counts)
        may_be_biased = {Mistake.ONE_TABLE_LEARNS, Mistake.BIASED_COIN} & {*self.mistakes}
        if may_be_biased or is_plausible_count(update_counts[0], [0.5] * total):
            return None
        actual = " and ".join(map(str, update_counts))
        return Mismatch(None, f"about {total // 2} updates of each table", actual)

    def _update_candidates(
        self, candidates: list[set[Candidate]], step: Step, tables: list[int]
    ) -> set[int]:
        """Advance `candidates` by `step`, and return which of `tables` it may have updated."""
        actual = float(step.after[step.state, step.action])
        results, next_candidates, updated_tables = set(), set(), set()
        for table in tables:
            # Most candidates differ only in values that this step does not read.
            new_values: dict[object, set[float]] = {}
            for current in candidates[step.state]:
                value, other_value = current[table][step.action], current[1 - table][step.action]
                key = current if self.evaluation == Evaluation.WRONG_STATE else (value, other_value)
                if key not in new_values:
                    new_values[key] = set()
                    for following in candidates[step.next_state]:
                        for new_value in self._list_new_values(step, table, current, following):
                            if is_close(actual, self.scale * (new_value + other_value)):
                                new_values[key].add(round(new_value, 6))
                                next_candidates.add(following)
                                updated_tables.add(table)
                for new_value in new_values[key]:
                    rows = list(map(list, current))
                    rows[table][step.action] = new_value
                    results.add(tuple(map(tuple, rows)))
        candidates[step.next_state] = next_candidates
        candidates[step.state] = results
        return updated_tables

    def _list_new_values(
        self, step: Step, table: int, current: Candidate, following: Candidate
    ) -> list[float]:
        """Return the updated entry of `table`, for each way to break a tie.

        `current` holds the values of S, and `following` those of S'.
        """
        own, other = following[table], following[1 - table]
        match self.evaluation:
            case Evaluation.DOUBLE:
                next_values = {other[action] for action in _list_best_actions(own)}
            case Evaluation.OWN_MAXIMUM:
                next_values = {max(own)}
            case Evaluation.OTHER_MAXIMUM:
                next_values = {max(other)}
            case Evaluation.WRONG_STATE:
                next_values = {other[action] for action in _list_best_actions(current[table])}
        value, weight = current[table][step.action], get_bootstrap_weight(step, self.mistakes)
        return [
            move_value(value, step.reward + weight * each, self.mistakes, step.settings.step_size)
            for each in next_values
        ]

    def _describe_expectation(self, step: Step, current: Candidate, following: Candidate) -> str:
        results = dict.fromkeys(
            format_number(self.scale * (value + current[1 - table][step.action]))
            for table in (0, 1)
            for value in self._list_new_values(step, table, current, following)
        )
        lines = [
            f"Q({step.state}, {step.action}) = {' or '.join(results)}, "
            f"as the {'sum' if self.scale == 1 else 'mean'} of tables such as",
            *(
                f"Q{table + 1}(S, A) = {format_number(current[table][step.action])}, "
                f"Q{table + 1}(S', ·) = {format_values(following[table])}"
                for table in (0, 1)
            ),
        ]
        return "\n           ".join(lines)


def check_double_q_learning(submission: Submission) -> CheckResult | None:
    rules: list[Rule] = [*list_td_rules()]
    for mistake, scale in product((Mistake.ONE_TABLE_LEARNS, Mistake.BIASED_COIN), SCALES):
        rules.append(DoubleRule(scale, (mistake,)))
    for evaluation, mistakes, scale in product(Evaluation, iterate_bootstrap_mistakes(), SCALES):
        rules.append(DoubleRule(scale, EVALUATION_MISTAKES[evaluation] + mistakes, evaluation))
    hint = f"{HINT} Both tables must start equal, and get_action_values must include both."
    return judge_epsilon_greedy_agent(submission, MDP_TRIALS, UpdateJudge(rules, hint))
