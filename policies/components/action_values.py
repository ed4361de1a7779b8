"""The action-value function Q(s, a), as a table or by tile coding, behind the same methods.

In both, Q(s, a) is the sum of `table[feature, a]` over the active features of s. A table has one
active feature, the state itself, so each tabular method is a case of its semi-gradient form
(Sutton and Barto, section 10.1).
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from engine import InputError
from engine.arrays import Floats, Ints
from engine.environments.interfaces import Box, Observation, Task, store_observation
from engine.settings import define_setting
from policies.components.hyperparameters import (
    define_discount,
    define_epsilon,
    define_epsilon_floor,
    define_step_size,
)
from policies.core.interfaces import RunConfig
from policies.core.model import Parameters, Weights
from policies.models.q_table import QTable
from policies.models.tile_coding import TileCoder
from policies.models.tiles import MAX_TILES, MAX_TILINGS, Tiles


@dataclass(frozen=True, kw_only=True)
class ActionValuesConfig(RunConfig):
    """The settings of every run that learns `ActionValues`."""

    initial_value: float = define_setting(
        0.0, "Every value before learning. A high one encourages exploration.", -1e6, 1e6
    )
    tilings: int = define_setting(
        8, "How many offset grids cover the observations.", 1, MAX_TILINGS, requires="continuous"
    )
    tiles: int = define_setting(
        8, "How many tiles of a grid span each dimension.", 1, MAX_TILES, requires="continuous"
    )


@dataclass(frozen=True, kw_only=True)
class ControlConfig(ActionValuesConfig):
    """The settings α, γ and ε of the methods that act ε-greedily on their action values."""

    step_size: float = define_step_size(0.1)
    discount: float = define_discount()
    epsilon: float = define_epsilon()
    epsilon_floor: float | None = define_epsilon_floor()


class TableValues(NamedTuple):
    table: Floats  # [state, action]
    action_counts: Ints  # [state]: only this many of the first actions are available
    states: Ints  # [state, 1]: the active feature of each state
    columns: int

    @property
    def active_feature_count(self) -> int:
        return 1

    def get_features(self, state: int) -> Ints:
        """Return the indices of the rows of `table` that are active in `state`."""
        features: Ints = self.states[state]
        return features

    def get_values(self, state: int) -> Floats:
        """Return Q(`state`, ·) for the available actions."""
        return self.table[state][: self.action_counts[state]]  # type: ignore[no-any-return]

    def get_value(self, state: int, action: int) -> float:
        return float(self.table[state, action])

    def add_to_value(self, state: int, action: int, change: float) -> None:
        self.table[state, action] += change

    @classmethod
    def create(cls, model: QTable, table: Floats) -> Self:
        action_counts = np.full(len(table), model.action_counts or model.actions)
        return cls(
            table,
            action_counts,
            np.arange(len(table), dtype=np.uint32).reshape(-1, 1),
            model.columns,
        )

    def get_parameters(self) -> Parameters:
        state_count, action_count = self.table.shape
        counts = self.action_counts.tolist() if self.action_counts.min() < action_count else ()
        model = QTable(state_count // self.columns, self.columns, action_count, tuple(counts))
        return Parameters(model, {"q": self.table.copy()})


class TileValues(NamedTuple):
    """Tile-coded action values. A step reads two states several times, so their features are
    cached. An array that a method returns is reused: copy it to keep it past later calls."""

    table: Floats  # [feature, action]
    coder: TileCoder
    cached_states: Floats  # [slot, dimension]
    cached_features: Ints  # [slot, tiling]; unsigned, so numba skips its test for negative indices
    latest_slot: Ints  # one element
    values: Floats  # [action]

    @property
    def active_feature_count(self) -> int:
        return len(self.cached_features[0])

    def get_features(self, state: Observation) -> Ints:
        slot = self.latest_slot[0]
        if not self.is_cached(state, slot):
            slot = self.latest_slot[0] = 1 - slot
            if not self.is_cached(state, slot):
                self.coder.write_features(state, self.cached_features[slot])
                store_observation(self.cached_states, slot, state)
        features: Ints = self.cached_features[slot]
        return features

    def is_cached(self, state: Observation, slot: int) -> bool:
        is_equal = True
        for dimension in range(len(state)):
            is_equal &= self.cached_states[slot, dimension] == state[dimension]
        return is_equal

    def get_values(self, state: Observation) -> Floats:
        features = self.get_features(state)
        for action in range(len(self.values)):
            self.values[action] = self.sum_weights(features, action)
        return self.values

    def get_value(self, state: Observation, action: int) -> float:
        return self.sum_weights(self.get_features(state), action)

    def sum_weights(self, features: Ints, action: int) -> float:
        total = 0.0
        for feature in features:
            total += self.table[feature, action]
        return float(total)

    def add_to_value(self, state: Observation, action: int, change: float) -> None:
        """Divide `change` among the tilings, so α = 0.5 is the book's 0.5 / `tilings`."""
        features = self.get_features(state)
        share = change / len(features)
        for feature in features:
            self.table[feature, action] += share

    @classmethod
    def create(cls, model: Tiles, table: Floats) -> Self:
        states = np.full((2, len(model.low)), np.nan)  # NaN equals no observation
        features, slot = np.zeros((2, model.tilings), np.uint32), np.zeros(1, np.int64)
        return cls(table, model.get_coder(), states, features, slot, np.zeros(model.actions))

    def get_parameters(self) -> Parameters:
        coder, tilings = self.coder, self.active_feature_count
        low, high = tuple(coder.low.tolist()), tuple(coder.high.tolist())
        model = Tiles(low, high, tilings, int(coder.tiles), coder.tiling_size, len(self.values))
        return Parameters(model, {"w": self.table.copy()})


ActionValues = TableValues | TileValues


def create_action_values(
    config: ActionValuesConfig, task: Task, weights: Weights | None
) -> ActionValues:
    """Create values of `config.initial_value` for `task`, or copy an earlier run's `weights`."""
    space, action_count = task.observation_space, task.action_count
    model: QTable | Tiles
    if isinstance(space, Box):
        model = Tiles.from_space(space, config.tilings, config.tiles, action_count)
        initial_weight = config.initial_value / config.tilings
    else:
        model = QTable.from_task(task)
        initial_weight = config.initial_value
    initial = {
        name: np.full(shape, initial_weight) for name, shape in model.get_weight_shapes().items()
    }
    return load_action_values(model, weights or initial)


def load_action_values(model: QTable | Tiles, weights: Weights) -> ActionValues:
    """Create the action values of `model` from a copy of `weights`."""
    ((name, shape),) = model.get_weight_shapes().items()
    table = np.array(weights[name], float, order="C")
    if table.shape != shape:  # compiled code checks no bounds
        raise InputError(f"the weights have the shape {table.shape}, and the settings need {shape}")
    if isinstance(model, Tiles):
        return TileValues.create(model, table)
    return TableValues.create(model, table)
