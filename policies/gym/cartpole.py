"""Gymnasium's `CartPole-v1`: push a cart left or right to keep its pole upright for 500 steps."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Ints
from engine.environments.interfaces import Observations
from policies.core.gym_description import BoxObservations, GymDescription
from policies.gym.task import GymTask

# Position, velocity, angle and angular velocity. An episode terminates beyond the first and the
# third. The velocities have no bound, and these cover nearly all steps of a balanced pole.
RANGES = (2.4, 2.0, 0.21, 1.5)
CARTPOLE = GymDescription(
    id="CartPole-v1",
    observations=BoxObservations(tuple(-each for each in RANGES), RANGES),
    action_names=("left", "right"),
    max_steps=500,
    reward_threshold=475.0,
)


@dataclass(frozen=True, kw_only=True)
class CartPoleTask(GymTask):
    outcome_names = {1: "fell", 2: "balanced"}  # index 0 is for a goal, and 1 for a failure

    @property
    def variant(self) -> str:
        return ""

    @property
    def optimal_return(self) -> float:
        """Each step pays 1."""
        return float(self.max_steps)

    def classify_outcomes(self, final_observations: Observations, terminated: Bools) -> Ints:
        return np.where(terminated, 1, 2)
