"""Judges a solution in this process."""

from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name
from typing import cast

from policies.core.code_errors import UserCodeError
from policies.core.specs import AgentSource
from policies.course.exercises.exercise import Exercise
from policies.course.exercises.function_judge import judge_function
from policies.course.exercises.result import CheckResult, Mistake
from policies.course.exercises.submission import Submission
from policies.user_code.source import AgentFile


def judge_agent(
    exercise: Exercise, source: AgentSource, on_trial_start: Callable[[], None] = lambda: None
) -> CheckResult:
    """Run the code in `source`, with no timeout. Call `on_trial_start` before each trial."""
    try:
        if exercise.signature:
            check = resolve_name(f"{__package__}.{exercise.check}")
            function = cast(AgentFile, source).load_function(exercise.signature)
            on_trial_start()
            return judge_function(function, check)
        submission = Submission(source, on_trial_start)
    except UserCodeError as error:
        return CheckResult(False, str(error), traceback=error.traceback)
    result = _run_check(exercise, submission)
    if not result.passed and submission.has_swapped_parameters():
        submission.swaps_arguments = True
        if _run_check(exercise, submission).passed:  # the swap explains everything
            return replace(result, mistakes=(Mistake.SWAPPED_ARGUMENTS,))
    return result


def _run_check(exercise: Exercise, submission: Submission) -> CheckResult:
    try:
        result: CheckResult | None = resolve_name(f"{__package__}.{exercise.check}")(submission)
    except UserCodeError as error:
        return CheckResult(False, str(error), traceback=error.traceback)
    return result or CheckResult(True, "Its updates and its selection of actions are correct.")
