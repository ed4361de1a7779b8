"""Runs an agent in a tiny environment, and records its values around each step."""

import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from engine.arrays import Floats
from policies.course.exercises.trials import Settings, Trial
from policies.user_code.adapter import AgentAdapter
from policies.user_code.global_generators import seed_global_generators

_STEP_LIMITS = (2, 3, 6, 2, 8, 4, 7)  # of successive episodes
_GREEDY_CHECK_COUNTS = {1, 2, 3, 5, 8, 13, 21, 34, 55}  # of terminated episodes


class Step(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool
    next_action: int | None  # None at the end of an episode
    before: Floats  # [state, action], once `action` was selected
    after: Floats  # the same, once the action of the following step was selected
    settings: Settings


@dataclass
class Recording:
    context: str  # names the world and the settings
    steps: list[Step] = field(default_factory=list)
    # A state, its values, and the action that was selected with `greedy=True`.
    greedy_selections: list[tuple[int, Floats, int]] = field(default_factory=list)


def is_close(first: Any, second: Any) -> bool:
    """Return whether `first` and `second` agree within a little more than float32's rounding."""
    is_within = abs(first - second) <= 1e-4 + 1e-5 * abs(second)
    return bool(is_within.all() if isinstance(is_within, np.ndarray) else is_within)


def list_best_actions(values: Iterable[float]) -> list[int]:
    numbers = list(map(float, values))
    highest = max(numbers)
    return [action for action, value in enumerate(numbers) if is_close(value, highest)]


def record_agent(
    agent_class: type, arguments: Mapping[str, object], trial: Trial, context: str
) -> Recording:
    """Call a new `agent_class` as training does, past `trial.step_count` to a termination."""
    world = trial.world
    state_count, action_count = np.shape(world.rewards)
    rng, recording = random.Random(1), Recording(context)
    seed_global_generators(0)
    agent_spaces = spaces.Discrete(state_count), spaces.Discrete(action_count)
    agent = AgentAdapter(agent_class, *agent_spaces, np.random.default_rng(0), arguments)

    def read_table() -> Floats:
        return np.array([agent.get_action_values(state) for state in range(state_count)])

    limits, state = cycle(_STEP_LIMITS), 0
    steps_left, termination_count = next(limits), 0
    action, table = agent.select_action(state, False), read_table()
    while True:
        reward = world.rewards[state][action] + rng.choice(world.noise)
        next_state, terminated = world.next_states[state][action], state == state_count - 1
        steps_left -= 1
        truncated = steps_left == 0 and not terminated
        transition = state, action, reward, next_state, terminated, truncated
        agent.update(*transition)
        termination_count += terminated
        is_last = terminated and len(recording.steps) >= trial.step_count
        if is_last or (terminated and termination_count in _GREEDY_CHECK_COUNTS):
            _record_greedy_selections(agent, state_count, recording)
        if has_ended := terminated or truncated:
            starts = [each for each in range(state_count) if each != state] or [state]
            next_state, steps_left = rng.choice(starts), next(limits)
        # Values are read after the next selection, since SARSA may put its update off until then.
        action, previous_table, table = agent.select_action(next_state, False), table, read_table()
        next_action = None if has_ended else action
        recording.steps.append(
            Step(*transition, next_action, previous_table, table, trial.settings)
        )
        if is_last:
            return recording
        state = next_state


def _record_greedy_selections(agent: AgentAdapter, state_count: int, recording: Recording) -> None:
    with agent.open_copy() as copy:
        for state in [*range(state_count)] * 3:
            action = copy.select_action(state, True)
            recording.greedy_selections.append((state, copy.get_action_values(state), action))
