"""Real-time control by key presses, and the Course's duels that use it."""

from importlib.util import find_spec

import numpy as np
import pytest

from policies.core.interfaces import Transition
from policies.course.chapters import CHALLENGES
from policies.gym import lunar_lander
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.tui.driver import LARGE, open_app
from tui.screens.course import panels
from tui.screens.shared.pilot import Pilot
from tui.state.training_manager import TrainingManager
from tui.views import create_episode_view

requires_box2d = pytest.mark.skipif(not find_spec("Box2D"), reason="Box2D is not installed")


def create_pilot(id, seed=0):
    challenge = CHALLENGES[id]
    view = create_episode_view(challenge.job.recipe.environment, challenge.job.task)
    return Pilot(view, seed, challenge.speed)


def list_actions(pilot, keys, frame_count):
    for key in keys:
        pilot.press_key(key)
    for _ in range(frame_count):
        pilot.advance_frame()
    return [np.ravel(step.action)[0] for step in pilot.episode.transitions[-frame_count:]]


def test_two_presses_within_a_step_both_act_and_a_held_key_leaves_no_backlog():
    pilot = create_pilot("mountain-car")
    assert list_actions(pilot, ["left", "right"], 3) == [0, 2, 2]
    assert list_actions(pilot, ["left"] * 5, 1) == [0]
    assert list_actions(pilot, ["down"], 1) == [1]


def test_the_arrows_give_the_bounds_and_the_middle_of_a_continuous_action():
    pilot = create_pilot("swing-up")
    actions = [list_actions(pilot, [key], 2) for key in ("left", "down", "right")]
    assert actions == [[-2, -2], [0, 0], [2, 2]]


def select_lander_key(state, recent_actions):
    """Return the key for `state`, which is out of date by `recent_actions`, or "" for none."""
    x, y, x_speed, y_speed, angle, spin, *contacts = state
    spin += 0.04 * (recent_actions.count(1) - recent_actions.count(3))
    y_speed += 0.05 * recent_actions.count(2) - 0.027 * len(recent_actions)
    error = 0.6 * (np.clip(0.4 * x + 0.8 * x_speed, -0.3, 0.3) - angle) - spin
    if any(contacts):
        return ""
    if y_speed < -0.15 - 0.4 * max(0, y):
        return "up"
    return "" if abs(error) < 0.1 else "left" if error > 0 else "right"


@requires_box2d
def test_a_player_with_a_reaction_time_of_half_a_second_lands_and_one_who_does_nothing_crashes():
    challenge = CHALLENGES["lunar-landing"]
    agent_episode = [Transition(None, 0, 230.0, None, True, False)]

    def judge_flight(select_key, seed):
        pilot = create_pilot("lunar-landing", seed)
        steps, delay = pilot.episode.transitions, pilot.speed // 2
        pilot.press_key("1")
        while not pilot.episode.is_over:
            if len(steps) >= delay and len(steps) % (pilot.speed // 4) == 0:  # 4 presses a second
                recent = steps[-delay:]
                pilot.press_key(select_key(recent[0].state, [step.action for step in recent]))
            pilot.advance_frame()
        return challenge.judge_episodes(steps, agent_episode)

    assert judge_flight(lambda *_: "", 0) == (0, "You crashed.")
    assert [judge_flight(select_lander_key, seed).stars for seed in range(5)].count(3) >= 3


@pytest.fixture
def short_job():
    return Job.from_names("cartpole", "a2c", steps=64, max_moves=20, until=None)


async def test_a_duel_in_real_time_pauses_restarts_and_is_judged(short_job, monkeypatch):
    run = Trainer(short_job).run_to_end()
    monkeypatch.setitem(vars(CHALLENGES["swing-up"]), "job", short_job)  # it needs no compilation
    monkeypatch.setattr(TrainingManager, "find_best_run", lambda *_: run)
    async with open_app("piloting", course_item="swing-up") as user:
        await user.press("space minus minus minus")
        assert "Your first key starts it; 1 step a second" in user.text
        await user.press("left")
        await user.wait_until(lambda: user.screen.pilot.step_count)
        await user.press("f1 escape")
        assert "Paused" in user.text
        await user.press("space")
        assert "Running" in user.text
        await user.press("space" + " plus" * 8 + " r")
        assert "step 0" in user.get_text("#board")
        assert "50 steps a second" in user.text
        await user.press("right")
        await user.wait_for_text("Return: you")
        assert "Agent · return" in user.get_text("#opponent")
        episodes = user.screen.pilot.episode, user.screen._recording.result
        assert np.array_equal(*(each.transitions[0].state for each in episodes))


async def test_without_box2d_the_duel_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(lunar_lander, "find_spec", lambda name: None)
    monkeypatch.setattr(panels, "_create_drawing", panels._create_drawing.__wrapped__)
    async with open_app("course", size=LARGE, course_item="lunar-landing") as user:
        assert 'pip install swig "gymnasium[box2d]"' in user.get_text("#item")
        await user.press("enter up space r")
        assert 'pip install swig "gymnasium[box2d]"' in user.get_text("#board")
        assert not user.app.training_manager.handles
