"""Games between agents."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from engine.settings import SettingSpec
from policies.components.tree_search import LOSS, WIN
from policies.games.analysis import Analysis
from policies.games.policy import GamePolicy

MATCH_SIMULATIONS = 1000
_GAMES = SettingSpec("games", int, "The length of a match.", 1, 1_000_000)


class Player(NamedTuple):
    policy: GamePolicy
    simulations: int = 0
    sees_threats: bool = True  # if not, it ignores the rule that it must block
    tolerance: float = 0.0  # it also plays moves whose values are this close to the best

    def analyze_position(self, state: Any) -> Analysis:
        return self.policy.analyze_position(state, self.simulations)

    def ignores_threat(self, analysis: Analysis) -> bool:
        """Return whether this player moves at random, because `analysis` shows a threat."""
        results = [move.result for move in analysis.moves.values()]
        return not self.sees_threats and LOSS in results and WIN not in results

    def list_choices(self, analysis: Analysis) -> list[int]:
        """Return the actions among which this player picks uniformly, given its `analysis`."""
        if self.ignores_threat(analysis):
            return list(analysis.moves)
        best = analysis.moves[analysis.best_actions[0]]
        close_actions = [
            action
            for action, move in analysis.moves.items()
            if move.result is best.result is None
            and abs(move.search_value - best.search_value) < self.tolerance
            and move.visits >= best.visits / 2
        ]
        return sorted({*analysis.best_actions, *close_actions})


class Match(NamedTuple):
    first_wins: int
    second_wins: int
    draws: int


def get_default_game_count(policy: GamePolicy) -> int:
    """Return the length of a match, which is shorter for a `policy` that searches."""
    return 100 if policy.default_simulations else 1000


def play_match(first: Player, second: Player, game_count: int, seed: int | None = None) -> Match:
    """Play `game_count` games of `first` against `second`. One `seed` gives one set of openings.

    The games advance together, so those that reach the same state share one analysis.
    """
    _GAMES.validate_value(game_count)
    game, rng = first.policy.task.game, np.random.default_rng(seed)
    counts, move_count = Counter({game.get_initial_state(): game_count}), 0
    returns: Counter[int] = Counter()
    while counts:
        next_counts: Counter[Any] = Counter()
        for state, count in counts.items():
            if not (actions := game.get_legal_actions(state)):
                returns[game.get_returns(state)[0]] += count
                continue
            if move_count >= first.policy.opening_length:
                player = (first, second)[game.get_current_player(state)]
                actions = player.list_choices(player.analyze_position(state))
            shares = rng.multinomial(count, [1 / len(actions)] * len(actions)).tolist()
            for action, share in zip(actions, shares, strict=True):
                next_counts[game.apply_action(state, action)] += share
        counts, move_count = +next_counts, move_count + 1  # `+` drops the states with no games
    return Match(returns[1], returns[-1], returns[0])
