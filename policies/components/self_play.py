"""The arrays and vector kernels with which an n-tuple network learns from one game."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.compilable import compilable
from engine.games.bitboards import (
    COLUMN_COUNT,
    Bitboards,
    drop_disc,
    get_height,
)
from engine.games.connect_four import CELL_COUNT
from policies.compilation.vectors import (
    allocate_vectors,
    load_vector,
    store_vector,
)
from policies.components.n_tuples import (
    CHANGE_COUNTS,
    CHANGED_LOOKUPS,
    EMPTY_INDICES,
    Network,
    advance_indices,
    compute_hidden,
)

MOVE = np.dtype(
    [
        ("uniform", "f8"),  # drawn beforehand, so that the threads share no generator
        ("is_opening", "?"),  # whether it is random whatever ε is
        ("column", "i8"),
        ("explored", "?"),
        ("is_learned", "?"),  # false for the last two of a game, whose values the rules give
        ("value", "f8"),  # V of its afterstate
        ("best_value", "f8"),  # V of the best move, even if it made another
        ("target", "f8"),
    ],
    align=True,
)
Move = Any  # one record of the type MOVE
Moves = NDArray[Any]  # [move] -> MOVE


class Workspace(NamedTuple):
    """One thread's arrays for the game in progress."""

    indices: Ints  # [lookup]
    start_moves: Ints  # [lookup] -> the move at which it took its present index
    hidden: Floats  # [number of moves made, view] -> h. Later slots hold the candidate moves'.
    step_sums: Floats  # [number of moves made, view] -> the sum of the steps of h for those moves

    @classmethod
    def allocate_workspace(cls) -> Self:
        hidden, step_sums = allocate_vectors(2, CELL_COUNT + COLUMN_COUNT, 2)
        return cls(EMPTY_INDICES.copy(), EMPTY_INDICES.copy(), hidden, step_sums)


@compilable
def select_random_column(columns: int, uniform: float) -> int:
    """Select a column of the bit mask `columns`, given a `uniform` draw from 0 to below 1."""
    count = 0
    for column in range(COLUMN_COUNT):
        count += columns >> column & 1
    remaining, selected = uniform * count, 0
    for column in range(COLUMN_COUNT):
        if columns >> column & 1 and remaining >= 0:
            remaining, selected = remaining - 1, column
    return selected


@compilable
def start_game(network: Network, workspace: Workspace) -> Bitboards:
    """Return the empty board, and store its indices and its h in `workspace`."""
    for lookup in range(len(workspace.indices)):
        workspace.indices[lookup] = EMPTY_INDICES[lookup]
    board = Bitboards(0, 0, 0)
    compute_hidden(network, workspace.indices, workspace.hidden, board.move_count)
    return board


@compilable
def make_move(workspace: Workspace, board: Bitboards, move: Move) -> Bitboards:
    """Return `board` after `move`, and keep the indices and h of that afterstate in `workspace`."""
    slot, column = board.move_count + 1, move["column"]
    if move["is_learned"]:  # otherwise no h was computed, and none is needed
        for view in range(2):
            hidden = load_vector(workspace.hidden, (slot + column, view))
            store_vector(workspace.hidden, (slot, view), hidden)
        advance_indices(workspace.indices, board, column)
    return drop_disc(board, column)


@compilable
def queue_entry_step(workspace: Workspace, move_index: int, view: int, step: Floats) -> None:
    """Record `step` for every entry that `view` selects after the move `move_index`."""
    total = load_vector(workspace.step_sums, (move_index, view)) + step
    store_vector(workspace.step_sums, (move_index + 1, view), total)


@compilable
def apply_entry_steps(
    network: Network, workspace: Workspace, moves: Moves, move_count: int
) -> None:
    """Add the queued steps of the first `move_count` of `moves` to the tables of `network`.

    An entry is part of h for many moves in a row. So the game is replayed, and an entry gets the
    sum of those moves' steps at once: when a move replaces it, or at the end.
    """
    indices, start_moves, _, step_sums = workspace
    board = Bitboards(0, 0, 0)
    for lookup in range(len(indices)):
        indices[lookup], start_moves[lookup] = EMPTY_INDICES[lookup], 0
    for number in range(move_count + 1):
        column, is_end = moves[number]["column"], number == move_count
        row = get_height(board, column)
        for view in range(2):
            for change in range(len(indices) // 2 if is_end else CHANGE_COUNTS[column, row]):
                lookup = CHANGED_LOOKUPS[column, row, view, change]
                earlier_steps = load_vector(step_sums, (start_moves[lookup], view))
                step = load_vector(step_sums, (number, view)) - earlier_steps
                entry = load_vector(network.tables, indices[lookup])
                store_vector(network.tables, indices[lookup], entry + step)
                start_moves[lookup] = number
        advance_indices(indices, board, column)
        board = drop_disc(board, column)
