"""The exercises that ask for a function, on solutions written apart from the check's own."""

import pytest

from policies.course.exercises.function_catalog import FUNCTION_EXERCISES
from policies.course.exercises.starter import create_starter
from tests.policies.exercises.solutions import judge_code

SOLUTIONS = {
    "value-iteration": """
def value_iteration(P, discount):
    V = {s: 0 for s in P}
    for _ in range(300):
        V = {
            s: max(
                sum(p * (r + discount * V[n] * (1 - done)) for p, n, r, done in P[s][a])
                for a in P[s]
            )
            for s in P
        }
    return V
""",
    "discounted-returns": """
def discounted_returns(rewards, terminated, discount):
    total, returns = 0, []
    for reward, done in zip(rewards[::-1], terminated[::-1]):
        total = reward + discount * total * (not done)
        returns.append(total)
    return returns[::-1]
""",
    "gae": """
def gae(rewards, values, next_values, terminated, truncated, discount, trace_decay):
    deltas = rewards + discount * next_values * (1 - terminated) - values
    for t in range(len(deltas) - 2, -1, -1):
        if not (terminated[t] or truncated[t]):
            deltas[t] += discount * trace_decay * deltas[t + 1]
    return deltas
""",
    "dqn-loss": """
def dqn_loss(q, next_q, actions, rewards, terminated, discount):
    target = rewards + discount * next_q.detach().amax(1) * (1 - terminated.float())
    return ((q.gather(1, actions.unsqueeze(1)).squeeze(1) - target) ** 2).mean()
""",
    "policy-gradient-loss": """
import torch
def policy_gradient_loss(logits, actions, returns, values):
    log_probabilities = torch.distributions.Categorical(logits=logits).log_prob(actions)
    return -(log_probabilities * (returns - values).detach()).mean()
""",
    "ppo-loss": """
import torch
def ppo_loss(new, old, advantages, clip):
    ratio, cost = torch.exp(new - old.detach()), -advantages.detach()
    return torch.max(cost * ratio, cost * ratio.clip(1 - clip, 1 + clip)).mean()
""",
}


@pytest.mark.parametrize("exercise", FUNCTION_EXERCISES, ids=lambda each: each.name)
def test_a_solution_passes_and_the_starter_does_not(exercise):
    assert judge_code(exercise.name, SOLUTIONS[exercise.name]).passed
    assert "not written yet" in judge_code(exercise.name, create_starter(exercise)).diagnosis


@pytest.mark.parametrize(
    ("name", "right", "wrong", "expected"),
    [
        ("value-iteration", " * (1 - done)", "", "bootstrapping past termination"),
        ("discounted-returns", " * (not done)", "", "a sum that runs across episodes"),
        ("discounted-returns", "returns[::-1]", "returns", "a reversed result"),
        ("gae", " or truncated[t]", "", "ignoring truncation"),
        ("gae", "1 - terminated", "1 - (terminated | truncated)", "not bootstrapping on trunc"),
        ("gae", "discount * trace_decay", "trace_decay", "a missing discount"),
        ("dqn-loss", ".detach()", "", "a missing detach"),
        ("dqn-loss", ".squeeze(1)", "", "a (batch, 1) tensor"),
        ("dqn-loss", ".mean()", ".mean().item()", "no gradient"),
        ("policy-gradient-loss", ".detach()", "", "a missing detach"),
        ("policy-gradient-loss", "return -", "return ", "a flipped sign"),
        ("ppo-loss", "old.detach()", "old", "a missing detach"),
        ("ppo-loss", "torch.max", "torch.min", "a maximum in place of the minimum"),
    ],
)
def test_a_mistake_is_named(name, right, wrong, expected):
    result = judge_code(name, SOLUTIONS[name].replace(right, wrong))
    assert f"Likely mistake: {expected}" in result.diagnosis


def test_a_wrong_result_with_no_known_cause_fails_with_its_numbers():
    result = judge_code("gae", SOLUTIONS["gae"].replace("- values", "+ values"))
    assert not (result.passed or result.mistakes)
    assert "expected result: [" in result.diagnosis
