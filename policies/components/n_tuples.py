"""The value of a Connect Four afterstate, from an n-tuple network with one hidden layer.

A tuple is a line of four cells. Its contents are an index into a table of vectors:

    h = Σ tables[the contents of the tuple],  over the 69 tuples
    V = tanh(output · relu(h) + the same for the board's mirror image)

V is for the player who has just moved: 1 is a win and -1 a loss. With numbers for entries and no
relu this is the classic n-tuple network, in which the worth of a threat cannot depend on threats
elsewhere. A move changes only the tuples near it, so h is updated instead of summed again.

A *view* is the board (0) or its mirror image (1), and a *lookup* is one tuple in one view.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats, Ints
from engine.compilable import compilable
from engine.games.bitboards import COLUMN_COUNT, ROW_COUNT, Bitboards, get_height
from engine.games.connect_four import get_discs
from policies.compilation.vectors import (
    copy_vectors,
    is_aligned,
    load_vector,
    store_vector,
)
from policies.core.model import Weights
from policies.models.n_tuples import (
    CELL_STATE_COUNT,
    HIDDEN_UNIT_COUNT,
    TUPLE_STATE_COUNT,
    TUPLES,
    NTuples,
)

# [lookup] -> its cells. Its view is `lookup % 2`.
LOOKUP_CELLS = [
    cells
    for line in TUPLES
    for cells in (list(line), [(COLUMN_COUNT - 1 - column, row) for column, row in line])
]


class Network(NamedTuple):
    tables: Floats  # [index, hidden unit]
    output: Floats  # [the player who has just moved, hidden unit]


def _create_index_arrays() -> tuple[Ints, Ints]:
    """Return `EMPTY_INDICES` and `INCREMENTS`.

    Each cell is a digit of an index: 0 if empty, 1 if playable, and 2 + its owner otherwise.
    """
    empty_indices = TUPLE_STATE_COUNT * np.arange(len(TUPLES), dtype=np.uint32).repeat(2)
    increments = np.zeros((2, COLUMN_COUNT, ROW_COUNT, len(LOOKUP_CELLS)), np.uint32)
    for lookup, cells in enumerate(LOOKUP_CELLS):
        for digit, (column, row) in enumerate(cells):
            digit_value = CELL_STATE_COUNT**digit
            for player in (0, 1):
                increments[player, column, row, lookup] += (1 + player) * digit_value
            if row == 0:
                empty_indices[lookup] += digit_value
            else:
                increments[:, column, row - 1, lookup] += digit_value  # makes this cell playable
    return empty_indices, increments


# [lookup] -> its index on the empty board; [player, column, row, lookup] -> what that disc adds.
# They are unsigned, so that compiled code need not check for negative indices.
EMPTY_INDICES, INCREMENTS = _create_index_arrays()
# [column, row, view] -> its lookups, first those that a disc changes; [column, row] -> how many.
CHANGED_LOOKUPS = np.stack(
    [2 * np.argsort(INCREMENTS[0, :, :, view::2] == 0, kind="stable") + view for view in (0, 1)],
    axis=2,
).astype(np.uint8)
CHANGE_COUNTS = np.count_nonzero(INCREMENTS[0, :, :, ::2], axis=-1)


def create_initial_weights(rng: Generator) -> Weights:
    """Return random tables, and output weights of which half are positive and half negative."""
    shapes = NTuples().get_weight_shapes()
    signs = (-1.0) ** np.indices(shapes["output"]).sum(axis=0)
    return {
        "tables": 0.06 * (rng.random(shapes["tables"], np.float32) - 0.5),
        "output": (signs / math.sqrt(HIDDEN_UNIT_COUNT)).astype(np.float32),
    }


def copy_weights(weights: Weights) -> Weights:
    return {name: copy_vectors(vectors) for name, vectors in weights.items()}


def create_network(weights: Weights) -> Network:
    """Create a network that shares the arrays of `weights` if they are aligned, or copies them."""
    return Network(**weights if all(map(is_aligned, weights.values())) else copy_weights(weights))


def compute_game_indices(moves: str) -> Ints:
    """Return the table index of each [number of moves made, lookup] in the game `moves`."""
    discs = [INCREMENTS[player, *cell] for cell, player in get_discs(moves).items()]
    return np.cumsum([EMPTY_INDICES, *discs], axis=0, dtype=np.uint32)


def compute_values(network: Network, players: Ints, indices: Ints) -> Floats:
    """Return V of each afterstate, from the `players` who have just moved and its `indices`."""
    values, chunk_size = np.zeros(len(indices)), 8  # the entries of a chunk stay in the cache
    for start in range(0, len(indices), chunk_size):
        chunk = slice(start, start + chunk_size)
        entries = network.tables.take(indices[chunk].T, axis=0)
        hidden = entries.reshape(len(TUPLES), 2, *entries.shape[1:]).sum(axis=0)
        by_view = (np.maximum(hidden, 0) * network.output[players[chunk]]).sum(axis=-1)
        values[chunk] = by_view[0] + by_view[1]
    return np.tanh(values)


def compute_contributions(network: Network, moves: str) -> Floats:
    """Return each lookup's share of z after `moves`, through the active hidden units."""
    entries = network.tables[compute_game_indices(moves)[-1]].reshape(len(TUPLES), 2, -1)
    output = network.output[(len(moves) - 1) % 2] * (entries.sum(axis=0) > 0)
    contributions: Floats = (entries * output).sum(axis=-1).ravel()
    return contributions


def get_increments(board: Bitboards, column: int) -> Ints:
    """Return what a move in `column` adds to the table index of each lookup of `board`."""
    increments: Ints = INCREMENTS[board.move_count % 2, column, get_height(board, column)]
    return increments


# The same network for compiled loops. `hidden[slot, view]` holds h for several boards.


@compilable
def advance_indices(indices: Ints, board: Bitboards, column: int) -> None:
    """Change `indices` from those of `board` to those after a move in `column`."""
    player, row = board.move_count & 1, get_height(board, column)
    for lookup in range(len(indices)):
        indices[lookup] += INCREMENTS[player, column, row, lookup]


@compilable
def compute_hidden(network: Network, indices: Ints, hidden: Floats, slot: int) -> None:
    for view in range(2):
        total = load_vector(network.tables, indices[view])
        for lookup in range(view + 2, len(indices), 2):
            total += load_vector(network.tables, indices[lookup])
        store_vector(hidden, (slot, view), total)


@compilable
def sum_entries_after_move(
    network: Network,
    board: Bitboards,
    column: int,
    view: int,
    indices: Ints,
    hidden: Floats,
    slot: int,
) -> Floats:
    """Return h in `view` after a move in `column`, and store it in `hidden[slot + 1 + column]`.

    `indices` and `hidden[slot]` are those of `board`.
    """
    player, row = board.move_count & 1, get_height(board, column)
    total = load_vector(hidden, (slot, view))
    for change in range(CHANGE_COUNTS[column, row]):
        lookup = CHANGED_LOOKUPS[column, row, view, change]
        old = indices[lookup]
        new = old + INCREMENTS[player, column, row, lookup]
        total += load_vector(network.tables, new) - load_vector(network.tables, old)
    store_vector(hidden, (slot + 1 + column, view), total)
    return total
