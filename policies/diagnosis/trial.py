"""Trains a new instance of a user's agent on one probe, until it passes or its budget ends."""

from collections.abc import Iterator, Mapping
from time import process_time
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from engine.arrays import Floats
from policies.core.specs import AgentSource
from policies.diagnosis.probes import STATE_COUNT, Probe
from policies.user_code.adapter import AgentAdapter
from policies.user_code.global_generators import seed_global_generators

MAX_STEPS = 60_000
_MIN_STEPS = 300
_STABILITY_RATIO = 1.6  # a pass must last from some step until this many times that step


class Subject(NamedTuple):
    """A user's agent, and the form of the probes that it can take."""

    source: AgentSource
    has_vectors: bool = True  # whether a state is a one-hot vector, or else an integer
    trial_count: int = 1  # in an episode; returns that are standardized by episode need several


class Trial:
    def __init__(
        self, subject: Subject, probe: Probe, settings: Mapping[str, object], seed: int
    ) -> None:
        self.probe, self._subject, self.step_count = probe, subject, 0
        self._rng = np.random.default_rng(seed)
        self.action_counts = np.zeros((STATE_COUNT, 2), int)
        space: Any = (
            spaces.Box(0, 1, (STATE_COUNT,))
            if subject.has_vectors
            else spaces.Discrete(STATE_COUNT)
        )
        agent_class = subject.source.load_class()
        seed_global_generators(seed)
        self.agent = AgentAdapter(
            agent_class, space, spaces.Discrete(2), self._rng.spawn(1)[0], settings
        )
        self._steps = self._iterate_steps()

    def _get_observation(self, state: int) -> Any:
        return np.eye(STATE_COUNT, dtype=np.float32)[state] if self._subject.has_vectors else state

    def _iterate_steps(self) -> Iterator[None]:
        outcomes, states, ended_count = self.probe.outcomes, list(self.probe.outcomes), 0
        state = states[0]
        while True:
            action = self.agent.select_action(observation := self._get_observation(state), False)
            reward, next_state, ending = outcomes[state][action]
            self.action_counts[state, action] += 1
            state = states[self._rng.integers(len(states))] if ending else next_state
            ended_count += bool(ending)
            if ending and ended_count % self._subject.trial_count:
                next_state, ending = state, ""
            flags = ending == "terminated", ending == "truncated"
            self.agent.update(
                observation, action, float(reward), self._get_observation(next_state), *flags
            )
            self.step_count += 1
            yield

    def take_steps(self, count: int) -> None:
        for _ in range(count):
            next(self._steps)

    def train_until_passed(self, seconds: float) -> bool:
        """Return whether the greedy actions become right and stay so, within `seconds` of CPU."""
        deadline, right_since = process_time() + seconds, MAX_STEPS
        while process_time() < deadline and self.step_count < MAX_STEPS:
            self.take_steps(min(max(20, self.step_count // 20), 200))
            if self.count_errors(self.probe.values) or self.count_errors(self.probe.control_values):
                right_since = MAX_STEPS
            else:
                right_since = min(right_since, self.step_count)
            if self.step_count >= max(_MIN_STEPS, _STABILITY_RATIO * right_since):
                return True
        return right_since < 0.9 * self.step_count

    def count_errors(self, values: Mapping[int, tuple[float, float]]) -> int:
        """Return in how many of the states of `values` the greedy action is not the best."""
        return sum(
            self.get_greedy_action(state) != np.argmax(each) for state, each in values.items()
        )

    def get_greedy_action(self, state: int) -> int:
        """Return the commonest of three answers, since a policy may sample even when greedy."""
        return (
            sum(self.agent.select_action(self._get_observation(state), True) for _ in range(3)) // 2
        )

    def get_values(self, state: int) -> Floats | None:
        """Return the agent's action values, unless it has none or they are probabilities."""
        if not self.agent.has_values:
            return None
        values, unvisited = (
            self.agent.get_action_values(self._get_observation(each))
            for each in (state, STATE_COUNT - 1)
        )
        return None if np.allclose([values.sum(), unvisited.sum()], 1) else values
