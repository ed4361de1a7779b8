"""A mutant of a correct solution passes only if it behaves the same, or as the exercise permits."""

import os
import random
from collections import Counter

import pytest

from policies.course.exercises.catalog import AGENT_EXERCISES, EXERCISES
from tests.policies.exercises.mutants import list_mutants, trace_agent
from tests.policies.exercises.solutions import ARRAY_SOLUTIONS, judge_code

# For each of the 8 exercises, the size of the sample of each kind of mutant.
SAMPLE_SIZES = {"different": 13, "raises": 2, "same": 1, "permitted": 0}
CHECKS_ALL = bool(os.environ.get("RLBOOK_ALL_MUTANTS"))

# The mutated lines that change behavior in a way that the exercises leave open.
PERMITTED_LINES = {
    # Initial values are the student's choice.
    "self.q = np.ones((observation_space.n, action_space.n))",
    # Monte Carlo control may follow a truncation with any estimate, or with none.
    "g = 0",
    "g = 0 if terminated else self.q[s2].min()",
    # SARSA that draws A' again passes, with a remark.
    "if greedy or self.pending is None: -> if True:",
    "self.pending = None if terminated or truncated else a2 -> pass",
    "self.pending = None",
}


def classify_mutant(mutant, exercise, expected_trace):
    trace = trace_agent(mutant.code, exercise)
    if trace is None:
        return "raises"
    if trace == expected_trace:
        return "same"
    is_permitted = {mutant.description, mutant.description.partition(" -> ")[2]} & PERMITTED_LINES
    return "permitted" if is_permitted else "different"


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("name", [each.name for each in AGENT_EXERCISES])
def test_a_mutant_fails_if_and_only_if_it_behaves_differently(name):
    exercise, solution = EXERCISES[name], ARRAY_SOLUTIONS[name]
    expected_trace, mutants = trace_agent(solution, exercise), list_mutants(solution)
    assert expected_trace
    random.Random(name).shuffle(mutants)
    counts, misjudged = Counter(), []
    for mutant in mutants:
        kind = classify_mutant(mutant, exercise, expected_trace)
        if CHECKS_ALL or counts[kind] < SAMPLE_SIZES[kind]:
            counts[kind] += 1
            if judge_code(name, mutant.code).passed != (kind in ("same", "permitted")):
                misjudged.append((kind, mutant.description))
        if not CHECKS_ALL and counts["different"] == SAMPLE_SIZES["different"]:
            break
    print(name, dict(counts))
    assert not misjudged
    assert counts["different"] >= SAMPLE_SIZES["different"]
