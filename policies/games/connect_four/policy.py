"""A trained Connect Four agent. A position is a string of column digits, such as "4453"."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.environments.interfaces import BaseTask
from engine.games.bitboards import COLUMN_COUNT, Bitboards, drop_disc
from engine.games.connect_four import (
    CELL_COUNT,
    COLUMN_DIGITS,
    Cell,
    get_discs,
    parse_unfinished_position,
)
from policies.components.n_tuples import (
    EMPTY_INDICES,
    LOOKUP_CELLS,
    Network,
    compute_contributions,
    compute_game_indices,
    compute_values,
    create_network,
    get_increments,
)
from policies.components.tree_search import ILLEGAL, UNPROVEN, WIN
from policies.games.analysis import Analysis, MoveAnalysis, find_best_actions
from policies.games.connect_four.search import (
    compile_search,
    find_column_sets,
    get_immediate_result,
)
from policies.games.policy import GamePolicy, Search, ValueTerm
from policies.models.n_tuples import NTuples

DEFAULT_SIMULATIONS = 15_000


class SelfPlayPreview(NamedTuple):
    """A whole game of greedy self-play, without search."""

    moves: str
    values: list[float]  # [move] -> the learned value of its afterstate, for the first player


@dataclass(frozen=True, eq=False)
class ConnectFourPolicy(GamePolicy):
    default_simulations = DEFAULT_SIMULATIONS
    opening_length = 4

    model: NTuples

    @cached_property
    def network(self) -> Network:
        return create_network(self.weights)

    def __getstate__(self) -> dict[str, object]:
        """Omit `network`, which would double what is sent to another process."""
        return {name: value for name, value in vars(self).items() if name != "network"}

    def best_moves(self, moves: str, simulations: int = DEFAULT_SIMULATIONS) -> list[int]:
        """Return every column, from 1 to 7, that the policy might choose after `moves`."""
        return [action + 1 for action in self.analyze_position(moves, simulations).best_actions]

    def analyze_without_search(self, state: str) -> Analysis:
        board = parse_unfinished_position(state)
        return self._analyze_board(board, compute_game_indices(state)[-1])

    def _analyze_board(self, board: Bitboards, indices: Ints) -> Analysis:
        """Analyze `board`, whose lookups are `indices`. The rules look two moves ahead."""
        sets = find_column_sets(board)
        results = [get_immediate_result(board, sets, action) for action in range(COLUMN_COUNT)]
        actions = [action for action in range(COLUMN_COUNT) if results[action] != ILLEGAL]
        increments = np.array([get_increments(board, action) for action in actions])
        players = np.full(len(actions), board.move_count % 2)
        values = compute_values(self.network, players, indices + increments).tolist()
        moves = {
            action: MoveAnalysis(value, value)
            if (result := results[action]) == UNPROVEN
            else MoveAnalysis(float(result), float(result), 0, result)
            for action, value in zip(actions, values, strict=True)
        }
        best_actions = find_best_actions(moves)
        return Analysis(moves, best_actions, best_actions[:1])

    def create_search(self, state: str) -> Search:
        return compile_search(self.network, state)

    def explain_value(self, moves: str, count: int = 5) -> list[ValueTerm]:
        """Return the `count` largest terms of the value of `moves` to its last mover.

        The value is tanh of the sum of all the terms.
        """
        terms: dict[tuple[Cell, ...], float] = defaultdict(float)
        for cells, term in zip(
            LOOKUP_CELLS, compute_contributions(self.network, moves).tolist(), strict=True
        ):
            terms[tuple(sorted(cells))] += term  # each line is looked up in both views
        discs = {cell: self.task.player_names[owner] for cell, owner in get_discs(moves).items()}
        return [
            ValueTerm(list(cells), "".join(discs.get(cell, "·") for cell in cells), terms[cells])
            for cells in sorted(terms, key=lambda cells: -abs(terms[cells]))[:count]
        ]

    def play_greedy_game(self) -> SelfPlayPreview:
        board, indices = Bitboards(0, 0, 0), EMPTY_INDICES
        moves, values = "", []
        for index in range(CELL_COUNT):
            analysis = self._analyze_board(board, indices)
            action = analysis.best_actions[0]
            moves += COLUMN_DIGITS[action]
            values.append((-1) ** index * analysis.value)
            if analysis.moves[action].result == WIN:
                break
            indices = indices + get_increments(board, action)
            board = drop_disc(board, action)
        return SelfPlayPreview(moves, values)

    def create_preview(self, task: BaseTask) -> SelfPlayPreview:
        return self.play_greedy_game()
