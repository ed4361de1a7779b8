"""Exact evaluation of a maze policy under any rules, by its expected return."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Discrete
from engine.environments.maze import MazeTask
from engine.environments.tabular import TabularModel
from engine.mazes.cells import ACTIONS, Cell, Outcome
from engine.mazes.dynamics import create_maze_model
from engine.mazes.maze_set import MazeSet
from policies.evaluation.model import ModelEvaluator
from policies.mazes.policy import MazePolicy


class _MazeSetModel(NamedTuple):
    """The `ModelTask` of one `MazeSet`, for `ModelEvaluator`."""

    model: TabularModel
    max_steps: int
    observation_space: Discrete
    action_space: Discrete = Discrete(len(ACTIONS))


class _MazeSetEvaluator(ModelEvaluator):
    def __init__(self, maze_set: MazeSet, task: MazeTask) -> None:
        model = create_maze_model(maze_set, task.rules, task.board.player)
        space = Discrete(len(maze_set.cell_at))
        super().__init__(_MazeSetModel(model, task.get_step_limit(maze_set.size), space))
        self._maze_set = maze_set
        entered = maze_set.cell_at[model.next_states]
        # [state, action] -> the probability of ending there; a pit that returns is never entered.
        self._goal, self._pit = (
            (model.probabilities * (entered == cell)).sum(axis=2) for cell in (Cell.GOAL, Cell.PIT)
        )

    def measure_policy(self, policy: MazePolicy) -> dict[str, float]:
        actions = policy.compute_set_preferences(self._maze_set).argmax(axis=1)
        visits: Floats = self.count_visits(np.eye(len(ACTIONS))[actions])
        return self.compute_metrics(visits) | {
            "goal_rate": min(1.0, float((visits * self._goal).sum())),
            "pit_rate": min(1.0, float((visits * self._pit).sum())),
        }


class MazeRulesEvaluator:
    """The score is that of `ModelEvaluator`, averaged over the boards of each size."""

    def __init__(self, maze_sets: Iterable[MazeSet], task: MazeTask) -> None:
        self._board_counts = {_MazeSetEvaluator(each, task): len(each.starts) for each in maze_sets}
        self.boards = sum(self._board_counts.values())
        self.episode_interval = max(each.episode_interval for each in self._board_counts)

    def evaluate_policy(self, policy: MazePolicy) -> dict[str, float]:
        metrics = self._average_metrics(policy)
        del metrics["pit_rate"]
        metrics.pop("truncation_rate", None)  # `goal_rate` says more
        return metrics

    def count_outcomes(self, policy: MazePolicy) -> dict[Outcome, float]:
        """Return the expected number of boards on which `policy` ends with each outcome."""
        metrics = self._average_metrics(policy)
        goal, pit = metrics["goal_rate"], metrics["pit_rate"]
        rates = {Outcome.GOAL: goal, Outcome.PIT: pit, Outcome.OUT_OF_MOVES: max(0, 1 - goal - pit)}
        return {outcome: round(rate * self.boards, 9) for outcome, rate in rates.items()}

    def _average_metrics(self, policy: MazePolicy) -> dict[str, float]:
        parts = [evaluator.measure_policy(policy) for evaluator in self._board_counts]
        weights = list(self._board_counts.values())
        return {
            name: float(np.average([part[name] for part in parts], weights=weights))
            for name in parts[0]
            if all(name in part for part in parts)
        }
