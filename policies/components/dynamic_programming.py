"""The base of the dynamic programming methods: sweeps of expected updates through a known model.

A step backs up one state, and a sweep of all states counts as one episode. Every backup reads the
values of the previous sweep (the two-array form, as in the book's Figure 4.1), so values spread by
one transition a sweep, whatever the order of the states.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from engine import InputError
from engine.arrays import Floats, Ints
from engine.environments.reachability import (
    find_costless_loop_states,
    find_reachable_states,
    find_terminating_states,
)
from engine.environments.tabular import compute_expected_rewards, find_nonterminal_states
from engine.environments.tabular_task import get_available_actions, get_fixed_policy
from engine.settings import define_setting
from policies.components.hyperparameters import define_discount
from policies.core.interfaces import Progress, RunConfig, define_episodes
from policies.core.model import Parameters, Weights
from policies.core.update_trace import Equation, StepScene, TracedStep, UpdateTrace
from policies.models.q_table import PlannedTable

SWEEPS_PER_CALL = 50
BRANCHES_PER_CALL = 200_000


@dataclass(frozen=True, kw_only=True)
class SweepConfig(RunConfig):
    episodes: int = define_episodes(200_000, "The most sweeps. It ends sooner if it converges.")
    discount: float = define_discount()
    threshold: float = define_setting(
        1e-6, "Converged when no value changes by this much in a sweep.", 1e-12, 100.0, symbol="θ"
    )


class SweepLearner:
    """A planner. A subclass implements `back_up_states`, and may extend `finish_sweep`."""

    optimizes = True  # whether it seeks the best policy, rather than the values of a fixed one

    def __init__(self, config: Any, task: Any, weights: Weights | None) -> None:
        self.config = config
        self.hyperparameters: dict[str, float] = {}
        self.values: Floats = np.zeros(task.observation_space.n)  # after the previous sweep
        self._new_values = np.array(weights["v"] if weights else self.values, float)
        self._position = 0  # the index in `_states` of the next backup
        self.replace_task(task)
        if weights:
            self.policy = np.array(weights["policy"], float)

    @classmethod
    def create(cls, config: Any, task: Any, rng: Generator, weights: Weights | None) -> Self:
        return cls(config, task, weights)

    def back_up_states(self, states: Ints) -> Floats:
        """Return the new value of each of `states`."""
        raise NotImplementedError

    def finish_sweep(self, max_change: float) -> bool:
        """Return whether the run has converged, given the sweep's `max_change` of any value."""
        return bool(max_change < self.config.threshold)

    def compute_action_values(self, states: Ints | slice = slice(None)) -> Floats:
        """Return Σ p(s', r | s, a) [r + γ V(s')] for each of `states` and each action."""
        next_values = self._compute_next_values(states, self.values)
        values: Floats = self._rewards[states] + self.config.discount * next_values
        return values

    def mask_unavailable(self, action_values: Floats, states: Ints | slice = slice(None)) -> Floats:
        """Return `action_values` with -∞ for the actions that `states` do not offer."""
        return np.where(self._is_available[states], action_values, -np.inf)

    def _compute_next_values(self, states: Ints | slice, values: Floats) -> Floats:
        next_values = values.take(self._task.model.next_states[states])
        return np.einsum("sab,sab->sa", self._weights[states], next_values)  # type: ignore[no-any-return]

    def advance(self, step_count: int, episode_count: int) -> Progress:
        progress = Progress()
        while progress.step_count < step_count and progress.sweep_count < episode_count:
            states = self._states[self._position :][: step_count - progress.step_count]
            self._new_values[states] = self.back_up_states(states)
            changes = self._new_values[states] - self.values[states]
            progress.step_count += len(states)
            progress.squared_error += float(changes @ changes)
            self._position += len(states)
            if self._position == len(self._states):
                max_change = np.abs(self._new_values - self.values).max()
                self.values, self._position = self._new_values.copy(), 0
                progress.sweep_count += 1
                if self.finish_sweep(max_change):
                    progress.converged = True
                    break
        progress.update_count = progress.error_count = progress.step_count
        return progress

    def advance_with_trace(self) -> Progress:
        task, states = self._task, self._states[self._position :][:1]
        state = int(states[0])
        action_values = self.compute_action_values(states)[0]
        next_values = self._compute_next_values(states, self.values)[0]
        terms = {"γ": self.config.discount, "V(S)": self.values[state]}
        equations, names = [], []
        for action in np.flatnonzero(self._is_available[state]):
            names.append(name := task.action_names[action])
            reward, next_value, result = f"R({name})", f"V(after {name})", f"Q(S, {name})"
            terms[reward], terms[next_value] = self._rewards[state, action], next_values[action]
            terms[result], terms[f"π({name})"] = action_values[action], self.policy[state, action]
            equations.append(Equation(result, f"{{{reward}}} + {{γ}} × {{{next_value}}}"))
        equations.append(Equation("new V(S)", self.format_backup(names)))
        equations.append(Equation("change", "{new V(S)} − {V(S)}"))

        progress = self.advance(1, 1)
        terms["new V(S)"] = self._new_values[state]
        terms["change"] = terms["new V(S)"] - terms["V(S)"]
        is_random = task.model.probabilities[state].max(axis=1).min() < 1
        best = int(action_values[: len(names)].argmax())
        progress.trace = UpdateTrace(
            {name: float(value) for name, value in terms.items()},
            tuple(equations),
            "R and V(after) are means over each action's outcomes." if is_random else "",
            TracedStep(task.format_observation(state), names[best], None, None),
            StepScene(task.get_scene(state), best, None),
        )
        return progress

    def format_backup(self, action_names: list[str]) -> str:
        """Return the formula of `back_up_states` over `action_names`: here, the policy's mean."""
        return " + ".join(f"{{π({name})}} × {{Q(S, {name})}}" for name in action_names)

    def replace_task(self, task: Any) -> Progress:
        """Start a new sweep in the model of `task`, from the present values."""
        self._states = self._select_states(task)
        self._task, self._position = task, 0
        self._is_available, self.policy = get_available_actions(task), get_fixed_policy(task).copy()
        self._rewards = compute_expected_rewards(task.model)
        self._weights = task.model.probabilities * ~task.model.terminated
        self.values = np.zeros(len(self.values))
        self.values[self._states] = self._new_values[self._states]
        self._new_values = self.values.copy()
        self.steps_per_call = min(
            SWEEPS_PER_CALL * len(self._states), 1 + BRANCHES_PER_CALL // self._weights[0].size
        )
        return Progress()

    def _select_states(self, task: Any) -> Ints:
        """Return the states of `task` to sweep, or raise `InputError` if a value is undefined."""
        states = find_nonterminal_states(task.model)
        if self.config.discount < 1:
            return states
        is_taken = get_available_actions(task) if self.optimizes else get_fixed_policy(task) > 0
        can_terminate = find_terminating_states(task.model, is_taken)
        problems = {"an episode can never terminate": ~can_terminate}
        if self.optimizes:  # a greedy policy could then loop, although its values are optimal
            loops = find_costless_loop_states(task.model, is_taken)
            problems["a policy can go on for ever at no cost"] = loops
        is_reachable = find_reachable_states(task.model)
        for problem, has_problem in problems.items():
            for state in np.flatnonzero(has_problem & is_reachable):
                raise InputError(
                    f"discount must be below 1, since {problem} "
                    f"from the state {task.format_observation(state)}"
                )
        return states[can_terminate[states]]

    def set_hyperparameter(self, name: str, value: float) -> None:
        raise InputError(f"{name} cannot change during a run")

    def get_parameters(self) -> Parameters:
        next_values = self._compute_next_values(slice(None), self._new_values)
        q = self._rewards + self.config.discount * next_values
        weights = {"q": q, "v": self._new_values.copy(), "policy": self.get_policy(q)}
        return Parameters(PlannedTable.from_task(self._task), weights)

    def get_policy(self, action_values: Floats) -> Floats:
        """Return the action probabilities of the policy that `action_values` belong to."""
        return self.policy.copy()
