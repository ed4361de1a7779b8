"""One game of Connect Four that an n-tuple network plays against itself, and the update from it."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.compilable import compilable
from engine.games.bitboards import (
    COLUMN_COUNT,
    Bitboards,
    drop_disc,
    find_legal_columns,
    find_safe_columns,
    find_winning_columns,
    get_height,
)
from engine.games.connect_four import CELL_COUNT
from policies.compilation.vectors import (
    allocate_vectors,
    keep_where_positive,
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
    evaluate_move,
)

OUTPUT_STEP_SHARE = 0.05  # every move changes the output weights, so they take smaller steps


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
Moves = NDArray[Any]  # [move] -> MOVE


class Workspace(NamedTuple):
    """One thread's arrays for the game in progress."""

    indices: Ints  # [lookup]
    since: Ints  # [lookup] -> the move at which it took its present index
    hidden: Floats  # [number of moves made, view] -> h. Later slots hold the candidate moves'.
    steps: Floats  # [number of moves made, view] -> the sum of the steps of h for those moves

    @classmethod
    def allocate_workspace(cls) -> Self:
        hidden, steps = allocate_vectors(2, CELL_COUNT + COLUMN_COUNT, 2)
        return cls(EMPTY_INDICES.copy(), EMPTY_INDICES.copy(), hidden, steps)


@compilable
def select_random_column(columns: int, uniform: float) -> int:
    """A member of the set `columns`, given a `uniform` from 0 to below 1."""
    count = 0
    for column in range(COLUMN_COUNT):
        count += columns >> column & 1
    remaining, selected = uniform * count, 0
    for column in range(COLUMN_COUNT):
        if columns >> column & 1 and remaining >= 0:
            remaining, selected = remaining - 1, column
    return selected


@compilable
def play_game(network: Network, workspace: Workspace, moves: Moves, epsilon: float) -> int:
    """Fill `moves`, ε-greedily among those that do not lose at once, and return their number."""
    indices, _, hidden, _ = workspace
    board = Bitboards(0, 0, 0)
    for lookup in range(len(indices)):
        indices[lookup] = EMPTY_INDICES[lookup]
    compute_hidden(network, indices, hidden, board.move_count)
    for number in range(CELL_COUNT):
        move = moves[number]
        winning, safe = find_winning_columns(board), find_safe_columns(board)
        move["is_learned"] = not winning and safe != 0 and number < CELL_COUNT - 2
        probability = epsilon if move["is_learned"] and not move["is_opening"] else 1.0
        is_random = move["uniform"] < probability
        columns = winning or safe or find_legal_columns(board)
        column = select_random_column(columns, move["uniform"] / probability) if is_random else -1
        if move["is_learned"]:
            best_column, best_z, random_z = -1, 0.0, 0.0
            for candidate in range(COLUMN_COUNT):
                if safe >> candidate & 1:
                    z = evaluate_move(network, board, candidate, indices, hidden, number)
                    if best_column < 0 or z > best_z:
                        best_column, best_z = candidate, z
                    if candidate == column:
                        random_z = z
            column = column if is_random else best_column
            move["explored"] = column != best_column
            move["best_value"] = math.tanh(best_z)
            move["value"] = math.tanh(random_z) if is_random else move["best_value"]
            for view in range(2):
                after = load_vector(hidden, (number + 1 + column, view))
                store_vector(hidden, (number + 1, view), after)
            advance_indices(indices, board, column)
        else:
            move["best_value"] = 1.0 if winning else 0.0 if safe else -1.0
        move["column"] = column
        board = drop_disc(board, column)
        if winning:
            break
    return board.move_count


@compilable
def update_weights(
    network: Network, workspace: Workspace, moves: Moves, move_count: int, step_size: float
) -> None:
    """One gradient step towards the targets of the first `move_count` moves of that game."""
    indices, since, hidden, steps = workspace
    for number in range(move_count):
        step = step_size * (moves[number]["target"] - moves[number]["value"])
        for view in range(2):
            output, total = (
                load_vector(network.output, number & 1),
                load_vector(hidden, (number + 1, view)),
            )
            hidden_step = step * keep_where_positive(output, total)
            output_step = OUTPUT_STEP_SHARE * step * keep_where_positive(total, total)
            store_vector(
                steps, (number + 1, view), load_vector(steps, (number, view)) + hidden_step
            )
            store_vector(network.output, number & 1, output + output_step)

    # Replay the game. An entry of a table is part of h for many moves in a row, so it gets the sum
    # of their steps at once: when a move replaces it, or at the end.
    board = Bitboards(0, 0, 0)
    for lookup in range(len(indices)):
        indices[lookup], since[lookup] = EMPTY_INDICES[lookup], 0
    for number in range(move_count + 1):
        column, is_end = moves[number]["column"], number == move_count
        row = get_height(board, column)
        for view in range(2):
            for change in range(len(indices) // 2 if is_end else CHANGE_COUNTS[column, row]):
                lookup = CHANGED_LOOKUPS[column, row, view, change]
                change_sum = load_vector(steps, (number, view)) - load_vector(
                    steps, (since[lookup], view)
                )
                entry = load_vector(network.tables, indices[lookup])
                store_vector(network.tables, indices[lookup], entry + change_sum)
                since[lookup] = number
        advance_indices(indices, board, column)
        board = drop_disc(board, column)
