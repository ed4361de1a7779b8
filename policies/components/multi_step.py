"""Transitions that span several steps, for n-step targets from a replay buffer."""

from collections import deque

import numpy as np

from engine.arrays import Bools
from policies.components.episode_tracker import VectorStep
from policies.components.replay_buffer import Batch


class MultiStepWindow:
    """The latest `length` steps of parallel episodes."""

    def __init__(self, length: int, discount: float) -> None:
        self._steps: deque[VectorStep] = deque(maxlen=length)
        self._explored: deque[Bools] = deque(maxlen=length)
        self._discount = discount

    def clear(self) -> None:
        self._steps.clear()
        self._explored.clear()

    def add_step(self, step: VectorStep, explored: Bools) -> Batch:
        """Append `step`, and return the transitions from the window's first states to its last.

        A reward is the discounted sum over the window, or up to a termination. There is no
        transition while the window fills, or where a truncation cuts it short, so that one power
        of the discount serves all.
        """
        steps = self._steps
        steps.append(step)
        self._explored.append(explored)
        first = steps[0]
        rewards, terminated = np.zeros(len(explored)), np.zeros_like(explored)
        is_running = first.is_transition & (len(steps) == steps.maxlen)
        for delay, each in enumerate(steps):
            rewards += is_running * self._discount**delay * each.rewards
            terminated |= is_running & each.terminated
            if each is not step:
                is_running = is_running & ~each.ended
        columns = first.states, first.actions, rewards, step.next_states, terminated
        return Batch(*columns, self._explored[0]).select_rows(is_running | terminated)
