"""Connect Four and its network as a `SearchSpace` that can be compiled."""

import math
from functools import partial
from typing import NamedTuple

from engine.arrays import Floats, Ints
from engine.compilable import compilable
from engine.games.bitboards import (
    COLUMN_COUNT,
    Bitboards,
    drop_disc,
    find_legal_columns,
    find_safe_columns,
    find_winning_columns,
    get_key,
)
from engine.games.connect_four import CELL_COUNT, parse_unfinished_position
from policies.algorithms.self_play.n_tuple_td import compute_z
from policies.compilation.compiler import compile_function
from policies.compilation.vectors import allocate_vectors
from policies.components.n_tuples import (
    Network,
    advance_indices,
    compute_game_indices,
    compute_hidden,
)
from policies.components.tree_search import (
    DRAW,
    ILLEGAL,
    LOSS,
    UNPROVEN,
    WIN,
    Tree,
    run_simulations,
)
from policies.games.policy import Search


@compilable
def find_column_sets(board: Bitboards) -> tuple[int, int, int]:
    return find_legal_columns(board), find_winning_columns(board), find_safe_columns(board)


@compilable
def get_immediate_result(board: Bitboards, sets: tuple[int, int, int], column: int) -> int:
    """Return what the rules say of a move in `column`, given `find_column_sets(board)`."""
    legal, winning, safe = sets
    if not legal >> column & 1:
        return ILLEGAL
    if winning:
        return WIN if winning >> column & 1 else UNPROVEN
    if not safe >> column & 1:
        return LOSS
    return DRAW if board.move_count >= CELL_COUNT - 2 else UNPROVEN


class ConnectFourSpace(NamedTuple):
    network: Network
    root: Bitboards
    root_indices: Ints  # [lookup]
    indices: Ints  # [lookup], for the position that the present simulation has reached
    hidden: Floats  # h for that position, and for its afterstates

    def start_simulation(self) -> Bitboards:
        for lookup in range(len(self.indices)):
            self.indices[lookup] = self.root_indices[lookup]
        return self.root

    def apply_action(self, state: Bitboards, action: int) -> Bitboards:
        advance_indices(self.indices, state, action)
        return drop_disc(state, action)

    def identify_state(self, state: Bitboards) -> tuple[int, int]:
        return get_key(state), state.move_count & 1

    def evaluate_actions(self, state: Bitboards, tree: Tree, node: int) -> None:
        sets = find_column_sets(state)
        compute_hidden(self.network, self.indices, self.hidden, 0)
        for column in range(COLUMN_COUNT):
            edge = tree.edges[node, column]
            edge["result"] = get_immediate_result(state, sets, column)
            if edge["result"] == UNPROVEN:
                z = compute_z(self.network, state, column, self.indices, self.hidden, 0)
                edge["value"] = math.tanh(z)


def compile_search(network: Network, moves: str) -> Search:
    """Return `run_simulations` from the position `moves`, as machine code that uses `network`."""
    board, indices = parse_unfinished_position(moves), compute_game_indices(moves)[-1]
    hidden = allocate_vectors(1 + COLUMN_COUNT, 2)
    space = ConnectFourSpace(network, board, indices, indices.copy(), hidden)
    tree = Tree.allocate_tree(1, COLUMN_COUNT)
    return partial(compile_function(run_simulations, space, tree, 1), space)
