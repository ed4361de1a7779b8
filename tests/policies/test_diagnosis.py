"""`diagnose`, on some of the agents of its benchmark."""

import pytest

from benchmarks.diagnosis import FAULTS, diagnose_code


@pytest.fixture(autouse=True)
def shorten_failures(monkeypatch):
    for module in ("trial", "ladder"):
        monkeypatch.setattr(f"policies.diagnosis.{module}.MAX_STEPS", 2000)


@pytest.mark.parametrize("agent", ["q_table", "actor_critic", "reinforce"])
def test_a_correct_agent_is_not_accused(agent):
    assert diagnose_code(agent) == ""


@pytest.mark.parametrize("fault", [*FAULTS[:6], FAULTS[10]], ids=lambda fault: fault.cause)
def test_a_fault_is_named(fault):
    assert fault.cause in diagnose_code(*fault[:3]).partition("Likely cause")[2]


def test_a_failure_shows_the_expected_and_the_actual_values():
    failure = diagnose_code("q_table", "0 if terminated else", "0 if False else")
    assert "expected action 0, actual 1; values [0.8, 0] expected, [0.8, 1.9] actual" in failure


def test_an_agent_with_fixed_sizes_is_told_so():
    assert "size itself" in diagnose_code("actor_critic", "observation_space.shape[0]", "4")
