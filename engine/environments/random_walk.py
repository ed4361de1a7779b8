"""The random walk (Sutton and Barto, examples 6.2 and 7.1), a Markov reward process.

It starts in the middle of a row and steps left or right with equal probability, until it leaves by
either end. The right end pays 1. The left end pays 0 with 5 states, and -1 with 19.
"""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from engine.arrays import Bools, Ints
from engine.environments.grid import GridLayout
from engine.environments.tabular import MAX_EPISODE_STEPS, TabularModel
from engine.environments.tabular_task import Branch, TabularTask, create_model
from engine.errors import InputError
from engine.settings import define_setting

LEFT_REWARDS = {5: 0, 19: -1}  # by the number of states


@dataclass(frozen=True, kw_only=True)
class RandomWalkTask(TabularTask):
    """States 1 to `states` lie between the terminal states 0 and `states` + 1."""

    default_settings = {"discount": 1.0, "initial_value": 0.5}
    outcome_names = {0: "right", 1: "left"}
    action_names = ("step",)
    max_steps = MAX_EPISODE_STEPS

    states: int = define_setting(
        5, "5, with a reward of 1 on the right; or 19, with -1 and 1.", 5, 19, primary=True
    )

    def __post_init__(self) -> None:
        if self.states not in LEFT_REWARDS:
            raise InputError(f"states must be 5 or 19, not {self.states}")

    @property
    def layout(self) -> GridLayout:
        labels = {(0, state): self.format_observation(state) for state in range(1, self.states + 1)}
        ends = (0, 0), (0, self.states + 1)
        return GridLayout((1, self.columns), (0, self.columns // 2), ends, labels)

    def create_model(self) -> TabularModel:
        end_rewards = {0: LEFT_REWARDS[self.states], self.states + 1: 1}
        walks = [
            [
                Branch(0.5, next_state, end_rewards.get(next_state, 0), next_state in end_rewards)
                for next_state in (state - 1, state + 1)
            ]
            for state in range(1, self.states + 1)
        ]
        return create_model([[each] for each in ([], *walks, [])], [self.columns // 2])

    @property
    def columns(self) -> int:
        return self.states + 2

    def format_observation(self, observation: int) -> str:
        return ("left end", *ascii_uppercase[: self.states], "right end")[observation]

    def classify_outcomes(self, final_observations: Ints, terminated: Bools) -> Ints:
        return np.where(terminated, final_observations == 0, 2)
