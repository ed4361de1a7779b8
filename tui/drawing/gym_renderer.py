"""Renders the `rgb_array` frames of Gymnasium's environments in a child process.

Frames are slow to render and large to keep, so an episode is recorded without them, and the child
replays it up to the step that is shown. The child's output and crashes cannot reach the app.
"""

import math
import os
from multiprocessing.connection import Connection
from typing import NamedTuple

import numpy as np

from engine.environments.interfaces import Action, Observation
from policies.core.episode_seeds import create_generator
from policies.gym.task import GymTask
from policies.processes.child_process import ChildProcess, ProcessExited
from tui.drawing.downscaling import QuadrantImage, downscale_frame

_TIMEOUT_SECONDS = 30


class FrameRequest(NamedTuple):
    task: GymTask
    seed: int  # of the generator that the episode's `reset` takes
    actions: list[Action]  # from the episode's start, as Python numbers or lists of them
    state: Observation  # where those must lead, also without numpy's types
    size: tuple[int, int]  # the most columns and rows


class RenderError(Exception):
    """An environment cannot be rendered."""


class GymRenderer:
    """The app's side, which never waits. Requests made while the child is busy are dropped."""

    def __init__(self) -> None:
        self._child: ChildProcess | None = None
        self._pending: FrameRequest | None = None
        self._answered: FrameRequest | None = None
        self._reply: QuadrantImage | str = ""  # to `_answered`: its image, or why there is none

    def poll_image(self, request: FrameRequest) -> tuple[QuadrantImage | None, bool]:
        """Return the newest image of the task of `request`, and whether it answers `request`.

        Call this again until it does. Raise `RenderError` if the task cannot be rendered.
        """
        if self._child and self._pending:
            for reply in self._child.receive_messages():
                self._reply = "its process ended" if isinstance(reply, ProcessExited) else reply
                self._answered, self._pending = self._pending, None
                self._child.interrupt_after(math.inf)
        image = self._reply if self._answered and self._answered.task == request.task else None
        if isinstance(image, str):
            raise RenderError(image)
        if request != self._answered and not self._pending:
            if not (self._child and self._child.is_alive):
                self._child = ChildProcess(_serve_requests)
            self._child.send(request)
            self._child.interrupt_after(_TIMEOUT_SECONDS)
            self._pending = request
        return image, request == self._answered


class EpisodeReplay:
    """An environment that follows the actions of a recorded episode."""

    def __init__(self, task: GymTask, seed: int) -> None:
        self._task, self._seed = task, seed
        self._environment = task.create_rendering_environment("rgb_array")
        self._rng = create_generator(seed)
        self._state = self._environment.reset(self._rng)
        self._actions: list[Action] = []

    def can_reach(self, request: FrameRequest) -> bool:
        """Return whether the step of `request` is this episode's present step or a later one."""
        is_same_start = (request.task, request.seed) == (self._task, self._seed)
        return is_same_start and request.actions[: len(self._actions)] == self._actions

    def render_image(self, request: FrameRequest) -> QuadrantImage:
        for action in request.actions[len(self._actions) :]:
            self._state = self._environment.step(action, self._rng)[0]
        self._actions = request.actions
        if not np.allclose(self._state, request.state, atol=1e-3):
            raise RenderError("a seed does not repeat its episode")
        frame = np.asarray(self._environment.env.render())
        if frame.ndim != 3 or frame.shape[2] < 3 or not frame.size:
            raise RenderError(f"render returned the shape {frame.shape}, not (height, width, 3)")
        return downscale_frame(frame[..., :3].astype(np.uint8, copy=False), *request.size)


def _serve_requests(connection: Connection) -> None:
    # pygame must not connect to a desktop or a sound card, and nothing may print over the app.
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    replay = None
    while request := connection.recv():
        reply: QuadrantImage | str
        try:
            if not (replay and replay.can_reach(request)):
                replay = EpisodeReplay(request.task, request.seed)
            reply = replay.render_image(request)
        except Exception as error:  # the environment's code may raise anything
            replay, reply = None, str(error) or type(error).__name__
        connection.send(reply)
