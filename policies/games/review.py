"""The review of a finished game: its value after each move, and its blunders."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from engine.games.game_tree import SmallGameTask
from engine.solvers.minimax import compute_minimax_values, compute_optimal_moves
from policies.games.policy import GamePolicy

BLUNDER_LOSS = 0.5  # in value: half of the difference between a win and a draw


class GameReview(NamedTuple):
    values: list[float]  # [number of moves made] -> the value for the first player
    turning_point: int  # the index of the loser's move that lost the most value
    blunders: list[int]  # the indices of moves, in order
    saving_actions: list[int]  # if a solver shows that the turning point lost the game


def review_values(values: list[float], movers: Sequence[int]) -> GameReview:
    """Review a game from the first player's `values`, where `movers[index]` made each move.

    In a draw, either player can have the turning point. That move is a blunder if it lost any
    value, and so is every move that lost `BLUNDER_LOSS`.
    """
    signs = [(-1) ** mover for mover in movers]
    changes = zip(signs, pairwise(values), strict=True)
    losses = [sign * (before - after) for sign, (before, after) in changes]
    turning_point = max(
        range(len(losses)), key=lambda index: (signs[index] * values[-1] <= 0, losses[index])
    )
    blunders = [
        index
        for index, loss in enumerate(losses)
        if loss >= BLUNDER_LOSS or (index == turning_point and loss > 0)
    ]
    return GameReview(values, turning_point, blunders, [])


def review_game(policy: GamePolicy, states: Sequence[Any], simulations: int) -> GameReview:
    """Review the `states` of a game by `policy` with `simulations`; exactly, if it is small."""
    task, game = policy.task, policy.task.game
    movers = [game.get_current_player(state) for state in states[:-1]]
    if not isinstance(task, SmallGameTask):
        values = [
            (-1) ** mover * policy.analyze_position(state, simulations).value
            for state, mover in zip(states, movers, strict=False)
        ]
        return review_values([*values, game.get_returns(states[-1])[0]], movers)

    positions = [task.tree.get_index(state) for state in states]
    values = compute_minimax_values(task.tree)[positions].tolist()
    review = review_values(values, movers)
    unlost_indices = [index for index, value in enumerate(values) if value != values[-1]]
    if not (values[-1] and unlost_indices):
        return review
    index = unlost_indices[-1]  # the loser's last move from a position that was not yet lost
    actions = np.flatnonzero(compute_optimal_moves(task.tree)[positions[index]]).tolist()
    return review._replace(turning_point=index, saving_actions=actions)
