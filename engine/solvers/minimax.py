"""Exact solvers for a small game. They grade tables and hint to people; they never teach."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.games.game_tree import ILLEGAL, RETURNS, UNFINISHED, GameTree


def _iterate_backwards(tree: GameTree) -> Iterator[tuple[int, Ints]]:
    """Yield a player and unfinished positions in which it moves, after all their successors."""
    for depth in reversed(range(tree.depth.max())):
        is_in_layer = (tree.depth == depth) & (tree.result == UNFINISHED)
        for player in (0, 1):
            yield player, np.flatnonzero(is_in_layer & (tree.players == player))


@cache
def compute_minimax_values(tree: GameTree) -> Ints:
    """Return the first player's return under perfect play, for each position of `tree`."""
    value = RETURNS[tree.result]
    for player, positions in _iterate_backwards(tree):
        sign = -1 if player else 1
        after = tree.children[positions]
        value[positions] = sign * np.where(after == ILLEGAL, -2, sign * value[after]).max(axis=1)
    return value


@cache
def compute_optimal_moves(tree: GameTree) -> Bools:
    """Return whether each move of `tree`, by [position, action], keeps the minimax value."""
    after, value = tree.children, compute_minimax_values(tree)
    optimal: Bools = (after != ILLEGAL) & (value[after] == value[:, None])
    return optimal


def compute_loss_probabilities(tree: GameTree, choices: Bools, seat: int) -> Floats:
    """Return, for each position, the probability that best play beats the player `seat`.

    That player picks uniformly among the moves that `choices[position, action]` marks.
    """
    probabilities: Floats = (tree.result == 1 - seat).astype(float)
    for player, positions in _iterate_backwards(tree):
        after = tree.children[positions]
        probabilities[positions] = (
            probabilities[after].mean(axis=1, where=choices[positions])
            if player == seat
            else probabilities[after].max(axis=1, where=after != ILLEGAL, initial=0)
        )
    return probabilities


def compute_result_probabilities(tree: GameTree, choices: tuple[Bools, Bools]) -> Floats:
    """Return the probabilities of a win for the first player, for the second, and of a draw.

    Each player picks uniformly among the moves that `choices[player][position, action]` marks.
    """
    probabilities: Floats = np.eye(UNFINISHED + 1)[tree.result, :UNFINISHED]
    for player, positions in _iterate_backwards(tree):
        after = probabilities[tree.children[positions]]
        probabilities[positions] = after.mean(axis=1, where=choices[player][positions, :, None])
    from_root: Floats = probabilities[tree.root]
    return from_root
