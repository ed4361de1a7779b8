"""The model that Dyna learns from experience, and the settings that its variants share."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats, Ints
from engine.compilable import compilable
from engine.environments.interfaces import Discrete, Task
from engine.sampling import sample_index
from engine.settings import define_setting
from policies.components.td_trace import add_value_step, trace_target
from policies.core.interfaces import Transition, Update
from policies.core.update_trace import UpdateTrace


def define_planning_steps(default: int) -> Any:
    help = "Simulated transitions to learn from after each real one."
    return define_setting(default, help, 0, 1000, symbol="n", primary=True)


class LearnedModel(NamedTuple):
    """Model(S, A): the latest result of each action. It assumes a deterministic environment.

    An action that was never taken is modeled as staying in its state with reward 0.
    """

    rewards: Floats  # [state, action]
    next_states: Ints  # [state, action]
    terminated: Bools  # [state, action]
    visited_states: Ints  # the first `visited_count[0]` are valid
    visited_count: Ints  # one element
    taken_actions: Ints  # [state, index]; the first `taken_counts[state]` are valid
    taken_counts: Ints  # [state]

    @classmethod
    def create(cls, task: Task) -> Self:
        space = task.observation_space
        assert isinstance(space, Discrete)
        shape = space.n, task.action_count
        return cls(
            rewards=np.zeros(shape),
            next_states=np.arange(space.n, dtype=np.int64).repeat(shape[1]).reshape(shape),
            terminated=np.zeros(shape, bool),
            visited_states=np.zeros(space.n, np.int64),
            visited_count=np.zeros(1, np.int64),
            taken_actions=np.zeros(shape, np.int64),
            taken_counts=np.zeros(space.n, np.int64),
        )

    def record_transition(self, transition: Transition) -> None:
        state, action, reward, next_state, terminated, _ = transition
        self.rewards[state, action] = reward
        self.next_states[state, action] = next_state
        self.terminated[state, action] = terminated
        count = self.taken_counts[state]
        if count == 0:
            self.visited_states[self.visited_count[0]] = state
            self.visited_count[0] += 1
        if action not in self.taken_actions[state, :count]:
            self.taken_actions[state, count] = action
            self.taken_counts[state] += 1

    def sample_visited_state(self, rng: Generator) -> int:
        return int(self.visited_states[sample_index(self.visited_count[0], rng)])

    def sample_taken_action(self, state: int, rng: Generator) -> int:
        return int(self.taken_actions[state, sample_index(self.taken_counts[state], rng)])

    def predict_step(self, state: int, action: int) -> tuple[float, int, bool]:
        """Return the reward, the next state and `terminated`."""
        index = state, action
        return float(self.rewards[index]), int(self.next_states[index]), self.terminated[index]


@compilable
def add_planning_updates(update: Update, count: int) -> Update:
    """Return `update` with `count` added to `update_count`. Compiled code has no `_replace`."""
    state, action, reward, next_value, target, error, update_count = update
    return Update(state, action, reward, next_value, target, error, update_count + count)


def trace_direct_update(update: Update, step_size: float, discount: float) -> UpdateTrace:
    """Explain Dyna's real `update`. Planning may have changed Q again, so it is not read."""
    new_value = update.target - update.error + step_size * update.error
    trace = trace_target(update, discount, "max Q(S', ·)")
    trace = add_value_step(trace, update, step_size, new_value)
    count = update.update_count - 1
    note = f"The real step. Planning steps from the learned model followed: {count:,}."
    return replace(trace, note=note if count else "")
