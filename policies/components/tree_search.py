"""Monte Carlo tree search for Connect Four (Sutton and Barto, section 8.11), guided by values.

A simulation descends from the root by AlphaZero's rule,

    argmax over a of  Q(s, a) + c P(s, a) √N(s) / (1 + N(s, a))

and adds one position. There is no rollout: a new move's Q is its learned value, and P is a softmax
of those values. Move orders that reach the same position share its node. Results that follow from
the rules are backed up exactly, so the search can prove a win, a draw or a loss. Nothing is random.
"""

import math
from typing import NamedTuple, Self

import numpy as np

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
from engine.games.connect_four import CELL_COUNT
from policies.compilation.vectors import (
    allocate_vectors,
)
from policies.components.n_tuples import (
    EMPTY_INDICES,
    Network,
    advance_indices,
    compute_hidden,
    evaluate_move,
)

EXPLORATION = 1.5  # c
PRIOR_TEMPERATURE = 0.3
MAX_SHARE = 0.3  # of the best move in a position's value; the rest is the mean over its visits

# Results, for the player to move. A full column is worse than any of them.
ILLEGAL, LOSS, DRAW, WIN, UNPROVEN = -2, -1, 0, 1, 2
ROOT = 1  # node 0 stands for none

EDGE = np.dtype(
    [("value", "f4"), ("prior", "f4"), ("visits", "i4"), ("child", "i4"), ("result", "i1")],
    align=True,
)


class Tree(NamedTuple):
    edges: np.ndarray  # [node, column] -> EDGE
    keys: Ints  # [node] -> the key of its position
    slots: Ints  # a hash table of nodes, by key
    node_count: Ints  # one number, in an array so that compiled code can change it
    path: Ints  # [depth] -> the node and the column, in the present simulation
    indices: Ints  # [lookup], for the position that the present simulation has reached
    hidden: Floats  # h for that position, and for its afterstates

    @classmethod
    def allocate_tree(cls, simulation_count: int) -> Self:
        capacity = ROOT + 1 + simulation_count
        return cls(
            np.zeros((capacity, COLUMN_COUNT), EDGE),
            np.zeros(capacity, np.int64),
            np.zeros(2 * capacity + 1, np.int32),
            np.array([ROOT]),
            np.zeros((CELL_COUNT, 2), np.int64),
            EMPTY_INDICES.copy(),
            allocate_vectors(1 + COLUMN_COUNT, 2),
        )


@compilable
def get_immediate_result(board: Bitboards, legal: int, winning: int, safe: int, column: int) -> int:
    """What the rules say of a move, given these sets of columns of `board`."""
    if not legal >> column & 1:
        return ILLEGAL
    if winning:
        return WIN if winning >> column & 1 else UNPROVEN
    if not safe >> column & 1:
        return LOSS
    return DRAW if board.move_count >= CELL_COUNT - 2 else UNPROVEN


def list_immediate_results(board: Bitboards) -> list[int]:
    sets = find_legal_columns(board), find_winning_columns(board), find_safe_columns(board)
    return [get_immediate_result(board, *sets, column) for column in range(COLUMN_COUNT)]


@compilable
def find_slot(tree: Tree, board: Bitboards) -> int:
    """The slot that holds the node of `board`, or the empty one where it belongs."""
    key = get_key(board)
    slot = key % 2_147_483_629 * 48_271 % len(tree.slots)  # a prime mixes all the columns
    while tree.slots[slot] and tree.keys[tree.slots[slot]] != key:
        slot = (slot + 1) % len(tree.slots)
    return slot


