"""What every view draws, and the details of some, directly on a canvas."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from engine.environments.blackjack import HIT, STATE_INDICES, WIN, BlackjackState
from policies.core.interfaces import Transition
from policies.core.update_trace import format_term
from policies.recipes import find_recipe
from policies.training.job import Job
from policies.training.messages import ProgressReport
from policies.training.trainer import Trainer
from tests.policies.test_contracts import RECIPES, create_short_job, is_worth_training, name_recipe
from tui.drawing.canvas import Canvas
from tui.drawing.estimates import Estimates, draw_estimates
from tui.drawing.update_trace import draw_equations
from tui.screens.train import panels as train_panels
from tui.screens.train.run_controller import RunController
from tui.theme import DARK, get_palette
from tui.views import create_view, get_view_class
from tui.views.episode_recording import EpisodeRecording
from tui.views.text import EpisodeFrame

PANEL_SIZES = [(20, 9), (40, 12), (47, 4), (78, 17), (158, 41)]  # Train's policy panel
BOARD_SIZES = [(42, 17), (46, 19), (106, 43)]  # Watch
TRACE_SIZES = [(78, 17), (158, 11)]  # at 80x24 and 160x48
DEGENERATE_SIZES = [(1, 1), (7, 3)]
EPISODE_RECIPES = [
    each
    for each in RECIPES
    if get_view_class(each.environment).screen == "episode" and is_worth_training(each)
]


def draw_text(function, argument, size):
    """The text, with the subtitle as its last line."""
    canvas = Canvas(*size, get_palette(DARK))
    function(canvas, argument)
    return "\n".join(
        [*("".join(each.text for each in row) for row in canvas.get_rows()), canvas.subtitle]
    )


def draw_cells(function, argument, size):
    canvas = Canvas(*size, get_palette(DARK))
    function(canvas, argument)
    return canvas.get_rows()


def create_report(trainer):
    learner = trainer.learner
    return ProgressReport(
        trainer.history.get_metrics(),
        [],
        trainer.step_count,
        trainer.progress,
        trainer.get_policy().create_preview(trainer.task),
        trainer.trace,
        state=getattr(learner, "current_state", None),
        diagnostics=getattr(learner, "get_diagnostics", dict)(),
    )


def start_trainer(job, step_count=0):
    """After `step_count` steps, and then as many as it takes to make an update."""
    trainer = Trainer(job)
    while trainer.step_count < step_count and not trainer.stop_reason:
        trainer.advance(step_count - trainer.step_count)
    while not (trainer.trace or trainer.stop_reason):
        trainer.advance(explain=True)
    return trainer, create_view(job.recipe.environment, job.task)


def get_view(environment):
    job = Job(find_recipe(environment))
    return create_view(job.recipe.environment, job.task)


def check_train_panels(job, view, report):
    setup, controller = SimpleNamespace(job=job, view=view), RunController(None)
    controller.handle = SimpleNamespace(
        job=job, report=report, result=None, has_started=True, progress=0.5
    )
    panels = [
        *(
            partial(train_panels.draw_curve, setup, controller, each)
            for each in ("score", "return")
        ),
        partial(train_panels.draw_loss, setup, controller),
        partial(train_panels.draw_outcomes, setup, controller),
        partial(train_panels.draw_progress, setup, controller),
    ]
    for panel in panels:
        text = draw_text(lambda canvas, panel: panel(canvas), panel, (78, 8))
        assert text.strip()
        assert "nan" not in text


def check_view(recipe):
    trainer, view = start_trainer(create_short_job(recipe))
    report, trace = create_report(trainer), train_panels.adapt_trace(trainer.trace, recipe)
    # Large canvases are slow, so only one recipe of each environment draws on them.
    is_default = recipe.name == recipe.environment.default_recipe
    for size in PANEL_SIZES if is_default else PANEL_SIZES[:2]:
        empty = draw_cells(view.draw_preview, None, size)
        assert draw_cells(view.draw_preview, replace(report, state=None, trace=None), size) != empty
        assert draw_text(view.draw_preview, report, size).strip()
    for size in TRACE_SIZES:
        words = " ".join(draw_text(view.draw_trace, trace, size).split())
        for equation in trace.equations:
            assert equation.result in words
        last = trace.equations[-1]
        assert f" {format_term(trace.terms[last.result])}" in words.partition(f"{last.result} =")[2]
        assert not trace.note or trace.note.split()[-1] in words

    check_train_panels(trainer.job, view, report)

    episode, policy = EpisodeRecording(view, 0), trainer.get_policy()
    episode.follow_policy(policy)
    frames = [episode.get_frame(0, policy), episode.get_frame(len(episode.transitions), policy)]
    for size in BOARD_SIZES if is_default else BOARD_SIZES[:1]:
        first, last = (draw_cells(view.draw_state, frame, size) for frame in frames)
        assert first != last or np.array_equal(frames[0].state, frames[1].state)
        assert draw_text(view.draw_state, frames[0]._replace(policy=None), size).strip()
    for size in DEGENERATE_SIZES:
        draw_text(view.draw_preview, report, size)
        draw_text(view.draw_state, frames[1], size)


@pytest.mark.parametrize("recipe", EPISODE_RECIPES, ids=name_recipe)
def test_a_view_draws_the_policy_a_whole_update_and_an_episode(recipe):
    check_view(recipe)


@pytest.mark.parametrize(
    "id", ["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "Blackjack-v1", "MountainCar-v0"]
)
def test_gymnasium_environments_are_drawn(id):
    check_view(find_recipe(f"gym:{id}", "q-learning"))


def test_a_grid_shows_the_values_of_figure_3_2():
    job = Job.from_names("gridworld", "policy-evaluation")
    trainer, view = start_trainer(job, 10_000)
    assert "3.31 8.79 4.43 5.32 1.49" in " ".join(
        draw_text(view.draw_preview, create_report(trainer), (40, 12)).split()
    )


def test_gymnasium_grids_have_their_holes_and_their_order_of_actions():
    lake, cliff = get_view("gym:FrozenLake-v1"), get_view("gym:CliffWalking-v1")
    assert lake.layout.hazards == ((1, 1), (1, 3), (2, 3), (3, 0))
    assert lake.layout.terminals == ((3, 3),)
    assert cliff.layout.hazards == tuple((3, column) for column in range(1, 11))
    trainer, view = start_trainer(Job.from_names("gym:CliffWalking-v1", "value-iteration"), 10_000)
    rows = draw_text(view.draw_preview, create_report(trainer), (12, 4)).split("\n")
    assert rows[2:4] == ["→→→→→→→→→→→↓", "↑✗✗✗✗✗✗✗✗✗✗G"]


@pytest.mark.parametrize(
    ("environment", "state", "action_name", "next_state", "expected"),
    [
        ("gym:FrozenLake-v1", 0, "right", 4, "Chose right, but slipped down."),
        ("gym:FrozenLake-v1", 0, "right", 0, "Chose right, but slipped and stayed."),
        ("gym:FrozenLake-v1", 0, "right", 1, ""),
        ("windy-gridworld", 36, "right", 17, "Chose right; the wind blew it 2 cells up."),
        ("cliff-walking", 26, "down", 36, "Chose down, and fell: back to the start."),
        ("gridworld", 1, "left", 21, "Jumped from A to A'."),
        ("gridworld", 0, "up", 0, ""),
    ],
)
def test_a_step_that_led_elsewhere_is_named_and_marked(
    environment, state, action_name, next_state, expected
):
    view = get_view(environment)
    step = Transition(state, view.action_names.index(action_name), 0, next_state, False, False)
    assert view.describe_transition(step) == expected
    board = draw_text(view.draw_state, EpisodeFrame(next_state, [step]), (46, 19)).rpartition("\n")[
        0
    ]
    assert ("○" in board) == bool(expected)


def test_eligibility_traces_show_only_while_the_agent_can_be_followed():
    trainer, view = start_trainer(Job.from_names("windy-gridworld", "sarsa-lambda"), 200)
    report = create_report(trainer)
    assert "•" in draw_text(view.draw_preview, report, (78, 17)).rpartition("\n")[0]
    assert "•" not in draw_text(view.draw_preview, replace(report, state=None), (78, 17))


def test_blackjack_shows_the_cards_that_were_drawn_and_the_optimal_table():
    trainer, view = start_trainer(Job.from_names("blackjack", "value-iteration"), 10_000)
    hands = [(13, True), (13, False), (20, False)]
    states = [STATE_INDICES[BlackjackState(total, 6, has_ace)] for total, has_ace in hands] + [WIN]
    steps = [
        Transition(state, action, 0, next_state, False, False)
        for state, action, next_state in zip(states, (HIT, HIT, 0), states[1:], strict=False)
    ]
    text = draw_text(view.draw_state, EpisodeFrame(WIN, steps, trainer.get_policy()), (46, 19))
    words = " ".join(text.replace("│", " ").split())
    assert "6 ░░░ =13 10 7" in words
    assert "WIN" in words
    assert "12 H H H S S S H H H H" in words  # Figure 5.2, with no usable ace


def test_taxi_is_shown_through_its_own_rendering():
    view = get_view("gym:Taxi-v4")
    frame = EpisodeRecording(view, 0).get_frame(0, None)
    text = draw_text(view.draw_state, frame, (46, 19))
    assert "|R: | : :G|" in text
    assert "[" not in text


@pytest.mark.parametrize(
    ("environment", "left", "right"),
    [("mountain-car", (-1.0, 0), (0.3, 0)), ("cartpole", (-1, 0, 0, 0), (1, 0, 0, 0))],
)
def test_the_vehicle_is_drawn_at_its_position(environment, left, right):
    def find_column(state):
        color = get_palette(DARK).warning.rich_color
        rows = draw_cells(get_view(environment).draw_state, EpisodeFrame(state), (60, 19))
        is_vehicle = [
            [each.style.color == color for each in row for _ in each.text] for row in rows
        ]
        return np.nonzero(is_vehicle)[1].mean()

    assert find_column(left) < 22 < 38 < find_column(right)


def test_the_bandit_shows_pull_counts_and_the_corridor_its_probability():
    trainer, view = start_trainer(Job.from_names("bandit", "ucb"), 9)  # each arm once
    words = " ".join(draw_text(view.draw_preview, create_report(trainer), (78, 17)).split())
    assert "pulls" + " 1" * 10 in words
    trainer = Trainer(Job.from_names("short-corridor", "reinforce"))
    text = draw_text(get_view("short-corridor").draw_preview, create_report(trainer), (20, 9))
    assert "π(right) 5.0%" in " ".join(text.split())


def test_the_estimates_of_narrow_columns_do_not_touch():
    estimates = Estimates("0123456789", (-3, 3), -np.linspace(1, 1.9, 10))
    words = draw_text(draw_estimates, estimates, (45, 12)).split()
    assert {f"-1.{digit}" for digit in range(10)} <= set(words)


def test_an_equation_wraps_before_an_equals_sign():
    trainer = Trainer(Job.from_names("cliff-walking", "q-learning"))
    trainer.advance(explain=True)
    lines = draw_text(draw_equations, trainer.trace, (36, 30)).splitlines()
    assert [line[12:].strip() for line in lines if "-0.5" in line][-1] == "= 0 + 0.5 × (-1) = -0.5"
    lines = draw_text(draw_equations, trainer.trace, (33, 30)).splitlines()
    assert [line.strip() for line in lines if "-0.5" in line][-1] == "= -0.5"
