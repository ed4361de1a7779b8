"""Every challenge fails as it starts, and has a solution that earns three stars."""

from itertools import combinations, permutations

import numpy as np
import pytest

from engine import InputError, Maze
from engine.mazes.cells import Cell
from policies.course.challenges.design import LayoutChallenge, RulesChallenge
from policies.course.challenges.duel import EpisodeDuel, LevelDuel
from policies.course.challenges.prediction import PredictChallenge
from policies.course.challenges.tuning import DebugChallenge, TrainingChallenge
from policies.course.chapters import CHALLENGES, CHAPTERS
from policies.course.exercises.catalog import EXERCISES
from policies.course.figures.catalog import FIGURES
from policies.training.sweep_runner import compute_plot
from policies.training.trainer import Trainer
from tui.screens.watch.episode_session import record_bandit_contest
from tui.views import create_view
from tui.views.episode_recording import EpisodeRecording

# The changes that earn three stars, and then two and one, where those are listed.
SETTINGS = {
    "near-exit": [{"step_reward": -1.0}, {"discount": 0.7}, {"pit_reward": 10.0}],
    "far-exit": [
        {"slip": 0.01, "step_reward": 0.0, "discount": 0.99},
        {"slip": 0.02, "pit_reward": -500.0},
        {"slip": 0.2},
    ],
    "cliff-edge": [{"goal_reward": 1000.0, "discount": 0.7}, {"pit_reward": -5.0}, {"slip": 0.0}],
    "never-leave": [
        {"pit_returns": True, "pit_reward": 5.0},
        {"step_reward": 2.0},
        {"goal_reward": -100.0, "pit_reward": -100.0},
    ],
    "bandit-exploration": [{"epsilon": 0.0, "initial_value": 2.0}],
    "unreachable-reward": [{"max_moves": 50}],
    "cliff-return": [
        {"recipe": "expected-sarsa", "step_size": 1.0},
        {"recipe": "sarsa", "step_size": 0.5},
        {"step_size": 0.8},
    ],
    "best-n": [{"n": 4, "step_size": 0.35}],
    "planning-budget": [{"planning_steps": 5, "step_size": 1.0, "initial_value": 0.5}],
    "restless-planner": [{"bonus": 0.0001}],
    "narrow-tiles": [{"tiles": 8}],
    "trace-decay": [{"trace_decay": 0.95, "step_size": 1.5}],
    "reinforce-baseline": [{"baseline": True, "step_size": 0.002}],
    "stale-target": [{"copy_every": 10}],
    "self-play-coverage": [
        {"epsilon": 0.3, "step_size": 0.5, "random_starts": True, "symmetry": True}
    ],
}


def parametrize_kind(kind):
    """Parametrize by the challenges of `kind`, except those that test_deep_course.py has."""
    challenges = [
        each
        for each in CHALLENGES.values()
        if isinstance(each, kind) and each.recipe not in ("neural-reinforce", "a2c", "ppo")
    ]
    return pytest.mark.parametrize("challenge", challenges, ids=lambda each: each.id)


def judge_settings(challenge, changes, run_count=1):
    values = challenge.starting_values | changes
    if isinstance(challenge, RulesChallenge):
        return challenge.judge_behavior(challenge.observe_design(values))
    return challenge.judge_trial(values, compute_plot(challenge.create_request(values)), run_count)


def test_the_chapters_hold_every_figure_and_exercise_once_and_five_experiments():
    assert sorted(id for each in CHAPTERS for id in each.figure_ids) == sorted(FIGURES)
    assert sorted(name for each in CHAPTERS for name in each.exercise_names) == sorted(EXERCISES)
    assert len(CHALLENGES) == sum(len(each.challenges) for each in CHAPTERS) >= 20
    assert all(len(each.goals) == 3 for each in CHALLENGES.values())
    experiments = [each for chapter in CHAPTERS for each in chapter.experiments]
    assert [len(each.create_jobs()) for each in experiments] == [10, 10, 10, 10, 20]


