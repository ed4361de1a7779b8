"""An episode that is recorded as it is stepped, by a policy, an agent or the user."""

from copy import copy

import numpy as np

from engine import InputError
from engine.environments.interfaces import Action, Discrete, MaskedEnvironment
from policies.core.episode_seeds import create_generator
from policies.core.interfaces import Agent, Transition
from policies.core.policy import Policy
from policies.models.recorded_episodes import MAX_STEPS, Recording
from tui.views.text import EpisodeFrame, TextView


class EpisodeRecording:
    """Recordings with equal seeds have equal starts, and equal results for equal actions."""

    def __init__(self, view: TextView, seed: int) -> None:
        self.transitions: list[Transition] = []
        self.seed = seed
        self.source: Recording | None = None  # if it replays that
        self._view, self._environment = view, view.create_environment()
        self._rng = create_generator(seed)
        self._policy_rng = self._rng.spawn(1)[0]
        self._states = [copy(self._environment.reset(self._rng))]
        self._hidden_states = [self._view.get_hidden_state(self._environment)]

    @property
    def is_over(self) -> bool:
        last = self.transitions[-1:]
        max_steps = len(self.source.actions) if self.source else MAX_STEPS
        return len(self.transitions) >= max_steps or any(
            step.terminated or step.truncated for step in last
        )

    @property
    def episode_return(self) -> float:
        return sum(step.reward for step in self.transitions)

    def get_frame(self, index: int, policy: Policy | None) -> EpisodeFrame:
        """Return the moment after `index` steps, to be drawn with the values of `policy`."""
        state, hidden_state = self._states[index], self._hidden_states[index]
        return EpisodeFrame(state, self.transitions[:index], policy, hidden_state, self.seed)

    def take_action(self, action: Action) -> None:
        next_state, reward, *flags = self._environment.step(action, self._rng)
        next_state = copy(next_state)  # an environment may reuse its array
        self.transitions.append(Transition(self._states[-1], action, reward, next_state, *flags))
        self._states.append(next_state)
        self._hidden_states.append(self._view.get_hidden_state(self._environment))

    def follow_policy(
        self, policy: Policy, max_steps: int = MAX_STEPS, *, is_greedy: bool = False
    ) -> None:
        """Take legal actions of `policy` until the episode ends, or for `max_steps`.

        A stochastic policy's actions are sampled, unless `is_greedy`.
        """
        environment, last_index = self._environment, len(self.transitions) + max_steps
        masked = environment if isinstance(environment, MaskedEnvironment) else None
        is_sampled = policy.model.is_stochastic and isinstance(environment.action_space, Discrete)
        while not self.is_over and len(self.transitions) < last_index:
            state, mask = self._states[-1], masked.get_action_mask() if masked else None
            if is_sampled and not is_greedy:
                weights = policy.get_action_probabilities(state).astype(float)
                if mask is not None:  # the floor covers legal actions whose probabilities are all 0
                    weights = np.maximum(weights, 1e-300) * mask
                    weights /= weights.sum()
                self.take_action(int(self._policy_rng.multinomial(1, weights).argmax()))
            else:
                self.take_action(policy.select_task_action(state, mask))

    def follow_recording(self, recording: Recording) -> None:
        """Take the actions of `recording`, whose seed this episode must have."""
        self.source, space = recording, self._environment.action_space
        while not self.is_over:
            action = recording.actions[len(self.transitions)]
            if isinstance(space, Discrete) and action not in range(space.n):
                raise InputError(f"this run's recording holds the unknown action {action}")
            self.take_action(action)

    @property
    def departs_from_source(self) -> bool:
        """Whether the environment has answered the recorded actions otherwise than it once did."""
        expected = self.source.episode_return if self.source else self.episode_return
        return not np.isclose(self.episode_return, expected, 1e-3, 1e-3)

    def follow_agent(self, agent: Agent) -> None:
        """Finish the episode with the actions of `agent`, which learns from each step."""
        while not self.is_over:
            self.take_action(agent.select_action(self._states[-1], self._policy_rng))
            agent.update(self.transitions[-1], self._policy_rng)
