"""Exact evaluation of a policy on a bandit, from the true means of its arms."""

from engine.environments.bandit import START, BanditTask
from policies.core.policy import Policy
from policies.evaluation.score import ScoreScale


class BanditEvaluator:
    """The score places the mean reward between a random arm's (0) and the best arm's (1)."""

    episode_interval = 1

    def __init__(self, task: BanditTask) -> None:
        self._means = task.means
        self._scale = ScoreScale(float(task.means.max()), float(task.means.mean()))

    def evaluate_policy(self, policy: Policy) -> dict[str, float]:
        mean_return = float(policy.get_action_probabilities(START) @ self._means)
        return {
            "score": self._scale.compute_score(mean_return),
            "mean_return": mean_return,
            "optimal_return": self._scale.best_return,
            "mean_steps": 1.0,
        }
