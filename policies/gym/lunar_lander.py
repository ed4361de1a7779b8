"""Gymnasium's `LunarLander-v3`: land between two flags, gently and with little fuel."""

from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from engine import InputError
from engine.arrays import Bools, Ints
from engine.environments.interfaces import Environment, Observation, Observations
from engine.environments.tabular import MAX_EPISODE_STEPS
from engine.environments.tabular_task import define_max_moves
from policies.core.gym_description import BoxObservations, GymDescription
from policies.gym.task import GymTask

# Position and velocity across and up, angle, angular velocity, and each leg's ground contact.
# They cover a normal flight, and are much narrower than the bounds that Gymnasium declares.
_LOW = (-1.0, -0.2, -1.0, -1.0, -1.0, -1.0, 0.0, 0.0)
_HIGH = (1.0, 1.5, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0)
MAX_STEPS = 1000

LUNAR_LANDER = GymDescription(
    id="LunarLander-v3",
    observations=BoxObservations(_LOW, _HIGH),
    action_names=("coast", "left", "up", "right"),
    max_steps=MAX_STEPS,
    reward_threshold=200.0,
)


@dataclass(frozen=True, kw_only=True)
class LunarLanderTask(GymTask):
    outcome_names = {0: "landed", 1: "crashed", 2: "out of time"}
    max_steps = MAX_STEPS
    solved_return = 200.0

    max_moves: int | None = define_max_moves(MAX_STEPS)

    @property
    def training_max_steps(self) -> int:
        return self.max_moves or MAX_EPISODE_STEPS

    def create_evaluation_environment(self) -> Environment:
        """Create an environment with Gymnasium's step limit, so that all runs are comparable."""
        return self._create_adapter()

    @property
    def variant(self) -> str:
        return ""

    def check_solvable(self) -> None:
        if not (find_spec("Box2D") and find_spec("pygame")):
            raise InputError('the lunar lander needs Box2D: pip install swig "gymnasium[box2d]"')

    def format_observation(self, observation: Observation) -> str:
        return f"({observation[0]:+.2f}, {observation[1]:.2f})"

    def classify_outcomes(self, final_observations: Observations, terminated: Bools) -> Ints:
        """Tell a landing from a crash by its speeds, which Box2D sets to 0 for a body at rest."""
        is_resting = ~final_observations[:, [2, 3, 5]].any(axis=1)
        return np.where(terminated, np.where(is_resting, 0, 1), 2)
