"""A trained agent for both seats of a `Game`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import BaseTask
from engine.games.interfaces import GameTask
from engine.settings import SettingSpec
from policies.components.tree_search import ILLEGAL, ROOT, UNPROVEN, Tree, run_simulations
from policies.core.policy import Policy
from policies.games.analysis import Analysis, find_best_actions, read_node

_SIMULATIONS = SettingSpec("simulations", int, "The search for one move.", 0, 1_000_000)
_SIMULATIONS_PER_CALL = 1000  # a few milliseconds, since compiled code does not see Ctrl+C

Search = Callable[[Tree, int], int]  # `run_simulations` from one position


@dataclass(frozen=True, eq=False)
class GamePolicy(Policy):
    """A subclass implements `analyze_without_search`."""

    default_simulations: ClassVar[int] = 0  # at full strength
    opening_length: ClassVar[int] = 0  # the random moves that keep a match from repeating one game

    task: GameTask = field(default=GameTask(), kw_only=True)  # set by `attach_task`

    def attach_task(self, task: BaseTask) -> Self:
        assert isinstance(task, GameTask)
        return replace(self, task=task)

    def analyze_without_search(self, state: Any) -> Analysis:
        """Analyze `state` by the learned values. A move that ends the game has its `result`."""
        raise NotImplementedError

    def create_search(self, state: Any) -> Search:
        """Create the search from `state`. A subclass may return a compiled one."""
        return partial(run_simulations, _GameSpace(self, state, {}))

    def analyze_position(self, state: Any, simulations: int | None = None) -> Analysis:
        """Analyze `state` with `simulations` of search, or fewer if they prove its result."""
        simulations = self.default_simulations if simulations is None else simulations
        _SIMULATIONS.validate_value(simulations)
        learned, game = self.analyze_without_search(state), self.task.game
        if not simulations:
            return learned

        search, tree = self.create_search(state), Tree.allocate_tree(simulations, game.action_count)
        # One more than `simulations`, since the first only adds the root.
        for start in range(0, simulations + 1, _SIMULATIONS_PER_CALL):
            if search(tree, min(_SIMULATIONS_PER_CALL, simulations + 1 - start)) != UNPROVEN:
                break
        moves = {
            action: move._replace(learned_value=learned.moves[action].learned_value)
            for action, move in read_node(tree, ROOT).items()
        }
        line, node = [], ROOT
        while node:
            line.append(action := find_best_actions(read_node(tree, node))[0])
            state, node = game.apply_action(state, action), tree.edges[node, action]["child"]
        if game.get_legal_actions(state):  # the tree omits moves that end the game
            line += self.analyze_without_search(state).expected_line
        return Analysis(moves, find_best_actions(moves), line)

    def get_action_values(self, observation: Any) -> Floats:
        """Return each action's learned value in the state `observation`; -inf if it is illegal."""
        values = np.full(self.task.game.action_count, -np.inf)
        for action, move in self.analyze_without_search(observation).moves.items():
            values[action] = move.learned_value
        return values


class _GameSpace(NamedTuple):
    """The `SearchSpace` of any `GamePolicy`, for the interpreter."""

    policy: GamePolicy
    root: Any
    keys: dict[Any, int]  # by state

    def start_simulation(self) -> Any:
        return self.root

    def apply_action(self, state: Any, action: int) -> Any:
        return self.policy.task.game.apply_action(state, action)

    def identify_state(self, state: Any) -> tuple[int, int]:
        key = self.keys.setdefault(state, len(self.keys))
        return key, self.policy.task.game.get_current_player(state)

    def evaluate_actions(self, state: Any, tree: Tree, node: int) -> None:
        tree.edges[node]["result"] = ILLEGAL
        for action, move in self.policy.analyze_without_search(state).moves.items():
            edge = tree.edges[node, action]
            edge["value"] = move.learned_value
            edge["result"] = UNPROVEN if move.result is None else move.result


class ValueTerm(NamedTuple):
    """What one pattern of cells adds to a learned value."""

    cells: list[Any]
    pattern: str
    contribution: float


@runtime_checkable
class ExplainingPolicy(Protocol):
    def explain_value(self, moves: Any, count: int) -> list[ValueTerm]:
        """Return the `count` largest terms of the value of state `moves` to its last mover."""
