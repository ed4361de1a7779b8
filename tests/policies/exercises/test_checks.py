import re

import pytest

from policies.course.exercises.catalog import AGENT_EXERCISES, EXERCISES
from policies.course.exercises.result import Mistake
from policies.course.exercises.starter import create_starter
from tests.policies.exercises.solutions import (
    ARRAY_SOLUTIONS,
    DICT_SOLUTIONS,
    EDITS,
    SARSA_ONE_STEP_LATE,
    SARSA_RESAMPLING,
    judge_code,
)


@pytest.mark.parametrize("name", [each.name for each in AGENT_EXERCISES])
@pytest.mark.parametrize("solutions", [ARRAY_SOLUTIONS, DICT_SOLUTIONS], ids=["array", "dict"])
def test_a_correct_solution_passes(name, solutions):
    result = judge_code(name, solutions[name])
    assert result.passed, result.diagnosis


def test_sarsa_may_update_one_step_late():
    assert judge_code("sarsa", SARSA_ONE_STEP_LATE).diagnosis.endswith("are correct.")


def test_sarsa_that_draws_another_action_passes_with_a_remark():
    result = judge_code("sarsa", SARSA_RESAMPLING)
    assert result.passed
    assert "another action is taken" in result.diagnosis


@pytest.mark.parametrize(
    ("name", "mistake", "old", "new"),
    [
        pytest.param(name, mistake, old, new, id=f"{name}-{mistake.name}")
        for mistake, names, old, new in EDITS
        for name in names
    ],
)
def test_a_mistake_is_named(name, mistake, old, new):
    assert old in ARRAY_SOLUTIONS[name]
    result = judge_code(name, ARRAY_SOLUTIONS[name].replace(old, new))
    assert (result.passed, result.mistakes) == (False, (mistake,)), result.diagnosis
    assert re.search(r"(?s)expected .*\d.*actual .*\d.*Likely mistake: ", result.diagnosis)


@pytest.mark.parametrize(
    ("name", "submitted", "mistake"),
    [
        ("monte-carlo", "q-learning", Mistake.Q_LEARNING_TARGET),
        ("q-learning", "monte-carlo", Mistake.MONTE_CARLO_TARGET),
        ("q-learning", "sarsa", Mistake.SARSA_TARGET),
        ("double-q-learning", "q-learning", Mistake.Q_LEARNING_TARGET),
    ],
)
def test_another_exercises_solution_fails(name, submitted, mistake):
    assert judge_code(name, ARRAY_SOLUTIONS[submitted]).mistakes == (mistake,)


@pytest.mark.parametrize("name", ["q-learning", "sarsa"])
def test_swapped_parameters_are_named_only_if_they_explain_everything(name):
    code = ARRAY_SOLUTIONS[name].replace("r, s2, terminated,", "r, terminated, s2,")
    assert judge_code(name, code).mistakes == (Mistake.SWAPPED_ARGUMENTS,)
    result = judge_code(name, code.replace("self.alpha * ", "0.7 * "))
    assert (result.passed, result.mistakes) == (False, ())


def test_a_mistake_that_explains_only_the_first_transitions_is_not_named():
    code = ARRAY_SOLUTIONS["q-learning"].replace("self.gamma * ", "")
    code = code.replace(
        "return error", "self.t = getattr(self, 't', 0) + 1; q[s, a] += self.t > 200"
    )
    result = judge_code("q-learning", code)
    assert (result.passed, result.mistakes) == (False, ())


@pytest.mark.parametrize("seed", range(3))
def test_an_argmax_in_the_wrong_state_is_named_whatever_the_seed(seed):
    code = DICT_SOLUTIONS["double-q-learning"].replace("side, after, a]", "side, state, a]")
    code = code.replace(
        "self.step_size = step_size", f"self.step_size = step_size; random.seed({seed})"
    )
    assert judge_code("double-q-learning", code).mistakes == (Mistake.ARGMAX_IN_WRONG_STATE,)


def test_a_next_action_from_the_wrong_state_is_not_named_as_a_rate_of_exploration():
    result = judge_code("sarsa", ARRAY_SOLUTIONS["sarsa"].replace("action(s2)", "action(s)"))
    assert (result.passed, result.mistakes) == (False, ())


def test_two_mistakes_are_both_named():
    code = ARRAY_SOLUTIONS["q-learning"].replace("0 if terminated else self.gamma * ", "")
    assert judge_code("q-learning", code).mistakes == (
        Mistake.PAST_TERMINATION,
        Mistake.MISSING_DISCOUNT,
    )


def test_the_numbers_of_a_failure_can_be_checked_on_paper():
    code = ARRAY_SOLUTIONS["q-learning"].replace("self.alpha * error", "0.5 * error")
    result = judge_code("q-learning", code)
    reward = float(re.search(r"R = ([\d.]+)", result.diagnosis)[1])
    expected, actual = map(float, re.findall(r"Q\(\d, \d\) = ([\d.]+)", result.diagnosis))
    assert result.diagnosis.startswith(
        "Transition 1 went wrong in a world of 4 states and 3 actions, with step_size=0.25"
    )
    assert (expected, actual, result.mistakes) == (0.25 * reward, 0.5 * reward, ())
    assert "keyword arguments" in result.diagnosis


@pytest.mark.parametrize("name", [each.name for each in AGENT_EXERCISES])
def test_the_starter_says_what_to_write(name):
    result = judge_code(name, create_starter(EXERCISES[name]))
    assert not result.passed
    assert re.match(r"solution.py, line \d+: this is not written yet: select_", result.diagnosis)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("discount", "gamma", "rename the keyword argument gamma to discount"),
        ("def get_action_values", "def get_values", "no method get_action_values"),
    ],
)
def test_a_changed_interface_is_named(old, new, message):
    assert message in judge_code("sarsa", ARRAY_SOLUTIONS["sarsa"].replace(old, new)).diagnosis
