"""Episodes that play during training, on a clock that the tests set."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from engine.environments.interfaces import Box, Discrete
from policies.core.policy import Policy
from policies.models.layers import Linear
from policies.models.network import Branch, Network
from policies.training.job import Job
from policies.training.messages import ProgressReport
from policies.training.trainer import Trainer
from tests.support import wait_until
from tests.tui.driver import open_app
from tests.tui.test_views import draw_text, get_view
from tui.drawing.canvas import Canvas
from tui.screens.train.panels import draw_policy
from tui.screens.watch import episode_session
from tui.theme import DARK, get_palette
from tui.views import live_episode
from tui.views.decision import draw_decision
from tui.views.live_episode import LiveEpisode
from tui.views.text import EpisodeFrame
from tui.widgets.panel import Panel


def create_constant_policy(view, outputs, value=-12.5, output=None, **extra_weights):
    """Return a network whose `outputs` and critic's `value` are the same in every state."""
    size, space = len(view.task.observation_space.low), view.task.action_space
    bounds = (tuple(space.low), tuple(space.high)) if isinstance(space, Box) else ()
    output = output or ("logits" if isinstance(space, Discrete) else "clipped-actions")
    critic = Branch("critic", (Linear(size, 1),))
    model = Network((Linear(size, len(outputs)),), output, *bounds, branches=(critic,))
    weights = {
        "0.weight": np.zeros((len(outputs), size)),
        "0.bias": np.array(outputs, float),
        "critic.0.weight": np.zeros((1, size)),
        "critic.0.bias": np.array([value]),
    }
    return Policy(model, weights | extra_weights).attach_task(view.task)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(seconds=100.0)
    monkeypatch.setattr(live_episode, "monotonic", lambda: clock.seconds)
    return clock


def start_episode(view, policy):
    episode = LiveEpisode(view)
    wait_until(lambda: episode.get_frame(policy), lambda: episode.advance_to_now(policy))
    return episode


@pytest.mark.parametrize(
    ("environment", "outputs", "step_count"),
    [
        ("pendulum", [0], 20),
        ("acrobot", [0, 1, 0], 15),
        ("mountain-car", [0, 1, 0], 30),
        ("lunar-lander", [1, 0, 0, 0], 50),
    ],
)
def test_a_second_has_the_environments_own_number_of_steps(clock, environment, outputs, step_count):
    policy = create_constant_policy(view := get_view(environment), outputs)
    episode = start_episode(view, policy)
    for _ in range(7):  # late frames do not slow the episode
        clock.seconds += 0.143
        delay = episode.advance_to_now(policy)
    assert len(episode.get_frame(policy).transitions) == step_count
    assert 0 < delay < 1 / 15


def test_a_pause_is_not_made_up_for_and_a_new_policy_acts_at_once(clock):
    view = get_view("pendulum")
    episode = start_episode(view, create_constant_policy(view, [-1]))
    policy = create_constant_policy(view, [1])
    for seconds in (60, 0.06):
        clock.seconds += seconds
        episode.advance_to_now(policy)
    assert [step.action[0] for step in episode.get_frame(policy).transitions] == [1]


def test_an_ending_is_held_and_then_another_episode_starts(clock):
    policy = create_constant_policy(view := get_view("cartpole"), [1, 0])
    episode = start_episode(view, policy)
    for _ in range(3):  # pushed to one side, the pole falls within 12 steps
        clock.seconds += 0.1
        episode.advance_to_now(policy)
    assert episode.get_frame(policy).transitions[-1].terminated
    clock.seconds += live_episode.END_SECONDS
    wait_until(lambda: episode.get_frame(policy).seed == 1, lambda: episode.advance_to_now(policy))


def draw_policy_panel(view, report, is_running=True, is_paused=False):
    controller = SimpleNamespace(
        report=report, is_running=is_running, is_paused=is_paused, is_at_full_speed=False
    )
    draw_policy(SimpleNamespace(view=view), controller, canvas := Canvas(60, 9, get_palette(DARK)))
    return canvas


