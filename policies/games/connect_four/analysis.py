"""What a network, with or without search, makes of one position."""

from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.games.bitboards import COLUMN_COUNT, Bitboards
from engine.games.connect_four import ConnectFour, parse_unfinished_position
from engine.settings import SettingSpec
from policies.compilation.compiler import compile_function
from policies.components.n_tuples import (
    Network,
    compute_game_indices,
    compute_values,
    create_network,
    get_increments,
)
from policies.components.tree_search import (
    DRAW,
    ILLEGAL,
    LOSS,
    ROOT,
    UNPROVEN,
    WIN,
    Tree,
    list_immediate_results,
    run_simulations,
)
from policies.models.n_tuples import NTuples

DEFAULT_SIMULATIONS = 15_000
SIMULATIONS = SettingSpec("simulations", int, "The search for one move.", 0, 1_000_000)
_SIMULATIONS_PER_CALL = 1000  # a few milliseconds

ShouldStop = Callable[[], bool]

_compile_lock = Lock()


class ColumnAnalysis(NamedTuple):
    """Values and results are for the player to move."""

    learned_value: float  # or the result, for a move that ends the game within two moves
    search_value: float  # `learned_value` until the search visits it
    visits: int
    result: int | None  # if proven: 1 for a win, 0 for a draw, -1 for a loss


class Analysis(NamedTuple):
    columns: dict[int, ColumnAnalysis]  # the legal ones, by their number from 1
    best_columns: list[int]  # several if they are equal
    expected_line: list[int]  # columns, for both players in turn

    @property
    def value(self) -> float:
        """For the player to move."""
        return self.columns[self.best_columns[0]].search_value


def never_stop() -> bool:
    return False


def analyze_columns(network: Network, board: Bitboards, indices: Ints) -> dict[int, ColumnAnalysis]:
    """Without search, and without compiled code. `indices` are those of `board`."""
    results = list_immediate_results(board)
    actions = [action for action in range(COLUMN_COUNT) if results[action] != ILLEGAL]
    increments = np.array([get_increments(board, action) for action in actions])
    players = np.full(len(actions), board.move_count % 2)
    values = compute_values(network, players, indices + increments).tolist()
    return {
        action + 1: ColumnAnalysis(value, value, 0, None)
        if (result := results[action]) == UNPROVEN
        else ColumnAnalysis(float(result), float(result), 0, result)
        for action, value in zip(actions, values, strict=True)
    }


def find_best_columns(columns: dict[int, ColumnAnalysis]) -> list[int]:
    """A proven win; else the most visited, unless a proven draw is worth more. In a lost position,
    the most visited is the move that was hardest to refute."""

    def get_rank(column: ColumnAnalysis) -> tuple[float, ...]:
        return column.result == WIN, column.result != LOSS, column.visits, column.search_value

    draws = {number: each for number, each in columns.items() if each.result == DRAW}
    others = {number: each for number, each in columns.items() if each.result != DRAW}
    best = max(others.values(), key=get_rank, default=None)
    if best is None or (draws and best.search_value < 0):
        return list(draws)
    return [number for number, each in others.items() if get_rank(each) == get_rank(best)]


def analyze_position(
    network: Network,
    moves: str,
    simulations: int,
    should_stop: ShouldStop = never_stop,
) -> Analysis:
    """The search ends early if it proves the position's result, or if `should_stop()`."""
    SIMULATIONS.validate_value(simulations)
    board, indices = parse_unfinished_position(moves), compute_game_indices(moves)[-1]
    columns = analyze_columns(network, board, indices)
    if not simulations:
        best_columns = find_best_columns(columns)
        return Analysis(columns, best_columns, best_columns[:1])

    search, tree = compile_search(), Tree.allocate_tree(simulations)
    # One more than `simulations`, since the first only adds the root.
    for start in range(0, simulations + 1, _SIMULATIONS_PER_CALL):
        count = min(_SIMULATIONS_PER_CALL, simulations + 1 - start)
        if search(tree, network, board, indices, count) != UNPROVEN or should_stop():
            break
    columns = {
        number: searched._replace(learned_value=columns[number].learned_value)
        for number, searched in _read_node(tree, ROOT).items()
    }
    line, node = [], ROOT
    while node:
        line.append(find_best_columns(_read_node(tree, node))[0])
        node = tree.edges[node, line[-1] - 1]["child"]
    position = moves + "".join(map(str, line))
    if ConnectFour().get_legal_actions(position):  # the tree omits moves that end the game
        line += analyze_position(network, position, 0).expected_line
    return Analysis(columns, find_best_columns(columns), line)


def _read_node(tree: Tree, node: int) -> dict[int, ColumnAnalysis]:
    edges = tree.edges[node][["value", "visits", "result"]].tolist()
    return {
        number: ColumnAnalysis(value, value, visits, None if result == UNPROVEN else result)
        for number, (value, visits, result) in enumerate(edges, 1)
        if result != ILLEGAL
    }


def compile_search() -> Callable[[Tree, Network, Bitboards, Ints, int], int]:
    """`run_simulations` as machine code, for any network. Any thread may call it."""
    with _compile_lock:
        return _compile_search_once()


@cache
def _compile_search_once() -> Callable[[Tree, Network, Bitboards, Ints, int], int]:
    network = create_network(
        {name: np.zeros(shape) for name, shape in NTuples().get_weight_shapes().items()}
    )
    tree = Tree.allocate_tree(1)
    arguments = tree, network, Bitboards(0, 0, 0), tree.indices, 1
    return compile_function(run_simulations, *arguments)
