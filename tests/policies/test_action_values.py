"""Tables and tile coding behind the same methods."""

from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from engine import InputError
from engine.environments.interfaces import Box, Discrete
from policies.components.action_values import ActionValuesConfig, create_action_values
from policies.core.policy import Policy
from policies.models.tiles import Tiles
from policies.training.job import Job


def create_values(space, weights=None, action_counts=(), **settings):
    task = SimpleNamespace(
        observation_space=space,
        action_space=Discrete(3),
        action_count=3,
        action_counts=action_counts,
    )
    return create_action_values(ActionValuesConfig(**settings), task, weights)


def create_box(dimension_count, high=8.0):
    """With the default 8 tiles, a tile is 1 wide."""
    return Box(np.zeros(dimension_count), np.full(dimension_count, high))


@pytest.mark.parametrize(
    ("space", "state"),
    [(Discrete(5), 2), (create_box(2), (1.0, 2.0)), (create_box(8), np.arange(8.0))],
)
def test_a_change_moves_one_estimate_by_that_amount(space, state):
    q = create_values(space, initial_value=5.0)
    q.add_to_value(state, 1, 2.0)
    assert q.get_values(state).tolist() == [5, 7, 5]
    assert q.get_value(state, 1) == q.table[q.get_features(state), 1].sum() == 7
    assert Policy(*q.get_parameters()).get_action_values(state).tolist() == [5, 7, 5]


def test_a_table_offers_only_the_available_actions():
    q = create_values(Discrete(2), action_counts=(2, 3), initial_value=1.0)
    assert [q.get_values(state).tolist() for state in (0, 1)] == [[1, 1], [1, 1, 1]]


def test_tilings_are_displaced_by_one_and_three_units():
    """Four tilings are offset by (0, 0), (1/4, 3/4), (2/4, 2/4) and (3/4, 1/4) of a tile."""
    q = create_values(create_box(2), tilings=4)
    tiles = [divmod(feature % 81, 9)[::-1] for feature in q.get_features((2.3, 5.3))]
    assert tiles == [(2, 5), (2, 6), (2, 5), (3, 5)]


@pytest.mark.parametrize("dimension_count", [2, 8])
def test_generalization_falls_linearly_to_zero_at_one_tile_width(dimension_count):
    q, state = create_values(create_box(dimension_count)), np.full(dimension_count, 3.01)
    q.add_to_value(state, 0, 8.0)
    for direction in np.eye(dimension_count):
        values = [q.get_value(state + direction * eighths / 8, 0) for eighths in range(10)]
        assert values == [8, 7, 6, 5, 4, 3, 2, 1, 0, 0]


def test_observations_out_of_range_are_clipped():
    q = create_values(create_box(2))
    expected = q.get_features((0.0, 8.0)).tolist()
    for state in ((-3.0, 9.5), (-np.inf, np.inf), (np.nan, 1e300)):
        assert q.get_features(state).tolist() == expected


@pytest.mark.parametrize("dimension_count", [1, 2, 4, 8, 16])
@pytest.mark.parametrize("size", [1, 7, 64])
def test_features_are_distinct_rows_of_a_bounded_table(dimension_count, size):
    q = create_values(create_box(dimension_count), tilings=size, tiles=size)
    assert q.table.nbytes <= 2**20
    for state in np.random.default_rng(0).uniform(-4, 12, (10, dimension_count)):
        assert len({each for each in q.get_features(state) if 0 <= each < len(q.table)}) == size


def test_the_cache_notices_an_observation_that_is_changed_in_place():
    q, state = create_values(create_box(2)), np.array([1.0, 1.0])
    q.add_to_value(state, 0, 1.0)
    for position in (5.0, 1.0, 3.0, 5.0, 1.0):
        state[1] = position
        assert q.get_value(state, 0) == (position == 1)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (create_box(2, np.inf), "dimension 0 is from 0 to inf"),
        (create_box(2, 0.0), "dimension 0 is from 0 to 0"),
        (create_box(17), "up to 16 dimensions, not 17"),
    ],
)
def test_a_space_that_cannot_be_tiled_is_refused(space, message):
    with pytest.raises(InputError, match=message):
        create_values(space)


def test_weights_and_observations_of_another_shape_are_refused():
    parameters = create_values(create_box(2)).get_parameters()
    with pytest.raises(InputError, match=r"\(648, 3\), and the settings need \(1296, 3\)"):
        create_values(create_box(2), parameters.weights, tilings=16)
    with pytest.raises(InputError, match=r"shape \(2,\), not \(3,\)"):
        Policy(*parameters).select_action([0, 0, 0])


@pytest.mark.parametrize(
    "damage", [{"low": [0.0]}, {"high": [0.0, 0.0]}, {"tilings": 10**9}, {"tiling_size": 0}]
)
def test_a_damaged_model_is_refused(damage):
    fields = msgspec.to_builtins(create_values(create_box(2)).get_parameters().model)
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(fields | damage, Tiles)


def test_a_step_size_above_one_needs_tile_coding():
    assert Job.from_names("mountain-car", "sarsa", step_size=1.75).config.step_size == 1.75
    with pytest.raises(InputError, match=r"to 1, not 1\.75"):
        Job.from_names("maze", "sarsa", step_size=1.75)
