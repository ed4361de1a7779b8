"""The state that every episode player has: its agent, its position in the episode and its speed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from engine.mazes.rollout import Step
from policies.core.interfaces import Transition
from policies.training.pool import JobHandle
from tui.screens.shared.agent_selection import AgentSelection
from tui.state.background_task import TaskOwner
from tui.state.training_manager import TrainingManager
from tui.views.live_episode import MAX_FRAME_RATE

SPEEDS = (1, 2, 4, 6, 8, 12, 20, 30, 50, 100, 200)  # steps per second

AnyStep = TypeVar("AnyStep", Step, Transition)


class Playback(ABC, Generic[AnyStep]):
    """A subclass computes the episode, in the background, and this class moves through it."""

    def __init__(self, training_manager: TrainingManager, owner: TaskOwner) -> None:
        self.agent = AgentSelection(training_manager)
        self.autoplay, self.speed, self.seed = False, 4, 0
        self._requested_index = 0  # one beyond the known steps takes effect when they arrive
        self._owner = owner

    @property
    @abstractmethod
    def steps(self) -> Sequence[AnyStep]:
        """The steps of the episode that are known so far."""

    @property
    @abstractmethod
    def is_ready(self) -> bool:
        """Whether the episode has been computed."""

    @abstractmethod
    def restart_episode(self) -> None:
        """Compute the episode of the selected checkpoint and `seed`, and go to its start."""

    @abstractmethod
    def handle_finished_job(self, handle: JobHandle) -> None:
        """Show the agent whose training job, `handle`, has ended."""

    @property
    def step_index(self) -> int:
        return min(self._requested_index, len(self.steps))

    @property
    def completed_steps(self) -> Sequence[AnyStep]:
        return self.steps[: self.step_index]

    @property
    def is_finished(self) -> bool:
        return self.is_ready and self.step_index == len(self.steps)

    @property
    def is_playing(self) -> bool:
        return self.autoplay and self.is_ready and not self.is_finished

    @property
    def steps_per_frame(self) -> int:
        return math.ceil(self.speed / MAX_FRAME_RATE)

    @property
    def frame_rate(self) -> float | None:
        """The calls of `advance_frame` per second, or None while the episode is not playing."""
        return self.speed / self.steps_per_frame if self.is_playing else None

    def track_job(self, handle: JobHandle) -> bool:
        """Follow `handle` if it trains this agent, and return whether it does."""
        is_own_job = self.agent.handle_job_update(handle)
        if is_own_job and handle.result:
            with self._owner.handle_input_errors():
                self.handle_finished_job(handle)
        return is_own_job

    def seek_step(self, index: int) -> None:
        self._requested_index = max(0, index)

    def shift_step(self, offset: int) -> None:
        self.seek_step(offset + (self.step_index if self.is_ready else self._requested_index))

    def advance_frame(self) -> None:
        self.shift_step(self.steps_per_frame)

    def change_speed(self, offset: int) -> None:
        """Select the next of `SPEEDS` in the direction of `offset`. `speed` need not be one."""
        candidates = (speed for speed in SPEEDS[::offset] if (speed - self.speed) * offset > 0)
        self.speed = next(candidates, self.speed)
