"""Games between Connect Four agents."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.games.connect_four import CELL_COUNT, ConnectFour, find_winner
from engine.settings import SettingSpec
from policies.components.tree_search import LOSS, WIN
from policies.games.connect_four.analysis import Analysis, ShouldStop, never_stop
from policies.games.connect_four.policy import ConnectFourPolicy
from policies.games.tictactoe.grading import Match

MATCH_SIMULATIONS = 1000
OPENING_LENGTH = 4  # random moves, without which two agents would repeat one game
_GAMES = SettingSpec("games", int, "The length of a match.", 1, 100_000)


class Player(NamedTuple):
    policy: ConnectFourPolicy
    simulations: int
    sees_threats: bool = True  # if not, it ignores the rule that it must block
    tolerance: float = 0.0  # it also plays moves whose values are this close to the best

    def ignores_threat(self, analysis: Analysis) -> bool:
        """Return whether this player moves at random, because `analysis` shows a threat."""
        results = [column.result for column in analysis.columns.values()]
        return not self.sees_threats and LOSS in results and WIN not in results

    def select_column(
        self, moves: str, rng: Generator, should_stop: ShouldStop = never_stop
    ) -> int:
        """A column from 1 to 7. `rng` chooses among the best."""
        analysis = self.policy.analyze_position(moves, self.simulations, should_stop)
        columns, best = analysis.columns, analysis.columns[analysis.best_columns[0]]
        if self.ignores_threat(analysis):
            return int(rng.choice(list(columns)))
        close_columns = [
            number
            for number, column in columns.items()
            if column.result is best.result is None
            and abs(column.search_value - best.search_value) < self.tolerance
            and column.visits >= best.visits / 2
        ]
        return int(rng.choice(sorted({*analysis.best_columns, *close_columns})))


def generate_opening(rng: Generator) -> str:
    return "".join(map(str, rng.integers(ConnectFour.action_count, size=OPENING_LENGTH) + 1))


def play_game(
    first: Player, second: Player, moves: str, rng: Generator, should_stop: ShouldStop = never_stop
) -> int | None:
    """Play on from `moves`, and return the winner: 0 for `first`, 1 for `second`."""
    while find_winner(moves) is None and len(moves) < CELL_COUNT:
        moves += str((first, second)[len(moves) % 2].select_column(moves, rng, should_stop))
    return find_winner(moves)


def play_games(first: Player, second: Player, game_count: int, seed: int | None = None) -> Match:
    """Each game begins with `OPENING_LENGTH` random moves."""
    _GAMES.validate_value(game_count)
    rng = np.random.default_rng(seed)
    wins = Counter(play_game(first, second, generate_opening(rng), rng) for _ in range(game_count))
    return Match(wins[0], wins[1], wins[None])
