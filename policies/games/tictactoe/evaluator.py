"""The metrics of a tic-tac-toe policy during training."""

import numpy as np

from engine.environments.tictactoe import TicTacToeTask
from policies.games.tictactoe.grading import compute_table_score
from policies.games.tictactoe.policy import TicTacToePolicy


class TicTacToeEvaluator:
    episode_interval = 500  # the book reports every 500 games

    def __init__(self, task: TicTacToeTask) -> None:
        self._tree = task.tree

    def evaluate_policy(self, policy: TicTacToePolicy) -> dict[str, float]:
        """The return is X's when the policy plays itself: 1 for a win, -1 for a loss."""
        tree = self._tree
        # Push the probability of each position forward, one move at a time.
        probabilities = np.zeros(len(tree.boards))
        probabilities[0], positions = 1, np.zeros(1, int)
        while len(positions):
            choices = policy.choices[positions]
            rows, cells = np.nonzero(choices)
            children = tree.children[positions[rows], cells]
            shares = probabilities[positions[rows]] / choices.sum(axis=1)[rows]
            arrivals = np.bincount(children, shares, len(probabilities))
            probabilities += arrivals
            positions = np.flatnonzero(arrivals > 0)
        x_wins, o_wins = np.bincount(tree.result, probabilities)[:2].tolist()
        return {
            "score": compute_table_score(policy),
            "mean_return": x_wins - o_wins,
            "optimal_return": 0.0,  # perfect play draws
            "mean_steps": float(probabilities.sum()) - 1,
        }
