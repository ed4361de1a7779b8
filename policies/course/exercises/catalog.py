"""The exercises, as data."""

from engine import InputError
from policies.course.exercises.exercise import Exercise
from policies.course.exercises.function_catalog import FUNCTION_EXERCISES

_TD_DEFAULTS = {"step_size": 0.5, "discount": 1.0, "epsilon": 0.1}
_EPSILON_GREEDY = """\
With greedy=False, select any action at random with probability epsilon, and
otherwise one of the highest value. epsilon stays constant. With greedy=True,
never explore. Break ties as you like."""
_ENDINGS = """\
If terminated is true, the target is the reward alone, even if next_observation
is a state that has values. If only truncated is true, time ran out, and the
target bootstraps as usual."""
_BANDIT = """\
The observation is always 0, and each pull is a whole episode. After a pull,

    Q(A) <- Q(A) + step_size * (R - Q(A))

Sample averages, with 1 / N(A) in place of step_size, pass too."""


def _describe_td_method(next_value: str, details: str) -> str:
    update = f"    Q(S, A) <- Q(S, A) + step_size * (R + discount * {next_value} - Q(S, A))"
    parts = ("After each step,", update, details, _ENDINGS, _EPSILON_GREEDY)
    return "\n\n".join(filter(None, parts))


AGENT_EXERCISES = (
    Exercise(
        "epsilon-greedy",
        "ε-greedy",
        "2.4",
        "Pull the arm that looks best, or sometimes any arm.",
        "bandit",
        "bandit_checks:check_epsilon_greedy",
        {"step_size": 0.1, "epsilon": 0.1},
        f"{_BANDIT}\n\n{_EPSILON_GREEDY}",
    ),
    Exercise(
        "ucb",
        "Upper confidence bounds",
        "2.7",
        "Pull the arm whose estimate plus uncertainty is highest.",
        "bandit",
        "bandit_checks:check_ucb",
        {"step_size": 0.1, "confidence": 2.0},
        f"""{_BANDIT}

With greedy=False, select an arm that was never pulled if there is one, and
otherwise one with the highest

    Q(a) + confidence * sqrt(ln(t) / N(a))

where N(a) counts the pulls of a, and t all pulls, with or without this one.
With greedy=True, select an arm of the highest Q(a), with no bonus.
get_action_values returns Q, with no bonus.""",
    ),
    Exercise(
        "monte-carlo",
        "Monte Carlo control",
        "5.4",
        "Learn action values from the returns of whole episodes.",
        "blackjack",
        "td_checks:check_monte_carlo",
        _TD_DEFAULTS | {"step_size": 0.01},
        f"""\
Change no value until the episode ends. Then, for each of its steps,

    G = R1 + discount * R2 + discount**2 * R3 + ...   (the rewards from it on)
    Q(S, A) <- Q(S, A) + step_size * (G - Q(S, A))

First-visit and every-visit both pass, and so do averages of all returns in
place of step_size. If terminated is true, nothing follows the last reward.
If truncated is true, the episode is over too: use its rewards as they are,
add an estimate for next_observation, or discard it.

{_EPSILON_GREEDY}""",
    ),
    Exercise(
        "sarsa",
        "SARSA",
        "6.4",
        "Learn from the next action that the agent takes.",
        "cliff-walking",
        "td_checks:check_sarsa",
        _TD_DEFAULTS,
        _describe_td_method(
            "Q(S', A')",
            """\
A' is the next action. Either select it in update and return it from the next
select_action, or put the update off until it is known. On truncation, select
an A' that is then never taken.""",
        ),
    ),
    Exercise(
        "q-learning",
        "Q-learning",
        "6.5",
        "Learn from the best next action.",
        "cliff-walking",
        "td_checks:check_q_learning",
        _TD_DEFAULTS,
        _describe_td_method("max Q(S', .)", ""),
    ),
    Exercise(
        "expected-sarsa",
        "Expected SARSA",
        "6.6",
        "Learn from the mean over next actions, under the policy.",
        "cliff-walking",
        "td_checks:check_expected_sarsa",
        _TD_DEFAULTS,
        _describe_td_method(
            "V(S')",
            "V(S') is the mean of Q(S', a), weighted by the probability that\n"
            "select_action(S', greedy=False) returns a.",
        ),
    ),
    Exercise(
        "double-q-learning",
        "Double Q-learning",
        "6.7",
        "One table selects the next action; another evaluates it.",
        "maximization-bias",
        "double_checks:check_double_q_learning",
        _TD_DEFAULTS | {"step_size": 0.1},
        f"""\
Keep two tables, Q1 and Q2, that start equal. After each step, toss a coin and
either make this update, or the same with the tables swapped:

    best = argmax Q1(S', .)
    Q1(S, A) <- Q1(S, A) + step_size * (R + discount * Q2(S', best) - Q1(S, A))

get_action_values returns the sum or the mean of the two tables, and actions
are selected by that.

{_ENDINGS}

{_EPSILON_GREEDY}""",
    ),
    Exercise(
        "dyna-q",
        "Dyna-Q",
        "8.2",
        "Learn from real steps and from a learned model.",
        "dyna-maze",
        "dyna_checks:check_dyna_q",
        {"step_size": 0.1, "discount": 0.95, "epsilon": 0.1, "planning_steps": 5},
        _describe_td_method(
            "max Q(S', .)",
            """\
Then record in a model what followed (S, A); the environment is deterministic.
Then, planning_steps times, draw a random pair that was tried, and make the
same update with what the model recorded for it. planning_steps can be 0.""",
        ),
    ),
)
EXERCISES = {exercise.name: exercise for exercise in (*AGENT_EXERCISES, *FUNCTION_EXERCISES)}


def find_exercise(name: str) -> Exercise:
    if (key := name.lower().replace("_", "-")) not in EXERCISES:
        raise InputError(f"there is no exercise {name!r}; choose from {', '.join(EXERCISES)}")
    return EXERCISES[key]
