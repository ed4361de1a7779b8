"""Gymnasium's `rgb_array` frames: downscaling them, replaying an episode, and failing to."""

import os

import gymnasium
import numpy as np
import pytest

from policies.registry import find_environment
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import wait_until
from tests.tui.driver import open_app
from tests.tui.test_views import draw_text, get_view
from tui.drawing.downscaling import downscale_frame
from tui.drawing.gym_renderer import EpisodeReplay, FrameRequest
from tui.views import gym
from tui.views.episode_recording import EpisodeRecording

WHITE, BLACK, RED = (255, 255, 255), (0, 0, 0), (255, 0, 0)


class Slider(gymnasium.Env):
    """A red column that each step moves to the right. `fault` names a way of failing to render."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 12}
    observation_space = gymnasium.spaces.Box(0, 10, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, render_mode=None, fault=""):
        self.render_mode, self.fault = render_mode, fault

    def reset(self, *, seed=None, options=None):
        self.position = int(self.fault == "unseeded" and bool(self.render_mode))
        return np.float32([self.position]), {}

    def step(self, action):
        self.position += 1
        return np.float32([self.position]), 1, self.position == 9, False, {}

    def render(self):
        os.write(2, b"renderer output")
        if self.fault == "exit":
            os._exit(1)
        if self.fault == "error":
            raise ImportError("no OpenGL")
        frame = np.zeros((100, 200, 3), np.uint8)
        frame[:, 20 * self.position + 10] = RED
        return None if self.fault == "none" else frame


gymnasium.register("Slider-v0", Slider)


@pytest.fixture(autouse=True)
def use_new_renderer(monkeypatch):
    monkeypatch.setattr(gym, "_RENDERER", renderer := gym.GymRenderer())
    yield
    if renderer._child:
        renderer._child.kill()


@pytest.mark.parametrize(("background", "line"), [(WHITE, BLACK), (BLACK, RED)])
@pytest.mark.parametrize("offset", [0, 137, 399])
def test_a_line_of_one_pixel_keeps_its_color_and_its_position(background, line, offset):
    frame = np.full((400, 600, 3), background, np.uint8)
    frame[offset] = line
    masks, front, back, colors = downscale_frame(frame, 45, 40)
    assert masks.shape == (15, 45)
    row, is_lower = divmod(offset * 30 // 400, 2)
    assert masks[row].tolist() == [0b1100 if is_lower else 0b0011] * 45
    assert np.count_nonzero(masks) == 45
    assert {colors[index] for index in front[row]} == {line}
    assert {colors[index] for index in back.ravel()} == {background}


@pytest.mark.parametrize(
    ("shape", "size", "expected"),
    [((4, 4), (80, 20), (20, 40)), ((500, 500), (1, 1), (1, 1)), ((1, 900), (30, 9), (1, 30))],
)
def test_a_frame_of_any_size_fits(shape, size, expected):
    assert downscale_frame(np.zeros((*shape, 3), np.uint8), *size).masks.shape == expected


@pytest.mark.parametrize(
    "id", ["MountainCarContinuous-v0", "LunarLanderContinuous-v3", "Pendulum-v1"]
)
def test_a_replay_reaches_the_recorded_states_and_shows_the_motion(id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    view = gym.GymView(get_view(f"gym:{id}").task)
    episode, action = EpisodeRecording(view, 3), view.task.action_space.high.tolist()
    for _ in range(30):
        episode.take_action(action)
    first, last = (
        FrameRequest(view.task, 3, [action] * index, episode.get_frame(index, None).state, (46, 19))
        for index in (0, 30)
    )
    replay = EpisodeReplay(view.task, 3)
    assert (replay.render_image(first).masks != replay.render_image(last).masks).any()
    assert not replay.can_reach(first)


def create_slider_job(fault=""):
    environment = find_environment(f"gym:{__name__}:Slider-v0", {"fault": fault} if fault else None)
    return Job.from_names(environment, "sarsa")


async def test_watch_plays_frames_at_their_own_rate_and_steps_back_silently(capfd):
    async with open_app("episode", run=Trainer(create_slider_job()).get_run()) as user:

        def find_columns():
            return [x for x, character in enumerate(user.lines[10][:47]) if character in "▌▐"]

        assert "playing, 12 a second" in user.text
        await user.press("end")
        await user.wait_until(lambda: find_columns() == [44])  # 190 of 200 pixels, in 46 columns
        await user.press("left left")
        await user.wait_until(lambda: find_columns() == [35])
    assert "renderer output" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("error", "no OpenGL"),
        ("exit", "its process ended"),
        ("none", "render returned the shape ()"),
        ("unseeded", "a seed does not repeat its episode"),
    ],
)
def test_an_environment_that_cannot_render_is_shown_as_text(fault, cause):
    view = gym.GymView(create_slider_job(fault).task)
    frame = EpisodeRecording(view, 0).get_frame(0, None)
    wait_until(lambda: cause in draw_text(view.draw_state, frame, (90, 9)))
    assert "state [0.]" in draw_text(view.draw_state, frame, (90, 9))