@compilable
def add_node(tree: Tree, network: Network, board: Bitboards) -> int:
    """Give each move its result if the rules decide it, and otherwise its learned value."""
    node = int(tree.node_count[0])
    tree.node_count[0] += 1
    tree.keys[node] = get_key(board)
    legal, winning = find_legal_columns(board), find_winning_columns(board)
    safe = find_safe_columns(board)
    compute_hidden(network, tree.indices, tree.hidden, 0)
    prior_sum = 0.0
    for column in range(COLUMN_COUNT):
        edge = tree.edges[node, column]
        edge["result"] = get_immediate_result(board, legal, winning, safe, column)
        if edge["result"] == UNPROVEN:
            z = evaluate_move(network, board, column, tree.indices, tree.hidden, 0)
            edge["value"] = math.tanh(z)
        else:
            edge["value"] = edge["result"]
        edge["prior"] = math.exp(float(edge["value"]) / PRIOR_TEMPERATURE)
        prior_sum += float(edge["prior"])
    for column in range(COLUMN_COUNT):
        tree.edges[node, column]["prior"] /= prior_sum
    return node


@compilable
def select_column(tree: Tree, node: int) -> int:
    visit_count = 1
    for column in range(COLUMN_COUNT):
        visit_count += tree.edges[node, column]["visits"]
    scale = EXPLORATION * math.sqrt(visit_count)
    best_column, best_score = -1, 0.0
    for column in range(COLUMN_COUNT):
        edge = tree.edges[node, column]
        score = edge["value"] + scale * edge["prior"] / (1 + edge["visits"])
        if edge["result"] == UNPROVEN and (best_column < 0 or score > best_score):
            best_column, best_score = column, score
    return best_column


@compilable
def evaluate_node(tree: Tree, node: int) -> tuple[int, float]:
    """Its result and its value, for the player to move."""
    result, best_value, value_sum, weight_sum = LOSS, -1.0, 0.0, 0
    floor = -1.0
    for column in range(COLUMN_COUNT):
        edge = tree.edges[node, column]
        if edge["result"] == WIN:
            return WIN, 1.0
        if edge["result"] == DRAW:
            floor = 0.0
        if edge["result"] >= DRAW:
            result = max(result, edge["result"])
            best_value = max(best_value, edge["value"])
            value_sum += edge["visits"] * edge["value"]
            weight_sum += edge["visits"]
    if result != UNPROVEN:
        return result, float(result)
    mean_value = (value_sum + best_value) / (weight_sum + 1)
    return result, max(floor, MAX_SHARE * best_value + (1 - MAX_SHARE) * mean_value)


def run_simulations(
    tree: Tree, network: Network, root: Bitboards, root_indices: Ints, count: int
) -> int:
    """Return the root's result. Once that is proven, no further simulation runs."""
    result = UNPROVEN
    for _ in range(count):
        for lookup in range(len(root_indices)):
            tree.indices[lookup] = root_indices[lookup]
        board, node, depth = root, ROOT if tree.node_count[0] > ROOT else 0, 0
        # Descend to a position that is new, or that another move order has proven.
        while True:
            if not node:
                slot = find_slot(tree, board)
                is_new = not tree.slots[slot]
                if is_new:
                    tree.slots[slot] = add_node(tree, network, board)
                node = tree.slots[slot]
                if depth:
                    tree.edges[tree.path[depth - 1, 0], tree.path[depth - 1, 1]]["child"] = node
                if is_new:
                    break
            if evaluate_node(tree, node)[0] != UNPROVEN:
                break
            column = select_column(tree, node)
            tree.path[depth, 0], tree.path[depth, 1] = node, column
            advance_indices(tree.indices, board, column)
            board, node = drop_disc(board, column), tree.edges[node, column]["child"]
            depth += 1
        # Back up. What is good for one player is as bad for the other.
        result, value = evaluate_node(tree, node)
        for step in range(depth - 1, -1, -1):
            node = tree.path[step, 0]
            edge = tree.edges[node, tree.path[step, 1]]
            edge["visits"] += 1
            edge["value"] = -value
            edge["result"] = UNPROVEN if result == UNPROVEN else -result
            result, value = evaluate_node(tree, node)
        if result != UNPROVEN:
            break
    return result
