"""The rules of a maze that a user can set: its rewards, slipping, and what a pit does."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.errors import InputError
from engine.mazes.cells import GOAL_REWARD, MOVE_REWARD, PIT_REWARD, Cell
from engine.settings import Value, define_setting, format_value, get_setting_specs

MAX_REWARD = 100_000.0
# [action] -> the intended direction, then the two at right angles to it.
_DIRECTIONS = np.array([[0, 2, 3], [1, 2, 3], [2, 0, 1], [3, 0, 1]])


def define_step_reward(default: float) -> Any:
    help = "The reward for a move that enters neither a goal nor a pit."
    return define_setting(default, help, -MAX_REWARD, MAX_REWARD)


def define_goal_reward(default: float) -> Any:
    return define_setting(default, "The reward for entering a goal.", -MAX_REWARD, MAX_REWARD)


@dataclass(frozen=True, kw_only=True)
class MazeRules:
    """The rewards and dynamics of a maze. The defaults are those of Zai and Brown's Gridworld."""

    step_reward: float = define_step_reward(MOVE_REWARD)
    goal_reward: float = define_goal_reward(GOAL_REWARD)
    pit_reward: float = define_setting(
        PIT_REWARD, "The reward for entering a pit.", -MAX_REWARD, MAX_REWARD
    )
    slip: float = define_setting(
        0.0, "The probability of moving sideways instead, half of it to each side.", 0.0, 1.0
    )
    pit_returns: bool = define_setting(
        False, "A pit returns the player to the start instead of ending the episode."
    )

    def __post_init__(self) -> None:
        for name, spec in get_setting_specs(MazeRules).items():
            spec.validate_value(getattr(self, name))

    def get_rule_settings(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(MazeRules)}

    def describe_changes(self) -> str:
        """Return the rules that differ from the defaults, such as "pit reward -100, slip 0.2"."""
        values: dict[str, Value] = self.get_rule_settings()
        return ", ".join(
            f"{spec.label} {format_value(values[name])}"
            for name, spec in get_setting_specs(MazeRules).items()
            if values[name] != spec.default
        )

    @property
    def cell_rewards(self) -> Floats:
        """The reward for a step that ends in each type of `Cell`."""
        rewards = {Cell.GOAL: self.goal_reward, Cell.PIT: self.pit_reward}
        return np.array([rewards.get(cell, self.step_reward) for cell in Cell], float)

    @property
    def cell_terminates(self) -> Bools:
        """The mask of the types of `Cell` that terminate an episode."""
        return np.isin(list(Cell), [Cell.GOAL] if self.pit_returns else [Cell.GOAL, Cell.PIT])

    def get_branches(self) -> tuple[Ints, Floats]:
        """Return the direction of each [action, branch], and each branch's nonzero probability."""
        probabilities = np.array([1 - self.slip, self.slip / 2, self.slip / 2])
        return _DIRECTIONS[:, probabilities > 0], probabilities[probabilities > 0]

    def get_step_limit(self, cell_count: int) -> int:
        """Return the evaluation step limit for `cell_count` cells. Slipping raises it."""
        return max(100, 3 * cell_count) if self.slip else cell_count

    def check_discount(self, discount: float) -> None:
        """Raise `InputError` if an episode that never ends could have an infinite return."""
        is_pit_repeatable = self.pit_returns and self.pit_reward > 0
        if discount == 1 and (self.step_reward > 0 or is_pit_repeatable):
            name = "step reward" if self.step_reward > 0 else "pit reward"
            raise InputError(
                f"discount must be below 1, since a positive {name} can be collected without end"
            )


DEFAULT_RULES = MazeRules()
