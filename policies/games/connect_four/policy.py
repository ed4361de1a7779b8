"""A trained Connect Four agent, for both seats."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import BaseTask
from engine.games.bitboards import COLUMN_COUNT, Bitboards, drop_disc
from engine.games.connect_four import CELL_COUNT, Cell, ConnectFour
from policies.components.n_tuples import (
    EMPTY_INDICES,
    LOOKUP_CELLS,
    Network,
    compute_contributions,
    create_network,
    get_increments,
)
from policies.components.tree_search import WIN
from policies.core.policy import Policy
from policies.games.connect_four.analysis import (
    DEFAULT_SIMULATIONS,
    Analysis,
    ShouldStop,
    analyze_columns,
    analyze_position,
    find_best_columns,
    never_stop,
)
from policies.models.n_tuples import NTuples


class TupleContribution(NamedTuple):
    cells: list[Cell]
    contribution: float  # the value is tanh of the sum of all of them


class SelfPlayPreview(NamedTuple):
    """A whole game of greedy self-play, without search."""

    moves: str
    values: list[float]  # [move] -> the learned value of its afterstate, for the first player
    opening_values: dict[int, float]  # column -> its learned value on the empty board


@dataclass(frozen=True, eq=False)
class ConnectFourPolicy(Policy):
    model: NTuples

    @cached_property
    def network(self) -> Network:
        return create_network(self.weights)

    def __getstate__(self) -> dict[str, object]:
        """Without `network`, which would double what is sent to another process."""
        return {name: value for name, value in vars(self).items() if name != "network"}

    def analyze_position(
        self,
        moves: str,
        simulations: int = DEFAULT_SIMULATIONS,
        should_stop: ShouldStop = never_stop,
    ) -> Analysis:
        return analyze_position(self.network, moves, simulations, should_stop)

    def best_moves(self, moves: str, simulations: int = DEFAULT_SIMULATIONS) -> list[int]:
        """Every column, from 1 to 7, that it might choose for the side to move."""
        return self.analyze_position(moves, simulations).best_columns

    def get_action_values(self, observation: str) -> Floats:
        """`observation` is a position. The values are the learned ones, and -inf if illegal."""
        values = np.full(COLUMN_COUNT, -np.inf)
        for number, column in self.analyze_position(observation, 0).columns.items():
            values[number - 1] = column.learned_value
        return values

    def explain_value(self, moves: str, count: int = 5) -> list[TupleContribution]:
        """The `count` largest terms of the learned value of `moves`, for its last mover."""
        terms: dict[tuple[Cell, ...], float] = defaultdict(float)
        for cells, term in zip(
            LOOKUP_CELLS, compute_contributions(self.network, moves).tolist(), strict=True
        ):
            terms[tuple(sorted(cells))] += term  # each line is looked up in both views
        ranked = sorted(terms, key=lambda cells: -abs(terms[cells]))
        return [TupleContribution(list(cells), terms[cells]) for cells in ranked[:count]]

    def evaluate_game(
        self, moves: str, simulations: int = 0, should_stop: ShouldStop = never_stop
    ) -> list[float]:
        """[number of moves made] -> the position's value for the first player."""
        game = ConnectFour()
        is_over = not game.get_legal_actions(moves)
        values = [
            (-1) ** count * self.analyze_position(moves[:count], simulations, should_stop).value
            for count in range(len(moves) + 1 - is_over)
        ]
        return values + [float(game.get_returns(moves)[0])] * is_over

    def play_greedy_game(self) -> SelfPlayPreview:
        board, indices = Bitboards(0, 0, 0), EMPTY_INDICES
        opening = analyze_columns(self.network, board, indices)
        moves, values = "", []
        for move in range(CELL_COUNT):
            columns = analyze_columns(self.network, board, indices)
            best = find_best_columns(columns)[0]
            moves += str(best)
            values.append((-1) ** move * columns[best].learned_value)
            if columns[best].result == WIN:
                break
            indices = indices + get_increments(board, best - 1)
            board = drop_disc(board, best - 1)
        return SelfPlayPreview(
            moves, values, {number: each.learned_value for number, each in opening.items()}
        )

    def create_preview(self, task: BaseTask) -> SelfPlayPreview:
        return self.play_greedy_game()
