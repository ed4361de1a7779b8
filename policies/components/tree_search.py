"""Monte Carlo tree search for a two-player game (Sutton and Barto, section 8.11), guided by values.

A simulation descends from the root by AlphaZero's rule,

    argmax over a of  Q(s, a) + c P(s, a) √N(s) / (1 + N(s, a))

and adds one position. There is no rollout: a new move's Q is its learned value, and P is a softmax
of those values. Move orders that reach the same position share its node. Results that follow from
the rules are backed up exactly, so the search can prove a win, a draw or a loss. Nothing is random.
"""

import math
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from engine.arrays import Ints
from engine.compilable import compilable

EXPLORATION = 1.5  # c
PRIOR_TEMPERATURE = 0.3
MAX_SHARE = 0.3  # of the best move in a position's value; the rest is the mean over its visits

# Results, for the player to move. An illegal move is worse than any of them.
ILLEGAL, LOSS, DRAW, WIN, UNPROVEN = -2, -1, 0, 1, 2
ROOT = 1  # node 0 stands for none

EDGE = np.dtype(
    [("value", "f4"), ("prior", "f4"), ("visits", "i4"), ("child", "i4"), ("result", "i1")],
    align=True,
)


class Tree(NamedTuple):
    edges: np.ndarray  # [node, action] -> EDGE
    keys: Ints  # [node] -> the key of its position
    players: Ints  # [node] -> the player to move
    slots: Ints  # a hash table of nodes, by key
    node_count: Ints  # one number, in an array so that compiled code can change it
    path: Ints  # [depth] -> the node and the action, in the present simulation

    @classmethod
    def allocate_tree(cls, simulation_count: int, action_count: int) -> Self:
        capacity = ROOT + 1 + simulation_count
        return cls(
            np.zeros((capacity, action_count), EDGE),
            np.zeros(capacity, np.int64),
            np.zeros(capacity, np.int8),
            np.zeros(2 * capacity + 1, np.int32),
            np.array([ROOT]),
            np.zeros((capacity, 2), np.int64),
        )


class SearchSpace(Protocol):
    """A game and its learned values. With a `NamedTuple` of arrays, the search can be compiled."""

    def start_simulation(self) -> Any:
        """Return the root's state. Each later call has the state that the last one returned."""

    def apply_action(self, state: Any, action: int) -> Any: ...

    def identify_state(self, state: Any) -> tuple[int, int]:
        """Return a key that only `state` has, and the player to move."""

    def evaluate_actions(self, state: Any, tree: Tree, node: int) -> None:
        """Set the "result" of each edge of `node`, and the "value" if that is `UNPROVEN`."""


@compilable
def find_slot(tree: Tree, key: int) -> int:
    """Return the slot that holds the node with `key`, or the empty one where it belongs."""
    slot = key % 2_147_483_629 * 48_271 % len(tree.slots)  # a prime mixes all the bits
    while tree.slots[slot] and tree.keys[tree.slots[slot]] != key:
        slot = (slot + 1) % len(tree.slots)
    return slot


@compilable
def add_node(space: SearchSpace, tree: Tree, state: Any) -> int:
    """Add a node for `state`, with the values and priors of its moves, and return it."""
    node = int(tree.node_count[0])
    tree.node_count[0] += 1
    tree.keys[node], tree.players[node] = space.identify_state(state)
    space.evaluate_actions(state, tree, node)
    prior_sum = 0.0
    for action in range(tree.edges.shape[1]):
        edge = tree.edges[node, action]
        if edge["result"] != UNPROVEN:
            edge["value"] = edge["result"]
        edge["prior"] = math.exp(float(edge["value"]) / PRIOR_TEMPERATURE)
        prior_sum += float(edge["prior"])
    for action in range(tree.edges.shape[1]):
        tree.edges[node, action]["prior"] /= prior_sum
    return node


@compilable
def select_action(tree: Tree, node: int) -> int:
    visit_count = 1
    for action in range(tree.edges.shape[1]):
        visit_count += tree.edges[node, action]["visits"]
    scale = EXPLORATION * math.sqrt(visit_count)
    best_action, best_score = -1, 0.0
    for action in range(tree.edges.shape[1]):
        edge = tree.edges[node, action]
        score = edge["value"] + scale * edge["prior"] / (1 + edge["visits"])
        if edge["result"] == UNPROVEN and (best_action < 0 or score > best_score):
            best_action, best_score = action, score
    return best_action


@compilable
def evaluate_node(tree: Tree, node: int) -> tuple[int, float]:
    """Return the result and the value of `node`, for the player to move."""
    result, best_value, value_sum, weight_sum = LOSS, -1.0, 0.0, 0
    floor = -1.0
    for action in range(tree.edges.shape[1]):
        edge = tree.edges[node, action]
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


def run_simulations(space: SearchSpace, tree: Tree, count: int) -> int:
    """Add `count` simulations to `tree`, or fewer if they prove the root. Return its result."""
    result = UNPROVEN
    for _ in range(count):
        state, node, depth = space.start_simulation(), ROOT if tree.node_count[0] > ROOT else 0, 0
        # Descend to a position that is new, or that another move order has proven.
        while True:
            if not node:
                slot = find_slot(tree, space.identify_state(state)[0])
                is_new = not tree.slots[slot]
                if is_new:
                    tree.slots[slot] = add_node(space, tree, state)
                node = tree.slots[slot]
                if depth:
                    tree.edges[tree.path[depth - 1, 0], tree.path[depth - 1, 1]]["child"] = node
                if is_new:
                    break
            if evaluate_node(tree, node)[0] != UNPROVEN:
                break
            action = select_action(tree, node)
            tree.path[depth, 0], tree.path[depth, 1] = node, action
            state, node = space.apply_action(state, action), tree.edges[node, action]["child"]
            depth += 1
        # Back up. What is good for one player is as bad for the other.
        result, value = evaluate_node(tree, node)
        for step in range(depth - 1, -1, -1):
            sign = 1 if tree.players[node] == tree.players[tree.path[step, 0]] else -1
            node = tree.path[step, 0]
            edge = tree.edges[node, tree.path[step, 1]]
            edge["visits"] += 1
            edge["value"] = sign * value
            edge["result"] = UNPROVEN if result == UNPROVEN else sign * result
            result, value = evaluate_node(tree, node)
        if result != UNPROVEN:
            break
    return result
