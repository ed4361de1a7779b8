"""Why a run has not learned, as far as its own data shows. A healthy run gets no hint."""

import math
from typing import NamedTuple, cast

import numpy as np

from engine.environments.interfaces import Discrete, Observations, Task
from engine.environments.maze import MazeTask
from engine.environments.tabular import get_start_distribution
from engine.environments.tabular_task import TabularTask
from engine.mazes.cells import Cell
from engine.solvers.value_iteration import compute_optimal_return
from policies.core.policy import Policy
from policies.mazes.policy import MazePolicy
from policies.runs.run import Run, StopReason
from policies.training.trainer import Trainer

HEALTHY_SCORE = 0.8
MIN_EPISODES = 20
_LOW_EPSILON = 0.05
_EARLY_FRACTION = 0.05  # of a run's episodes
_STATE_SAMPLE_COUNT = 500


class _Evidence(NamedTuple):
    run: Run
    task: Task
    policy: Policy | None  # None if nothing can stand for a user's agent
    provides: tuple[str, ...] = ()  # the capabilities of its environment


def find_hints(trainer: Trainer, run: Run) -> list[str]:
    """Return a sentence or two for each symptom of `run`, with which `trainer` has ended."""
    info, recipe, task = run.info, trainer.job.recipe, trainer.task
    learns_actions = recipe.counts_steps and "prediction" not in recipe.algorithm.requires
    if (
        not (isinstance(task, Task) and learns_actions)
        or {"bandit", "aliased"}.intersection(recipe.environment.provides)
        or (info.score or 0) >= HEALTHY_SCORE
        or info.episodes < MIN_EPISODES
        or info.changes  # the curve then shows the user's edits
        or info.stop_reason == StopReason.STOPPED
    ):
        return []
    policy = run.policy if info.has_policy else trainer.create_preview()
    evidence = _Evidence(
        run, task, policy if isinstance(policy, Policy) else None, recipe.environment.provides
    )
    hints = [_check_rewards(evidence), _check_values(evidence), _check_collapse(evidence)]
    # Without a score or another symptom, the policy may well be the best one.
    if info.score is not None or any(hints):
        hints.append(_check_exploration(evidence))
        hints.append("" if hints[0] else _check_actions(evidence))
    return [hint for hint in hints if hint]


def find_curve_hints(run: Run) -> list[str]:
    """Return the hints that the training returns of `run` give without any policy."""
    if run.info.episodes < MIN_EPISODES:
        return []
    evidence = _Evidence(run, cast(Task, run.info.create_task()), None)
    return [hint for hint in (_check_rewards(evidence), _check_returns(evidence)) if hint]


def _check_returns(evidence: _Evidence) -> str:
    """Look for a collapse in the training returns, by tenths of the run's steps."""
    metrics, threshold = evidence.run.metrics, evidence.task.solved_return
    tenths = np.ceil(10 * metrics["steps"] / metrics["steps"][-1])
    means = [float(metrics["episode_return"][tenths == each].mean()) for each in np.unique(tenths)]
    if threshold is None or threshold <= means[0]:
        return ""
    peak, last = ((each - means[0]) / (threshold - means[0]) for each in (max(means), means[-1]))
    if peak < HEALTHY_SCORE or last > peak / 2:
        return ""
    return (
        f"The policy collapsed after it had learned: its return reached {max(means):.4g}, and ends "
        f"at {means[-1]:.4g}. Lower the learning rate, or let it fall."
    )


def _check_rewards(evidence: _Evidence) -> str:
    metrics, info = evidence.run.metrics, evidence.run.info
    returns = metrics["episode_return"][np.isfinite(metrics["episode_return"])]
    if not len(returns) or np.ptp(returns):
        return ""
    advice = "Explore more or for longer, or reward the steps that lead to the goal."
    if returns[0] == 0:
        return f"No reward was ever seen in {info.episodes:,} episodes. {advice}"
    if metrics["timeouts_or_draws"][-1] == metrics["episodes"][-1] and returns[0] < 0:
        return (
            f"No goal was ever reached: all {info.episodes:,} episodes ran out of steps, with a "
            f"return of {returns[0]:g}. {advice}"
        )
    return ""


