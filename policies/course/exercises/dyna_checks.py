"""The check of Dyna-Q: with no planning, with one simulated step, and with many."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from policies.course.exercises.recording import Step, is_close
from policies.course.exercises.result import CheckResult, Mistake, create_failure
from policies.course.exercises.rules import HINT, Mismatch, UpdateJudge, compare_tables
from policies.course.exercises.selection_checks import judge_epsilon_greedy_agent
from policies.course.exercises.submission import TD_PARAMETERS, Submission
from policies.course.exercises.td_checks import create_td_judge
from policies.course.exercises.td_rules import (
    Target,
    get_bootstrap_weight,
    iterate_bootstrap_mistakes,
    move_value,
)
from policies.course.exercises.trials import MDP_TRIALS, Trial

PARAMETERS = (*TD_PARAMETERS, "planning_steps")
TRIALS = [trial._replace(world=trial.world._replace(noise=(0.0,))) for trial in MDP_TRIALS]
PLANNING_STEP_COUNT = 60  # real steps; later the values have converged, and show little
MANY_PLANNING_STEPS = 10
MIN_CHANGED_ENTRIES = 4  # in at least one real step with `MANY_PLANNING_STEPS`


@dataclass(frozen=True)
class PlanningRule:
    """A real update and one simulated update, in either order. `mistakes` are in the latter."""

    mistakes: tuple[Mistake, ...] = ()

    def find_mismatch(self, steps: Sequence[Step]) -> Mismatch | None:
        model: dict[tuple[int, int, bool], Step] = {}
        for index, step in enumerate(steps):
            model[step.state, step.action, step.truncated] = step
            learned = _apply_update(step.before, step, ())
            may_skip = Mistake.NO_PLANNING in self.mistakes or index == 0  # with an empty model
            if may_skip and is_close(step.after, learned):
                continue
            if Mistake.NO_PLANNING in self.mistakes:
                return Mismatch(index, "", "")
            results = [
                (_apply_update(learned, each, self.mistakes), each) for each in model.values()
            ]
            if any(is_close(step.after, table) for table, _ in results) or any(
                is_close(step.after, _apply_update(planned, step, ()))
                for planned in (
                    _apply_update(step.before, each, self.mistakes) for each in model.values()
                )
            ):
                continue
            is_changed = ~np.isclose(step.after, learned, atol=1e-4)
            table, replayed = max(results, key=lambda it: is_changed[it[1].state, it[1].action])
            ending = ", terminated" * replayed.terminated + ", truncated" * replayed.truncated
            reason = (
                f", if planning replayed\n           S = {replayed.state}, A = {replayed.action}, "
                f"R = {replayed.reward:g}, S' = {replayed.next_state}{ending}; "
                "no other pair fits either"
            )
            return compare_tables(index, table, step.after, reason)
        return None


def _apply_update(table: Floats, step: Step, mistakes: Sequence[Mistake]) -> Floats:
    next_value = max(table[step.next_state].tolist())
    target = step.reward + get_bootstrap_weight(step, mistakes) * next_value
    table, entry = table.copy(), (step.state, step.action)
    table[entry] = move_value(table[entry], target, mistakes, step.settings.step_size)
    return table


def check_dyna_q(submission: Submission) -> CheckResult | None:
    judge = create_td_judge(Target.MAXIMUM)
    failure = judge_epsilon_greedy_agent(submission, TRIALS, judge, PARAMETERS)
    return failure or _check_planning(submission) or _check_breadth(submission)


def _add_planning(trial: Trial, planning_steps: int, step_count: int) -> Trial:
    return Trial(trial.world, trial.settings._replace(planning_steps=planning_steps), step_count)


def _check_planning(submission: Submission) -> CheckResult | None:
    judge = UpdateJudge(
        map(PlanningRule, [(Mistake.NO_PLANNING,), *iterate_bootstrap_mistakes()]),
        f"{HINT} Planning must draw only pairs that were tried, and use Q-learning's target.",
    )
    for trial in TRIALS:
        if 0 < trial.settings.epsilon < 1:
            planning_trial = _add_planning(trial, 1, PLANNING_STEP_COUNT)
            if failure := judge.judge_recording(
                submission.record_trial(planning_trial, PARAMETERS)
            ):
                return failure
    return None


def _check_breadth(submission: Submission) -> CheckResult | None:
    """Check that planning makes several updates in a step, and reaches each pair in the model."""
    trial = max(TRIALS, key=lambda each: each.settings.epsilon)
    recording = submission.record_trial(
        _add_planning(trial, MANY_PLANNING_STEPS, 3 * PLANNING_STEP_COUNT), PARAMETERS
    )
    changes = np.array([step.after != step.before for step in recording.steps])
    heading = f"Planning went wrong {recording.context}:\n"
    if (count := changes.sum(axis=(1, 2)).max()) < MIN_CHANGED_ENTRIES:
        return create_failure(
            f"{heading}  expected {MIN_CHANGED_ENTRIES} or more values to change in some call of "
            f"update\n  actual   at most {count}",
            Mistake.NARROW_PLANNING,
        )
    for index, step in enumerate(recording.steps):
        changes[index, step.state, step.action] = False  # the real update
    for step in recording.steps[: PLANNING_STEP_COUNT * 2 // 3]:
        if not changes[:, step.state, step.action].any():
            return create_failure(
                f"{heading}  expected planning to update Q({step.state}, {step.action}), which "
                f"was tried\n  actual   0 such updates in {len(changes)} steps",
                Mistake.NARROW_PLANNING,
            )
    return None
