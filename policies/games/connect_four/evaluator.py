"""The score of a Connect Four policy: its share of optimal moves in fixed, labelled positions.

scripts/connect_four_positions.py makes the positions. Where a policy is undecided between several
columns, each counts equally.
"""

from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Ints
from engine.environments.interfaces import Task
from engine.games.bitboards import COLUMN_COUNT, find_safe_columns
from engine.games.connect_four import ConnectFour, parse_unfinished_position
from policies.components.n_tuples import (
    compute_game_indices,
    compute_values,
    get_increments,
)
from policies.games.connect_four.policy import ConnectFourPolicy

POSITIONS_PATH = Path(__file__).with_name("positions.tsv")


@cache
def load_positions(path: Path = POSITIONS_PATH) -> dict[str, set[int]]:
    """Return each position in `path`, with the columns that keep its win, draw or loss."""
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return {moves: set(map(int, columns)) for moves, columns in rows}


def compute_search_score(
    policy: ConnectFourPolicy, simulations: int, path: Path = POSITIONS_PATH
) -> float:
    return fmean(
        fmean(column in optimal_columns for column in policy.best_moves(moves, simulations))
        for moves, optimal_columns in load_positions(path).items()
    )


class _Afterstates(NamedTuple):
    """The afterstates of the safe moves in the test positions."""

    is_safe: Bools  # [position, action]
    is_optimal: Bools  # [position, action]
    players: Ints  # [afterstate]
    indices: Ints  # [afterstate, lookup]


@cache
def _list_afterstates() -> _Afterstates:
    positions = load_positions()
    is_safe, is_optimal = np.zeros((2, len(positions), COLUMN_COUNT), bool)
    players, afterstate_indices = [], []
    for row, (moves, optimal_columns) in enumerate(positions.items()):
        board, indices = parse_unfinished_position(moves), compute_game_indices(moves)[-1]
        is_optimal[row, [column - 1 for column in optimal_columns]] = True
        safe_columns = find_safe_columns(board)
        for action in range(COLUMN_COUNT):
            if safe_columns >> action & 1:
                is_safe[row, action] = True
                players.append(len(moves) % 2)
                afterstate_indices.append(indices + get_increments(board, action))
    return _Afterstates(is_safe, is_optimal, np.array(players), np.array(afterstate_indices))


def compute_score(policy: ConnectFourPolicy) -> float:
    """Return `compute_search_score` of `policy` for 0 simulations, in one batch."""
    is_safe, is_optimal, players, indices = _list_afterstates()
    values = np.full(is_safe.shape, -np.inf)
    values[is_safe] = compute_values(policy.network, players, indices)
    is_chosen = values == values.max(axis=1, keepdims=True)
    return float(np.mean((is_chosen & is_optimal).sum(axis=1) / is_chosen.sum(axis=1)))


class ConnectFourEvaluator:
    episode_interval = 60_000

    def __init__(self, task: Task) -> None:
        pass

    def evaluate_policy(self, policy: ConnectFourPolicy) -> dict[str, float]:
        """Evaluate `policy`. The return is the first player's when the policy plays itself."""
        moves = policy.play_greedy_game().moves
        return {
            "score": compute_score(policy),
            "mean_return": float(ConnectFour().get_returns(moves)[0]),
            "optimal_return": 1.0,  # perfect play wins for the first player
            "mean_steps": float(len(moves)),
        }
