"""Opponents of rising strength from one run, and their Elo ratings."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from policies.core.checkpoint import Checkpoint
from policies.games.connect_four.analysis import DEFAULT_SIMULATIONS, ShouldStop, never_stop
from policies.games.connect_four.matches import Player, generate_opening, play_game
from policies.games.connect_four.policy import ConnectFourPolicy

FIRST_RATING = 400
# A name, the share of the run's gain in score that its checkpoint is nearest to, the search, and a
# `Player.tolerance`, without which a person could repeat one winning game for ever.
_LEVELS = (
    ("Beginner", 0.0, 0, 0.3),
    ("Novice", 0.0, 0, 0.3),
    ("Casual", 0.45, 0, 0.1),
    ("Skilled", 0.75, 0, 0.05),
    ("Expert", 1.0, 0, 0.03),
    ("Master", 1.0, 40, 0.03),
    ("Full strength", 1.0, DEFAULT_SIMULATIONS, 0.03),
)
LEVEL_COUNT = len(_LEVELS)
# Two levels play each opening from both sides. A slower search gets fewer openings.
_MIN_OPENINGS, _MAX_OPENINGS, _SIMULATION_BUDGET = 3, 20, 30_000


class Level(NamedTuple):
    name: str
    episodes: int  # the games of training behind its checkpoint
    player: Player


def list_levels(history: list[Checkpoint]) -> list[Level]:
    """From weakest to strongest. The first is the untrained checkpoint, overlooking threats."""
    first_score, final_score = history[0].info.score or 0, history[-1].info.score or 0
    levels: list[Level] = []
    for name, share, simulations, tolerance in _LEVELS:
        score = first_score + share * (final_score - first_score)
        candidates = history if share < 1 else history[-1:]
        checkpoint = min(candidates, key=lambda each: abs((each.info.score or 0) - score))
        assert isinstance(checkpoint.policy, ConnectFourPolicy)
        player = Player(
            checkpoint.policy, simulations, sees_threats=bool(levels), tolerance=tolerance
        )
        levels.append(Level(name, checkpoint.info.episodes, player))
    return levels


def compute_rating_difference(points: float, game_count: int) -> float:
    """Elo's difference for a win worth 1 and a draw 0.5. One added draw keeps it finite."""
    share = (points + 0.5) / (game_count + 1)
    return 400 * math.log10(share / (1 - share))


def measure_ratings(
    levels: Sequence[Level], should_stop: ShouldStop = never_stop, seed: int = 0
) -> list[int] | None:
    """Each level plays the one below it, and is rated no lower. None if `should_stop()`."""
    rng, ratings = np.random.default_rng(seed), [float(FIRST_RATING)]
    for lower, upper in pairwise(level.player for level in levels):
        affordable_count = _SIMULATION_BUDGET // max(1, upper.simulations)
        opening_count, points = min(max(affordable_count, _MIN_OPENINGS), _MAX_OPENINGS), 0.0
        for opening in [generate_opening(rng) for _ in range(opening_count)]:
            for seat, (first, second) in enumerate(((upper, lower), (lower, upper))):
                winner = play_game(first, second, opening, rng, should_stop)
                points += 0.5 if winner is None else winner == seat
                if should_stop():
                    return None
        ratings.append(ratings[-1] + max(0, compute_rating_difference(points, 2 * opening_count)))
    return [round(rating) for rating in ratings]
