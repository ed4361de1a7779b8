"""Every reachable position of a small game, numbered, so that a table over them is an array."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from engine.arrays import Ints
from engine.errors import InputError
from engine.games.interfaces import Game, GameTask

MAX_POSITIONS = 200_000
ILLEGAL = -1
DRAW, UNFINISHED = 2, 3  # results; 0 and 1 are wins for the first and for the second player
RETURNS = np.array([1, -1, 0, 0])  # [result] -> the first player's return


@dataclass(frozen=True, eq=False)
class GameTree:
    states: list[Any]  # [position] -> its state; sorted, and policy files rely on the order
    indices: dict[Any, int]  # state -> its position
    root: int  # the initial position
    children: Ints  # [position, action] -> a position, or ILLEGAL
    players: Ints  # [position] -> the player to move
    depth: Ints  # [position] -> the most moves that lead to it, so less than any child's
    result: Ints  # [position] -> 0, 1, DRAW or UNFINISHED

    def get_index(self, state: Any) -> int:
        if state not in self.indices:
            example = self.states[self.children[self.root].max()]
            raise InputError(f"{state!r} is not a position that can arise; try {example!r}")
        return self.indices[state]


@cache
def _create_game_tree(game: Game[Any]) -> GameTree:
    successors: dict[Any, dict[int, Any]] = {}
    depths: dict[Any, int] = {}
    layer, depth = {game.get_initial_state()}, 0
    while layer:
        for state in layer - successors.keys():
            actions = game.get_legal_actions(state)
            successors[state] = {action: game.apply_action(state, action) for action in actions}
            if len(successors) > MAX_POSITIONS:
                raise InputError(f"the game has more than {MAX_POSITIONS:,} positions")
        if depth >= len(successors):
            raise InputError("a position of the game can repeat, so a game might never end")
        depths.update(dict.fromkeys(layer, depth))
        layer, depth = {child for state in layer for child in successors[state].values()}, depth + 1

    states = sorted(successors)
    indices = {state: index for index, state in enumerate(states)}
    children = np.full((len(states), game.action_count), ILLEGAL, order="F")  # quick to reduce
    result = np.full(len(states), UNFINISHED)
    for index, state in enumerate(states):
        for action, child in successors[state].items():
            children[index, action] = indices[child]
        if not successors[state]:
            result[index] = {1: 0, -1: 1, 0: DRAW}[game.get_returns(state)[0]]
    players = np.array([game.get_current_player(state) for state in states])
    root, depth_array = indices[game.get_initial_state()], np.array([depths[s] for s in states])
    return GameTree(states, indices, root, children, players, depth_array, result)


@dataclass(frozen=True, kw_only=True)
class SmallGameTask(GameTask):
    """A game whose positions can all be listed. Its states are sortable, and none can repeat."""

    @property
    def tree(self) -> GameTree:
        return _create_game_tree(self.game)

    @property
    def preview_states(self) -> tuple[Any, ...]:
        """The states whose values are shown during training."""
        return (self.game.get_initial_state(),)

    def parse_state(self, state: Any) -> Any:
        """Convert `state`, as a user may write it, to the form that the rules use."""
        return state

    def find_canonical_positions(self) -> Ints:
        """Return, for each position, the first position that is equivalent to it by symmetry."""
        return np.arange(len(self.tree.states))
