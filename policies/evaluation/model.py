"""Exact evaluation in a task's model, within its step limit."""

from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats
from engine.environments.reachability import find_reachable_states
from engine.environments.tabular import compute_expected_rewards
from engine.environments.tabular_task import (
    ModelTask,
    create_random_policy,
    get_available_actions,
    get_fixed_policy,
)
from engine.solvers.markov_chain import MAX_DENSE_STATES
from engine.solvers.value_iteration import (
    compute_optimal_return,
    compute_optimal_steps,
    compute_stalling_return,
    compute_state_values,
    compute_visit_counts,
)
from policies.core.policy import Policy
from policies.evaluation.score import ScoreScale
from policies.models.q_table import QTable
from policies.models.state_values import StateValues

_STEP_TOLERANCE = 1e-5  # above the rounding of a mean length


class ModelEvaluator:
    """Evaluates a policy exactly on the task's model.

    Only an optimal policy scores 1. Where steps are free and moves are certain, the return
    cannot tell a detour from a shortest route, so the score is also scaled by their lengths."""

    def __init__(self, task: ModelTask) -> None:
        self._task = task
        self._is_available = get_available_actions(task)
        self._rewards = compute_expected_rewards(task.model)
        # [state, action] -> the probability that the episode terminates
        self._termination = (task.model.probabilities * task.model.terminated).sum(axis=2)
        self._exact_values: dict[float, Floats] = {}  # of the fixed policy, by discount
        self.episode_interval = _estimate_episode_interval(task)

    def evaluate_policy(self, policy: Policy) -> dict[str, float]:
        if isinstance(policy.model, StateValues):
            return self._evaluate_prediction(policy.weights["v"], policy.model.discount)
        return self.compute_metrics(self.count_visits(self.tabulate_policy(policy)))

    def _evaluate_prediction(self, values: Floats, discount: float) -> dict[str, float]:
        """Return the metrics of a prediction run, which has no score: its policy is fixed."""
        if discount not in self._exact_values:
            model, policy = self._task.model, get_fixed_policy(self._task)
            self._exact_values[discount] = compute_state_values(model, policy, discount)
        errors = (values - self._exact_values[discount])[self._is_reachable]
        return self._fixed_policy_metrics | {"rms_error": float(np.sqrt(np.mean(errors**2)))}

    @cached_property
    def _is_reachable(self) -> Bools:
        """A mask of the states that episodes can reach, whose values alone can be learned."""
        return find_reachable_states(self._task.model)

    @cached_property
    def _fixed_policy_metrics(self) -> dict[str, float]:
        metrics = self.compute_metrics(self.count_visits(get_fixed_policy(self._task)))
        return {name: metrics[name] for name in ("mean_return", "mean_steps")}

    def tabulate_policy(self, policy: Policy) -> Floats:
        """Return the probability that `policy` takes each action, indexed [state, action]."""
        table = np.zeros(self._is_available.shape)
        if isinstance(policy.model, QTable):
            actions = np.where(self._is_available, policy.weights["q"], -np.inf).argmax(axis=1)
            table[np.arange(len(table)), actions] = 1
            return table
        for state, row in enumerate(table):
            probabilities = policy.model.compute_action_probabilities(policy.weights, state)
            row[: len(probabilities)] = probabilities
        return table

    def count_visits(self, probabilities: Floats) -> Floats:
        """Return the expected visits to each [state, action] in an episode of `probabilities`."""
        return compute_visit_counts(self._task.model, probabilities, self._task.max_steps)

    def compute_metrics(self, visit_counts: Floats) -> dict[str, float]:
        mean_return, scale = float((visit_counts * self._rewards).sum()), self.scale
        metrics = {
            "mean_return": scale.best_return if scale.is_best(mean_return) else mean_return,
            "mean_steps": float(visit_counts.sum()),
            "optimal_return": scale.best_return,
        }
        if self._is_available.shape[1] == 1:  # with one action there is nothing to score
            return metrics
        metrics["score"] = scale.compute_score(mean_return)
        if scale.is_best(scale.stalling_return):  # the aim is not to finish
            return metrics
        termination_rate = round(float((visit_counts * self._termination).sum()), 9)
        metrics["truncation_rate"] = 1 - termination_rate
        if self._optimal_steps is not None:
            metrics["optimal_steps"] = self._optimal_steps
            stalled_steps = (1 - termination_rate) * self._task.max_steps
            route_steps, shortest = metrics["mean_steps"] - stalled_steps, self._optimal_steps
            if route_steps > shortest * termination_rate + _STEP_TOLERANCE:
                metrics["score"] *= shortest * termination_rate / route_steps
        return metrics

    @cached_property
    def scale(self) -> ScoreScale:
        task = self._task
        return ScoreScale(
            self._compute_optimal_return(),
            self._compute_return(create_random_policy(task)),
            compute_stalling_return(task.model, task.max_steps, self._is_available),
        )

    def _compute_optimal_return(self) -> float:
        return compute_optimal_return(self._task.model, self._task.max_steps, self._is_available)

    def _compute_return(self, probabilities: Floats) -> float:
        return float((self.count_visits(probabilities) * self._rewards).sum())

    @cached_property
    def _optimal_steps(self) -> float | None:
        """The optimal episode length, or None unless steps are free and moves deterministic."""
        model = self._task.model
        if self.scale.stalling_return != 0 or not np.isin(model.probabilities, (0, 1)).all():
            return None
        return round(compute_optimal_steps(model, self._task.max_steps, self._is_available), 6)


def _estimate_episode_interval(task: ModelTask) -> int:
    """About one episode for each 0.3 ms that an evaluation can take."""
    state_count, _, branch_count = map(int, task.model.next_states.shape)
    if branch_count == 1 or state_count <= MAX_DENSE_STATES:
        return 1 + state_count // 1000
    return 1 + task.max_steps * (1000 + min(state_count * branch_count, 5000)) // 100_000