@parametrize_kind(RulesChallenge | TrainingChallenge)
def test_the_starting_settings_fail_and_a_solution_earns_three_stars(challenge):
    assert judge_settings(challenge, {}).stars == 0
    stars = [judge_settings(challenge, changes).stars for changes in SETTINGS[challenge.id]]
    assert stars == [3, 2, 1][: len(stars)]


def test_a_repair_earns_less_with_needless_changes_or_many_runs():
    challenge = CHALLENGES["unreachable-reward"]
    assert isinstance(challenge, DebugChallenge)
    assert judge_settings(challenge, {"max_moves": 50}, run_count=4).stars == 2
    assert judge_settings(challenge, {"max_moves": 50, "discount": 0.9}).stars == 1


def test_the_restless_planners_bonuses_exceed_the_goals_reward_only_in_sum():
    learner = CHALLENGES["restless-planner"].job.create_learner()
    learner.advance(3000, 30)
    agent = learner.agent
    bonuses = agent.bonus * np.sqrt(agent.time[0] - agent.last_taken[agent.last_taken > 0])
    assert bonuses.mean() == pytest.approx(0.1, abs=0.05)
    assert bonuses.max() < 1
    assert learner.get_parameters().weights["q"].max() == pytest.approx(3, abs=1)


def test_a_value_beyond_the_limits_of_a_challenge_is_refused():
    with pytest.raises(InputError, match="planning steps must be a whole number from 0 to 5"):
        CHALLENGES["planning-budget"].create_job({"planning_steps": 50})


def test_a_design_reports_exact_probabilities():
    """Each of the three steps on the bridge falls with probability 0.02."""
    behavior = CHALLENGES["far-exit"].observe_design({"slip": 0.02})
    assert behavior.get_end_probability(1, 0) == pytest.approx(0.98**3)


def list_book_boards(maze):
    for wall, pit, goal, player in permutations((0, 1, 4, 5, 2, 6, 3, 7, 9), 4):
        kinds = {wall: Cell.WALL, pit: Cell.PIT, goal: Cell.GOAL}
        yield Maze(*maze.shape, tuple(kinds.get(cell, Cell.FLOOR) for cell in range(16)), player)


@parametrize_kind(LayoutChallenge)
def test_the_starting_maze_fails_and_a_drawing_earns_three_stars(challenge):
    job, start = challenge.opponent_job, challenge.starting_maze
    opponent = job and Trainer(job).run_to_end().policy

    def count_stars(maze):
        return challenge.judge_behavior(challenge.observe_design(maze, opponent)).stars

    assert count_stars(start) == 0
    if opponent:  # a network's mistakes differ between platforms, so search for one
        assert 3 in map(count_stars, list_book_boards(start))
    else:
        rows = ["P-.......", *["........."] * 4, "WWWWWWWW.", "+........"]
        assert count_stars(Maze.parse("\n".join(rows))) == 3
    assert count_stars(Maze.parse("P-W+\n..WW\n....\n....")) == 0  # no route to the goal


def compute_answer(challenge, given):
    """From the numbers that the user sees, by the book's equations."""
    given = {name: round(value, 2) for name, value in given.items()}

    def select_values(prefix):
        return {k[len(prefix) : -1]: v for k, v in given.items() if k.startswith(prefix)}

    def move_towards(old_value, target):
        return old_value + given["α"] * (target - old_value)

    match challenge.id:
        case "bandit-update":
            return (given["Q(A)"] * (given["N(A)"] - 1) + given["R"]) / given["N(A)"]
        case "value-backup":
            next_values = select_values("V(after ")
            return max(given[f"R({a})"] + given["γ"] * value for a, value in next_values.items())
        case "monte-carlo-update":
            return move_towards(given["V(S)"], given["R"] + given["γ"] * given["return from S'"])
        case "q-learning-update":
            target = given["R"] + given["γ"] * max(select_values("Q(S', ").values())
            return move_towards(given["Q(S, A)"], target)
        case "n-step-update":
            target = given["discounted rewards"] + given["γⁿ"] * given["Q(S', A')"]
            return move_towards(given["Q(S, A)"], target)
        case "actor-update":
            error = given["R"] + given["γ"] * given["V(S')"] - given["V(S)"]
            return given["H(S, A)"] + given["α"] * given["γᵗ"] * error * (1 - given["π(A|S)"])
        case "next-arrow":
            values = select_values("Q(S, ")
            action, target = max(values, key=values.get), given["R"] + given["max Q(S', ·)"]
            values[action] = move_towards(values[action], target)
            return max(values, key=values.get)


