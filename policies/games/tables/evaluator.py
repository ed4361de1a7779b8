"""The exact evaluation of a table: in every position, against chance, and against best play."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.games.game_tree import ILLEGAL, UNFINISHED, GameTree, SmallGameTask
from engine.solvers.minimax import (
    compute_loss_probabilities,
    compute_minimax_values,
    compute_optimal_moves,
    compute_result_probabilities,
)
from policies.games.tables.policy import TablePolicy


def count_unfinished_positions(tree: GameTree) -> int:
    return int(np.count_nonzero(tree.result == UNFINISHED))


def compute_table_score(policy: TablePolicy) -> float:
    """Return the share of unfinished positions in which every choice of `policy` is optimal."""
    tree = policy.task.tree
    has_error = (policy.choices & ~compute_optimal_moves(tree)).any(axis=1)
    return 1 - int(has_error.sum()) / count_unfinished_positions(tree)


class TableEvaluator:
    episode_interval = 500  # the book reports every 500 games

    def __init__(self, task: SmallGameTask) -> None:
        self._tree = task.tree

    def evaluate_policy(self, policy: TablePolicy) -> dict[str, float]:
        """Evaluate `policy`. The return is the first player's when the policy plays itself."""
        tree = self._tree
        # Push the probability of each position forward, one move at a time.
        arrivals: NDArray[Any] = np.eye(1, len(tree.states), tree.root).ravel()
        probabilities = np.zeros(len(tree.states))
        while len(positions := np.flatnonzero(arrivals > 0)):
            probabilities += arrivals
            choices = policy.choices[positions]
            rows, actions = np.nonzero(choices)
            shares = arrivals[positions[rows]] / choices.sum(axis=1)[rows]
            arrivals = np.bincount(tree.children[positions[rows], actions], shares, len(arrivals))
        first_wins, second_wins = np.bincount(tree.result, probabilities)[:2].tolist()
        return {
            "score": compute_table_score(policy),
            "mean_return": first_wins - second_wins,
            "optimal_return": float(compute_minimax_values(tree)[tree.root]),
            "mean_steps": float(probabilities.sum()) - 1,
        }


class ResultRates(NamedTuple):
    win: float
    loss: float
    draw: float


def compute_rates_against_random(policy: TablePolicy) -> ResultRates:
    """Return the rates of `policy` against uniformly random moves, averaged over both seats."""
    tree = policy.task.tree
    is_legal = tree.children != ILLEGAL
    as_first = compute_result_probabilities(tree, (policy.choices, is_legal))
    as_second = compute_result_probabilities(tree, (is_legal, policy.choices))[[1, 0, 2]]
    return ResultRates(*((as_first + as_second) / 2).tolist())


class BestResponse:
    """How to beat a policy in one seat. The policy breaks ties at random, so a win can be luck."""

    def __init__(self, policy: TablePolicy, seat: int) -> None:
        self._tree, self._choices, self._seat = policy.task.tree, policy.choices, seat
        self._probabilities = compute_loss_probabilities(self._tree, self._choices, seat)

    def _get_position(self, state: Any) -> int:
        return self._tree.root if state is None else self._tree.get_index(state)

    def get_win_probability(self, state: Any = None) -> float:
        """Return the probability of beating the policy from `state`, by default the initial one."""
        return float(self._probabilities[self._get_position(state)])

    def find_winning_moves(self, state: Any = None) -> list[int]:
        """Return both sides' actions in a game that the policy loses from `state`, if any."""
        tree, position, actions = self._tree, self._get_position(state), []
        while self._probabilities[position] > 0 and tree.result[position] == UNFINISHED:
            after, is_policy_turn = tree.children[position], tree.players[position] == self._seat
            is_allowed = self._choices[position] if is_policy_turn else after != ILLEGAL
            # Among equal probabilities, take a move that ends the game now.
            scores = self._probabilities[after] + 1e-9 * (tree.result[after] != UNFINISHED)
            actions.append(int(np.where(is_allowed, scores, -1).argmax()))
            position = int(after[actions[-1]])
        return actions