def _check_exploration(evidence: _Evidence) -> str:
    epsilons, episodes = (evidence.run.metrics[name] for name in ("epsilon", "episodes"))
    is_low = epsilons <= _LOW_EPSILON
    if not (epsilons[0] >= 4 * _LOW_EPSILON and is_low[-1]):
        return ""
    if (episode := episodes[is_low.argmax()]) > _EARLY_FRACTION * episodes[-1]:
        return ""
    return (
        f"Exploration ended early: epsilon fell from {epsilons[0]:.2g} to {_LOW_EPSILON} or less "
        f"by episode {episode:,.0f} of {episodes[-1]:,.0f}. Is a decay that is meant for each "
        "episode applied at each step?"
    )


def _check_actions(evidence: _Evidence) -> str:
    _, task, policy, _ = evidence
    space, actions = task.observation_space, task.action_space
    if not (policy and isinstance(actions, Discrete) and actions.n > 1):
        return ""
    if isinstance(space, Discrete) and space.n <= _STATE_SAMPLE_COUNT:
        states: Observations = np.arange(space.n)
    else:
        states = space.sample_batch(_STATE_SAMPLE_COUNT, np.random.default_rng(0))
    if isinstance(policy, MazePolicy) and isinstance(task, MazeTask):  # whose states are no cells
        preferences = policy.compute_set_preferences(task.maze_set)
        chosen = set(preferences[task.maze_set.cell_at == Cell.FLOOR].argmax(axis=1).tolist())
    else:
        chosen = {policy.select_task_action(state) for state in states}
    if len(chosen) > 1 or len(states) == 1:
        return ""
    return (
        f"One action is always taken: the greedy policy selects {task.action_names[chosen.pop()]} "
        "wherever it is. Check that updates change the values, and that these depend on the "
        "observation."
    )


def _check_values(evidence: _Evidence) -> str:
    run, task, policy, provides = evidence
    has_values = policy and policy.model.has_values and not policy.model.is_stochastic
    if not (policy and has_values and "model" in provides and "maze" not in provides):
        return ""
    model = cast(TabularTask, task).model
    starts = model.start_states
    value = float(
        get_start_distribution(model)[starts]
        @ [policy.get_action_values(state).max() for state in starts.tolist()]
    )
    initial = run.history[0].policy.get_action_values(int(starts[0])).max()
    # No return exceeds the best total of the positive rewards alone, whatever the discount.
    gains = model._replace(rewards=model.rewards.clip(min=0))
    is_available = np.ones(model.rewards.shape[:2], bool)
    bound = compute_optimal_return(gains, 10 * task.max_steps, is_available)
    if (discount := float(run.info.settings.get("discount") or 1)) < 1:
        bound = min(bound, float(gains.rewards.max()) / (1 - discount))
    # An optimistic initial value is no fault, and a network's estimate is never exact.
    if not value > 1.5 * max(bound, initial) + 0.5 * np.abs(model.rewards).max():
        return ""
    return (
        f"Values exceed any possible return: it values the start at {value:.3g}, and no return is "
        f"above {bound:.3g}. Check that a target does not bootstrap past termination, and that the "
        "step size is at most 1."
    )


def _check_collapse(evidence: _Evidence) -> str:
    history = [checkpoint.info for checkpoint in evidence.run.history]
    scores = [-math.inf if each.score is None else each.score for each in history]
    # One good evaluation can be luck, so the lesser of two in a row counts.
    peaks = list(map(min, scores, scores[1:]))
    if not peaks or max(peaks) < HEALTHY_SCORE or scores[-1] > max(peaks) / 2:
        return ""
    best = history[peaks.index(max(peaks))]
    return (
        f"The policy collapsed after it had learned: its score was {best.score:.0%} at episode "
        f"{best.episodes:,}, and ends at {scores[-1]:.0%}. Lower the learning rate, or let it fall."
    )
