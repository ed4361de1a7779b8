"""The estimated reward and the number of pulls of each arm (Sutton and Barto, section 2.4)."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Task
from engine.settings import define_setting
from policies.components.hyperparameters import SAMPLE_AVERAGE
from policies.core.interfaces import RunConfig, Transition, Update, define_episodes
from policies.core.model import Weights
from policies.core.update_trace import Equation, UpdateTrace


def define_arm_step_size() -> Any:
    help = "How far a pull moves an estimate; none averages all of its rewards."
    return define_setting(
        None, help, 0.0001, 1.0, optional=True, symbol="α", primary=True, live=True
    )


def define_initial_estimate() -> Any:
    help = "Every estimate before learning. A high one encourages exploration."
    return define_setting(0.0, help, -1e6, 1e6, primary=True)


@dataclass(frozen=True, kw_only=True)
class BanditConfig(RunConfig):
    episodes: int = define_episodes(1000, "How many pulls to learn from.")


class ArmEstimates(NamedTuple):
    q: Floats  # [arm]
    counts: Floats  # [arm]

    def record_pull(self, transition: Transition, step_size: float, prior_count: float) -> Update:
        """Do Q(A) ← Q(A) + α [R − Q(A)] for `transition`, where α is `step_size`.

        With `SAMPLE_AVERAGE`, α is 1 / N(A), and the initial value counts as `prior_count` pulls.
        """
        arm, reward = int(transition.action), transition.reward
        self.counts[arm] += 1
        error = reward - self.q[arm]
        self.q[arm] += (step_size or 1 / (self.counts[arm] + prior_count)) * error
        return Update(transition.state, arm, reward, 0.0, reward, error, update_count=1)

    @classmethod
    def create(cls, task: Task, initial_value: float, weights: Weights | None) -> Self:
        """Create estimates of `initial_value` for `task`, or copy an earlier run's `weights`."""
        arm_count = task.action_count
        if not weights:
            return cls(np.full(arm_count, initial_value, float), np.zeros(arm_count))
        if len(weights["q"]) != arm_count:  # compiled code checks no bounds
            raise InputError(f"the weights are of {len(weights['q'])} arms, not of {arm_count}")
        if weights["counts"].min() < 0:
            raise InputError("the weights hold a negative count")
        return cls(np.array(weights["q"], float), np.array(weights["counts"], float))

    def copy_weights(self) -> Weights:
        return {"q": self.q.copy(), "counts": self.counts.copy()}


def trace_pull(
    estimates: ArmEstimates, update: Update, step_size: float, prior_count: float = 0.0
) -> UpdateTrace:
    """Explain `update`, a result of `record_pull` with `step_size` and `prior_count`."""
    count = float(estimates.counts[update.action])
    terms = {
        "R": update.reward,
        "Q(A)": update.target - update.error,
        "error": update.error,
        "N(A)": count,
        "prior N": prior_count,
        "α": step_size or 1 / (count + prior_count),
        "new Q(A)": float(estimates.q[update.action]),
    }
    average = Equation("α", "1 / ({N(A)} + {prior N})" if prior_count else "1 / {N(A)}")
    equations = (
        Equation("error", "{R} − {Q(A)}"),
        *([average] if step_size == SAMPLE_AVERAGE else []),
        Equation("new Q(A)", "{Q(A)} + {α} × {error}"),
    )
    return UpdateTrace(terms, equations)
