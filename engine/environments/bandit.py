"""The k-armed testbed (Sutton and Barto, section 2.3).

Each arm's mean is drawn once for a run, from a normal distribution with deviation 1. A pull pays
that mean plus noise of deviation 1, and is a whole episode. The observation is 0 before the pull,
and 1 + the arm after it, so it tells an agent nothing about which arm is best.
"""

from dataclasses import dataclass
from functools import cached_property
from random import Random
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats, Ints
from engine.environments.interfaces import Discrete, Task
from engine.settings import define_setting

START = 0
MAX_ARMS = 1000


class Bandit(NamedTuple):
    means: Floats  # [arm]

    @property
    def observation_space(self) -> Discrete:
        return Discrete(1 + len(self.means))

    @property
    def action_space(self) -> Discrete:
        return Discrete(len(self.means))

    def reset(self, rng: Generator) -> int:
        return START

    def step(self, action: int, rng: Generator) -> tuple[int, float, bool, bool]:
        return 1 + action, float(self.means[action] + rng.standard_normal()), True, False


@dataclass(frozen=True, kw_only=True)
class BanditTask(Task):
    outcome_names = {0: "optimal", 1: "suboptimal"}

    arms: int = define_setting(10, "How many arms there are to select from.", 2, MAX_ARMS)
    mean_reward: float = define_setting(
        0.0, "The mean of the distribution from which the arms' means are drawn.", -1000.0, 1000.0
    )
    seed: int = 0  # the run's setting of this name

    @cached_property
    def means(self) -> Floats:
        """The mean reward of each arm. A saved run has only `seed`, and `Random.random`, unlike
        numpy's generators, keeps its sequence in every release and is independent of the
        agent's."""
        rng, distribution = Random(self.seed), NormalDist(self.mean_reward)
        return np.array([distribution.inv_cdf(rng.random()) for _ in range(self.arms)])

    @property
    def best_arm(self) -> int:
        return int(self.means.argmax())

    def create_environment(self) -> Bandit:
        return Bandit(self.means)

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(f"arm {arm + 1}" for arm in range(self.arms))

    def format_observation(self, observation: int) -> str:
        return "the start" if observation == START else "the end"

    def classify_outcomes(self, final_observations: Ints, terminated: Bools) -> Ints:
        outcomes: Ints = (final_observations != 1 + self.best_arm).astype(np.int64)
        return outcomes