def test_only_a_run_that_is_training_asks_for_further_frames():
    view = get_view("pendulum")
    report = ProgressReport({}, [], 1, 0.5, create_constant_policy(view, [0]), None)
    wait_until(lambda: draw_policy_panel(view, report).subtitle == "greedy, live")
    assert draw_policy_panel(view, report).redraw_delays
    assert not draw_policy_panel(view, report, is_paused=True).redraw_delays
    assert not draw_policy_panel(view, report, is_running=False).redraw_delays
    assert not draw_policy_panel(view, replace(report, state=np.ones(3))).redraw_delays


def test_an_environment_that_raises_ends_the_animation_and_is_named(monkeypatch):
    view = get_view("pendulum")
    monkeypatch.setattr(view, "create_environment", lambda: 1 / 0)
    report = ProgressReport({}, [], 1, 0.5, create_constant_policy(view, [0]), None)
    wait_until(lambda: "ZeroDivisionError" in draw_policy_panel(view, report).subtitle)
    assert not draw_policy_panel(view, report).redraw_delays


def test_a_diverged_policy_does_not_end_the_app(clock):
    view = get_view("pendulum")
    report = ProgressReport({}, [], 1, 0.5, create_constant_policy(view, [np.nan]), None)
    draw_training = partial(view.draw_training, is_paused=False)
    wait_until(lambda: "greedy, live" in draw_text(draw_training, report, (78, 17)))
    clock.seconds += 0.1
    assert "cannot play" in draw_text(draw_training, report, (78, 17))


@pytest.mark.parametrize(
    ("environment", "outputs", "options", "width", "expected"),
    [
        ("acrobot", np.log([1, 3, 6]), {}, 60, "left 10% coast 30% right 60% value -12.5"),
        ("acrobot", np.log([1, 1, 18]), {}, 20, "←▁ ·▁ →▇ V -12.5"),
        ("pendulum", [0.5], {"log_deviation": np.log([0.25])}, 20, "+0.50±0.25 V -12.5"),
        # 2 tanh(1) is 1.52.
        ("pendulum", [0, 0], {"output": "tanh-actions"}, 40, "action +0.00±1.52 value -12.5"),
    ],
)
def test_the_distribution_of_actions_and_the_value_fit_one_row(
    environment, outputs, options, width, expected
):
    policy = create_constant_policy(view := get_view(environment), outputs, **options)
    state = view.task.observation_space.low
    text = draw_text(lambda canvas, _: draw_decision(canvas, view, policy, state), None, (width, 1))
    assert " ".join(text.split()) == expected


def test_the_lander_is_whole_at_its_start_and_marked_above_the_picture():
    def draw_top_row(height):
        frame = EpisodeFrame(np.array([0, height, 0, 0, 0, 0, 0, 0]))
        return draw_text(get_view("lunar-lander").draw_state, frame, (30, 9)).split("\n")[:2]

    assert all(row.strip() and "▲" not in row for row in draw_top_row(1.41))
    assert draw_top_row(3)[0].strip() == "▲"


async def test_watch_makes_up_for_missed_frames_but_not_for_a_pause(clock, monkeypatch):
    monkeypatch.setattr(episode_session, "monotonic", lambda: clock.seconds)
    run = Trainer(Job.from_names("mountain-car", "sarsa")).get_run()
    async with open_app("episode", run=run) as user:
        assert "playing, 30 a second" in user.get_text("#episode")
        session = user.screen.session
        session.seek_step(0)
        for seconds in (60, 0.2):
            clock.seconds += seconds
            session.advance_frame()
        assert session.step_index == 1 + 6


async def test_a_panel_redraws_itself_for_as_long_as_its_drawing_asks():
    frames = []

    def draw_frame(canvas):
        frames.append(canvas)
        canvas.write_text(0, 0, f"frame {min(len(frames), 9)}")
        if len(frames) < 9:
            canvas.create_window(1, 0).request_redraw(0.001)

    async with open_app("episode") as user:
        await user.screen.query_one("#side").mount(panel := Panel(draw_frame), before=0)
        panel.styles.height = 3
        await user.wait_for_text("frame 9")
