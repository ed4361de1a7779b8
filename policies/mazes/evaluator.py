"""Exact evaluation of a maze policy on every board of a mode, by its returns or its routes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine import Maze
from engine.arrays import Bools, Floats, Ints
from engine.environments.interfaces import Discrete
from engine.environments.maze import SINGLE_MAZE_MODES, MazeTask
from engine.environments.tabular import TabularModel
from engine.mazes.cells import ACTIONS, GOAL_REWARD, MOVE_REWARD, PIT_REWARD, Cell, Outcome
from engine.mazes.dynamics import create_maze_model
from engine.mazes.maze_set import MazeSet
from engine.mazes.modes import get_evaluation_mazes
from engine.mazes.rules import DEFAULT_RULES
from engine.mazes.symmetry import canonicalize_layouts
from engine.solvers.shortest_path import compute_distances
from policies.evaluation.model import ModelEvaluator
from policies.mazes.policy import MazePolicy
from policies.models.network import Network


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


class _Rollouts(NamedTuple):
    """The greedy episode from each start of one `MazeSet`."""

    is_shortest: Bools
    final_cells: Ints
    lengths: Ints
    returns: Floats


class MazeEvaluator:
    """An evaluator of maze policies under the default rules."""

    def __init__(self, maze_sets: Iterable[MazeSet]) -> None:
        self._distances = {maze_set: compute_distances(maze_set) for maze_set in maze_sets}
        self.boards = sum(len(maze_set.starts) for maze_set in self._distances)

    def evaluate_policy(self, policy: MazePolicy) -> dict[str, float]:
        """Return the metrics of `policy`. Its score is the fraction of shortest routes."""
        rollouts = self._roll_out_all(policy)
        return {
            "score": float(rollouts.is_shortest.mean()),
            "mean_return": float(rollouts.returns.mean()),
            "optimal_return": self._optimal_return,
            "mean_steps": float(rollouts.lengths.mean()),
            "goal_rate": float(np.mean(rollouts.final_cells == Cell.GOAL)),
        }

    def compute_score(self, policy: MazePolicy) -> float:
        return self.evaluate_policy(policy)["score"]

    def count_outcomes(self, policy: MazePolicy) -> dict[Outcome, int]:
        final_cells = self._roll_out_all(policy).final_cells
        cells = {Outcome.GOAL: Cell.GOAL, Outcome.PIT: Cell.PIT, Outcome.OUT_OF_MOVES: Cell.FLOOR}
        return {outcome: int((final_cells == cell).sum()) for outcome, cell in cells.items()}

    def find_failures(self, policy: MazePolicy) -> tuple[int, Iterator[Maze]]:
        """Return the count of boards where `policy` is not optimal, and those boards, shuffled."""
        failed = [
            (maze_set, state)
            for maze_set in self._distances
            for state in maze_set.starts[~self._roll_out(policy, maze_set).is_shortest].tolist()
        ]
        order = np.random.default_rng(0).permutation(len(failed))
        return len(failed), (failed[index][0].get_maze(failed[index][1]) for index in order)

    @cached_property
    def _optimal_return(self) -> float:
        """The boards' mean best return: from the nearest goal, the nearest pit, or wandering."""
        total = 0.0
        for maze_set, goal_distances in self._distances.items():
            swapped = np.array([Cell.FLOOR, Cell.PIT, Cell.GOAL, Cell.WALL], np.uint8)
            pit_distances = compute_distances(replace(maze_set, layouts=swapped[maze_set.layouts]))
            best = np.full(len(maze_set.starts), MOVE_REWARD * maze_set.size)
            for distances, reward in ((goal_distances, GOAL_REWARD), (pit_distances, PIT_REWARD)):
                steps = distances[maze_set.starts]
                best = np.where(
                    steps > 0, np.maximum(best, reward + MOVE_REWARD * (steps - 1)), best
                )
            total += float(best.sum())
        return total / self.boards

    def _roll_out_all(self, policy: MazePolicy) -> _Rollouts:
        parts = [self._roll_out(policy, maze_set) for maze_set in self._distances]
        return _Rollouts._make(map(np.concatenate, zip(*parts, strict=True)))

    def _roll_out(self, policy: MazePolicy, maze_set: MazeSet) -> _Rollouts:
        distances, starts = self._distances[maze_set], maze_set.starts
        states = np.arange(len(distances))
        actions = policy.compute_set_preferences(maze_set).argmax(axis=1)
        successors = np.where(maze_set.terminal, states, maze_set.next_state[states, actions])
        lengths = (~maze_set.terminal).astype(np.int64)
        # Each round doubles the moves that `successors` and `lengths` cover, up to the step limit.
        for _ in range((maze_set.size - 1).bit_length()):
            lengths += lengths[successors]
            successors = successors[successors]
        final_states, lengths = successors[starts], lengths[starts].clip(max=maze_set.size)
        final_cells = maze_set.cell_at[final_states]
        is_shortest = (final_cells == Cell.GOAL) & (lengths == distances[starts])
        returns = MOVE_REWARD * (lengths - 1) + maze_set.reward[final_states]
        return _Rollouts(is_shortest, final_cells, lengths, returns)


def create_maze_evaluator(
    task: MazeTask, *, canonical: bool = False
) -> MazeEvaluator | MazeRulesEvaluator:
    """Create the evaluator for the rules of `task`. `canonical` merges symmetric boards."""
    maze_sets = get_evaluation_mazes(task.mode, task.board)
    if canonical and not task.pit_returns:
        maze_sets = tuple(canonicalize_layouts(each)[0] for each in maze_sets)
    if task.rules == DEFAULT_RULES:
        return MazeEvaluator(maze_sets)
    return MazeRulesEvaluator(maze_sets, task)


class MazeTaskEvaluator:
    """The `Evaluator` of a `MazeTask`."""

    def __init__(self, task: MazeTask) -> None:
        self._task = task
        self._evaluators: dict[bool, MazeEvaluator | MazeRulesEvaluator] = {}
        state_count = sum(len(each.cell_at) for each in get_evaluation_mazes(task.mode, task.board))
        is_small = task.mode in SINGLE_MAZE_MODES and state_count <= 256
        self.episode_interval = 1 if is_small else state_count // 27
        if task.slip:  # evaluation then steps through time, which is slower
            slip_interval = MazeRulesEvaluator([task.maze_set], task).episode_interval
            self.episode_interval = max(self.episode_interval, 10 * slip_interval - 9)

    def evaluate_policy(self, policy: MazePolicy) -> dict[str, float]:
        # A symmetric network acts alike on symmetric boards, so an eighth of them is enough.
        is_symmetric = isinstance(policy.model, Network) and policy.model.is_canonical
        if is_symmetric not in self._evaluators:
            self._evaluators[is_symmetric] = create_maze_evaluator(
                self._task, canonical=is_symmetric
            )
        return self._evaluators[is_symmetric].evaluate_policy(policy)