def assert_needs_calculation(challenge, question):
    """Neither a given number nor the backup of a second action is accepted."""
    given = question.given
    assert not any(challenge.is_correct(question, value) for value in given.values())
    names = [name for name in given if name.startswith(("V(after ", "Q(S', "))]
    if len(names) > 1:
        answers = [
            compute_answer(
                challenge, {k: v for k, v in given.items() if k == name or k not in names}
            )
            for name in names
        ]
        assert sum(challenge.is_correct(question, answer) for answer in answers) == 1


@parametrize_kind(PredictChallenge)
def test_the_old_value_is_wrong_and_the_books_equation_earns_three_stars(challenge):
    for seed in range(3):
        questions = challenge.create_questions(seed)
        answers = [compute_answer(challenge, each.given) for each in questions]
        assert challenge.judge_answers(questions, []).stars == 0
        assert challenge.judge_answers(questions, answers).stars == 3
        old_answers = [
            each.trace.step.action
            if challenge.asks_action
            else each.trace.terms[challenge.result.removeprefix("new ")]
            for each in questions
        ]
        assert challenge.judge_answers(questions, old_answers).stars <= challenge.asks_action
        if not challenge.asks_action:
            for question in questions:
                assert_needs_calculation(challenge, question)
            assert not any(challenge.is_correct(a, b.answer) for a, b in combinations(questions, 2))


def test_a_number_is_asked_for_until_one_answer_is_right():
    challenge = CHALLENGES["bandit-update"]
    questions = challenge.create_questions(0)
    for wrong_count, expected_stars in enumerate((3, 2, 1)):
        answers = [99.0] * wrong_count
        assert not challenge.is_finished(questions, answers)
        answers.append(questions[wrong_count].answer)
        assert challenge.is_finished(questions, answers)
        assert challenge.judge_answers(questions, answers).stars == expected_stars
    assert challenge.is_finished(questions, [99.0] * 3)
    assert challenge.judge_answers(questions, [99.0] * 3).stars == 0


def select_best_arm(steps):
    """Greedy, with one imaginary reward of 2 on every arm."""
    rewards = [[2, *(step.reward for step in steps if step.action == arm)] for arm in range(10)]
    return max(range(10), key=lambda arm: sum(rewards[arm]) / len(rewards[arm]))


WINDY_ROUTE = [3] * 9 + [1] * 4 + [2] * 2
STRATEGIES = {
    "beat-ucb": select_best_arm,
    "windy-walk": lambda steps: WINDY_ROUTE[len(steps)],
    "mountain-car": lambda steps: 0 if steps and steps[-1].next_state[1] < 0 else 2,
}


@parametrize_kind(EpisodeDuel)
def test_one_repeated_action_loses_a_duel_and_a_strategy_earns_three_stars(challenge):
    job = challenge.job
    run, view = Trainer(job).run_to_end(), create_view(job.recipe.environment, job.task)

    def count_stars(select_action, seed):
        agent, user = EpisodeRecording(view, seed), EpisodeRecording(view, seed)
        if challenge.environment == "bandit":
            agent, user = record_bandit_contest(run, seed)
        else:
            agent.follow_policy(run.policy)
        while not user.is_over:
            user.take_action(select_action(user.transitions))
        return challenge.judge_episodes(user.transitions, agent.transitions).stars

    assert count_stars(lambda steps: 0, 0) == 0
    stars = [count_stars(STRATEGIES[challenge.id], seed) for seed in range(6)]
    assert stars.count(3) >= 2  # the start, or the arms, are random


@parametrize_kind(LevelDuel)
def test_levels_earn_stars(challenge):
    levels = (0, *challenge.levels)
    assert [challenge.judge_level(level).stars for level in levels] == [0, 1, 2, 3]
