"""An episode that is recorded as it is stepped, by a policy, an agent or the user."""

from copy import copy

import numpy as np

from engine.environments.interfaces import Action, Discrete, MaskedEnvironment
from policies.core.interfaces import Agent, Transition
from policies.core.policy import Policy
from tui.views.text import EpisodeFrame, TextView

_MAX_STEPS = 1000  # a greedy policy can loop for ever in an environment that has no step limit


class EpisodeRecording:
    """Recordings with equal seeds have equal starts, and equal results for equal actions."""

    def __init__(self, view: TextView, seed: int) -> None:
        self.transitions: list[Transition] = []
        self.seed = seed
        self._view, self._environment = view, view.create_environment()
        self._rng = np.random.default_rng(seed)
        self._policy_rng = self._rng.spawn(1)[0]
        self._states = [copy(self._environment.reset(self._rng))]
        self._hidden_states = [self._view.get_hidden_state(self._environment)]

    @property
    def is_over(self) -> bool:
        last = self.transitions[-1:]
        return len(self.transitions) >= _MAX_STEPS or any(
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
        self, policy: Policy, max_steps: int = _MAX_STEPS, *, is_greedy: bool = False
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

    def follow_agent(self, agent: Agent) -> None:
        """Finish the episode with the actions of `agent`, which learns from each step."""
        while not self.is_over:
            self.take_action(agent.select_action(self._states[-1], self._policy_rng))
            agent.update(self.transitions[-1], self._policy_rng)
