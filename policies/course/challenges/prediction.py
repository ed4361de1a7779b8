"""Predict challenges: the user works out a real learner's next update, and then sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Task
from policies.core.policy import Policy
from policies.core.update_trace import StepScene, UpdateTrace
from policies.course.challenges.challenge import MAX_STARS, Challenge, Verdict

_GREEDY_TERM = "max Q(S', ·)"
_DIRECTIONS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_MIN_CHANGE = 3  # in tolerances, so that no given number, other action or 0 passes as an answer


class Question(NamedTuple):
    trace: UpdateTrace
    given: dict[str, float]  # all that is needed to work out `answer`
    answer: float | str  # the new value, or the key of one of the challenge's `choices`
    policies: tuple[Policy, Policy]  # before and after the update
    reason: str = ""  # shown under the equations, once the question is answered

    @property
    def scene(self) -> StepScene:
        return cast(StepScene, self.trace.scene)


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictChallenge(Challenge):
    """A number is asked for until one answer is right. A choice can be guessed, so three are."""

    kind = "Predict"

    result: str  # the term of the learner's `UpdateTrace` that holds the new value
    asks_action: bool = False  # whether the answer is the greedy action after the update
    tolerance: float = 0.05
    skipped_steps: tuple[int, int]  # the limits of the random number of steps before a question

    @property
    def choices(self) -> Mapping[str, str]:
        """The label of the answer that each arrow key gives; empty if the answer is a number."""
        return _DIRECTIONS if self.asks_action else {}

    @property
    def prompt(self) -> str:
        if self.asks_action:
            return "Press the arrow key of the new arrow."
        return f"{self.result}, within {self.tolerance:g} ="

    @property
    def goals(self) -> tuple[str, ...]:
        if self.choices:
            return "one right answer", "two right answers", "all three right"
        return "right within three tries", "within two", "at the first try"

    def create_questions(self, seed: int) -> list[Question]:
        """Create one question for each star, each from a separate run that derives from `seed`."""
        rng = np.random.default_rng(seed)
        # Most updates leave the greedy action as it was, which would make that a safe guess.
        changes_action = rng.permutation([True, True, rng.random() < 0.5])
        questions: list[Question] = []
        while len(questions) < MAX_STARS:
            question = self._find_question(rng, bool(changes_action[len(questions)]))
            if not any(self._is_repetition(question, earlier) for earlier in questions):
                questions.append(question)
        return questions

    def _is_repetition(self, question: Question, earlier: Question) -> bool:
        """Return whether `question` can be answered by remembering `earlier`."""
        if self.asks_action:
            return question.given == earlier.given
        return self.is_correct(question, earlier.answer)

    def _find_question(self, rng: np.random.Generator, changes_action: bool) -> Question:
        while True:
            job = self.job.with_settings(seed=int(rng.integers(2**32)))
            learner, skipped_count = job.create_learner(), int(rng.integers(*self.skipped_steps))
            learner.advance(skipped_count, skipped_count)
            for _ in range(self.skipped_steps[1]):
                before = Policy(*learner.get_parameters())
                if trace := learner.advance_with_trace().trace:
                    policies = before, Policy(*learner.get_parameters())
                    question = Question(trace, _list_inputs(trace, self.result), 0.0, policies)
                    if completed := self._complete_question(
                        question, job.agent_task, changes_action
                    ):
                        return completed

    def _complete_question(
        self, question: Question, task: Task, changes_action: bool
    ) -> Question | None:
        """Return `question` with its answer, or None if the update is trivial or ambiguous."""
        trace, given, (before, after) = question.trace, question.given, question.policies
        state, action, next_state = question.scene
        value, margin = float(trace.terms[self.result]), _MIN_CHANGE * self.tolerance
        old_value = trace.terms[self.result.removeprefix("new ")]
        if min(abs(value), abs(old_value), abs(value - old_value)) < margin:
            return None

        def name_values(symbol: str, values: Floats) -> dict[str, float]:
            names = (f"Q({symbol}, {name})" for name in task.action_names)
            return dict(zip(names, values.tolist(), strict=True))

        if not self.asks_action:
            if _GREEDY_TERM in given:  # selecting among the next values is part of the question
                if next_state is None or not given.pop(_GREEDY_TERM):
                    return None
                given |= name_values("S'", before.get_action_values(next_state))
            terms = {**trace.terms, **given}
            for symbol in ("S", "S'"):  # a backup maximizes over one of these states' actions
                names = [f"Q({symbol}, {name})" for name in task.action_names]
                candidates = [float(terms[name]) for name in names if name in terms]
                if len(candidates) > 1 and _compute_lead(candidates) < margin:
                    return None
            can_be_copied = any(abs(value - each) < margin for each in given.values())
            return None if can_be_copied else question._replace(answer=value)
        old_values, new_values = before.get_action_values(state), after.get_action_values(state)
        is_tied = min(_compute_lead(old_values), _compute_lead(new_values)) < margin
        is_changed = old_values.argmax() != new_values.argmax()
        is_greedy_move = action == old_values.argmax() and next_state != state
        if is_tied or not is_greedy_move or is_changed != changes_action:
            return None
        del given["Q(S, A)"]
        given |= name_values("S", old_values)
        return question._replace(answer=task.action_names[new_values.argmax()])

    def describe_step(self, question: Question) -> str:
        """Describe the step of `question`, without a planner's action, which is a clue."""
        step, job = question.trace.step, self.job
        assert step
        parts = {"S": step.state, "A": step.action, "S'": step.next_state}
        if "bandit" in job.recipe.environment.provides:
            parts = {"A": step.action}
        elif not job.recipe.algorithm.samples_episodes or job.agent_task.action_count == 1:
            del parts["A"]
        return ", ".join(f"{symbol} = {text}" for symbol, text in parts.items() if text)

    def is_correct(self, question: Question, answer: float | str) -> bool:
        if isinstance(answer, str) or isinstance(question.answer, str):
            return answer == question.answer
        return abs(answer - question.answer) <= self.tolerance + 1e-9

    def is_finished(self, questions: Sequence[Question], answers: Sequence[float | str]) -> bool:
        """Return whether no more of `questions` is asked after `answers`."""
        has_right_number = not self.choices and any(map(self.is_correct, questions, answers))
        return has_right_number or len(answers) == len(questions)

    def judge_answers(
        self, questions: Sequence[Question], answers: Sequence[float | str]
    ) -> Verdict:
        are_correct = list(map(self.is_correct, questions, answers))
        stars = count = sum(are_correct)
        if count and not self.choices:
            stars = MAX_STARS - are_correct.index(True)
        return Verdict(stars, f"{count} of {len(answers)} right.")


def _compute_lead(values: Sequence[float] | Floats) -> float:
    """Return the difference between the greatest of `values` and the second greatest."""
    return float(np.diff(np.sort(values))[-1])


def _list_inputs(trace: UpdateTrace, name: str) -> dict[str, float]:
    """Return the terms from which the equations of `trace` compute the term `name`."""
    formula = next((each.formula for each in trace.equations if each.result == name), None)
    if formula is None:
        return {name: float(trace.terms[name])}
    operands = (term for term in trace.terms if f"{{{term}}}" in formula)
    return {key: value for term in operands for key, value in _list_inputs(trace, term).items()}
