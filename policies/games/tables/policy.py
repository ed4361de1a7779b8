"""A trained agent for a small game, which moves to the position that its table values most."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine import InputError
from engine.arrays import Bools, Floats
from engine.environments.interfaces import BaseTask
from engine.games.game_tree import RETURNS, UNFINISHED, SmallGameTask
from policies.games.analysis import Analysis, MoveAnalysis
from policies.games.policy import GamePolicy
from policies.models.value_tables import ValueTables


@dataclass(frozen=True, eq=False)
class TablePolicy(GamePolicy):
    """A policy that is greedy on a value table, in which 1 is a win, 0.5 a draw and 0 a loss.

    The values in its `Analysis` run from -1 to 1 instead.
    """

    model: ValueTables
    task: SmallGameTask = field(default=SmallGameTask(), kw_only=True)

    def attach_task(self, task: BaseTask) -> Self:
        policy = super().attach_task(task)
        if (count := len(policy.task.tree.states)) != self.model.positions:
            raise InputError(f"it has {self.model.positions:,} positions, and the game {count:,}")
        return policy

    @cached_property
    def _move_values(self) -> Floats:
        """The mover's value after each [position, action]; -inf for an illegal action."""
        tree = self.task.tree
        # ILLEGAL is the index -1.
        first, second = (np.append(table, -np.inf) for table in self.weights["values"])
        return np.where(tree.players[:, None], second[tree.children], first[tree.children])

    @cached_property
    def choices(self) -> Bools:
        """A mask of the moves that the policy might choose, indexed [position, action]."""
        values = self._move_values
        threshold = values.max(axis=1, keepdims=True) - self.model.tolerance
        choices: Bools = (values >= threshold) & (values > -np.inf)
        return choices

    def _get_position(self, state: Any) -> int:
        return self.task.tree.get_index(self.task.parse_state(state))

    def get_action_values(self, observation: Any) -> Floats:
        values: Floats = self._move_values[self._get_position(observation)].copy()
        return values

    def best_moves(self, board: Any) -> list[int]:
        """Return every action that the policy might choose in the state `board`."""
        return [int(action) for action in np.flatnonzero(self.choices[self._get_position(board)])]

    def analyze_without_search(self, state: Any) -> Analysis:
        tree, position, moves = self.task.tree, self._get_position(state), {}
        for action, value in enumerate((2 * self._move_values[position] - 1).tolist()):
            if value > -np.inf:
                outcome = tree.result[tree.children[position, action]]
                result = int(RETURNS[outcome] * (-1) ** tree.players[position])
                moves[action] = MoveAnalysis(
                    value, value, 0, None if outcome == UNFINISHED else result
                )
        best_actions = self.best_moves(state)
        return Analysis(moves, best_actions, best_actions[:1])

    def create_preview(self, task: BaseTask) -> dict[Any, Analysis]:
        return {state: self.analyze_without_search(state) for state in self.task.preview_states}
