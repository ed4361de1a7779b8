"""The checks of Monte Carlo control and of the one-step methods that keep one table."""

from dataclasses import replace

from policies.course.exercises.monte_carlo_rules import iterate_monte_carlo_rules
from policies.course.exercises.result import CheckResult, Mistake
from policies.course.exercises.rules import Rule, UpdateJudge
from policies.course.exercises.selection_checks import judge_epsilon_greedy_agent
from policies.course.exercises.submission import Submission
from policies.course.exercises.td_rules import Target, TDRule, list_td_rules
from policies.course.exercises.trials import MDP_TRIALS


def check_monte_carlo(submission: Submission) -> CheckResult | None:
    judge = UpdateJudge([*iterate_monte_carlo_rules(), *list_td_rules()])
    return judge_epsilon_greedy_agent(submission, MDP_TRIALS, judge, optional=("step_size",))


def check_q_learning(submission: Submission) -> CheckResult | None:
    return judge_epsilon_greedy_agent(submission, MDP_TRIALS, create_td_judge(Target.MAXIMUM))


def check_expected_sarsa(submission: Submission) -> CheckResult | None:
    return judge_epsilon_greedy_agent(submission, MDP_TRIALS, create_td_judge(Target.EXPECTED))


def check_sarsa(submission: Submission) -> CheckResult | None:
    # If S' is S, correct solutions differ in whether they select A' before or after the update.
    trials = [trial for trial in MDP_TRIALS if not trial.world.has_self_transitions]
    judge = create_td_judge(Target.TAKEN, Target.SAMPLED, may_be_late=True)
    if failure := judge_epsilon_greedy_agent(submission, trials, judge):
        return failure
    if TDRule(Target.TAKEN, may_be_late=True) not in judge.correct_rules:
        return CheckResult(
            True,
            "The updates are right on average: A' is drawn from the policy, but then another "
            "action is taken. The book's SARSA takes the A' that it learned from.",
        )
    return None


def create_td_judge(*correct_targets: Target, may_be_late: bool = False) -> UpdateJudge:
    """Create a judge that accepts one-step updates with any one of `correct_targets`."""
    rules: list[Rule] = [
        replace(rule, may_be_late=may_be_late) for rule in list_td_rules(*correct_targets)
    ]
    rules += [
        replace(rule, mistakes=(Mistake.MONTE_CARLO_TARGET, *rule.mistakes))
        for rule in iterate_monte_carlo_rules()
    ]
    return UpdateJudge(rules)
