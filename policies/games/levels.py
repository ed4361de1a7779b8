"""Opponents of rising strength from one run, and Elo ratings."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from policies.core.checkpoint import Checkpoint, list_distinct_checkpoints
from policies.games.matches import Player, play_match
from policies.games.policy import GamePolicy

FIRST_RATING = 400
# The levels of a policy that searches. Each has a name, the share of the run's gain in score that
# its checkpoint is nearest to, its simulations (None for the policy's default), and a
# `Player.tolerance`, without which a person could repeat one winning game for ever.
NAMED_LEVELS = (
    ("Beginner", 0.0, 0, 0.3),
    ("Novice", 0.0, 0, 0.3),
    ("Casual", 0.45, 0, 0.1),
    ("Skilled", 0.75, 0, 0.05),
    ("Expert", 1.0, 0, 0.03),
    ("Master", 1.0, 40, 0.03),
    ("Full strength", 1.0, None, 0.03),
)
# Two levels play each opening from both sides. A slower search gets fewer openings.
_MIN_OPENINGS, _MAX_OPENINGS, _SIMULATION_BUDGET = 3, 20, 30_000
# Elo's K falls from the first to the second, so that a new player's rating moves quickly.
_FIRST_K, _FINAL_K, _PROVISIONAL_GAMES = 160, 32, 10


class Level(NamedTuple):
    name: str
    checkpoint: Checkpoint
    player: Player


def get_game_policy(checkpoint: Checkpoint) -> GamePolicy:
    assert isinstance(checkpoint.policy, GamePolicy)
    return checkpoint.policy


def list_levels(history: list[Checkpoint]) -> list[Level]:
    """Return the levels of a run's `history`, from weakest to strongest.

    A policy that searches has `NAMED_LEVELS`, of which the first ignores threats. Any other has a
    level for each distinct checkpoint.
    """
    if not (full_simulations := get_game_policy(history[-1]).default_simulations):
        return [
            Level(f"Level {number}", checkpoint, Player(get_game_policy(checkpoint)))
            for number, checkpoint in enumerate(list_distinct_checkpoints(history), 1)
        ]
    first_score, final_score = history[0].info.score or 0, history[-1].info.score or 0
    levels: list[Level] = []
    for name, share, simulations, tolerance in NAMED_LEVELS:
        score = first_score + share * (final_score - first_score)
        candidates = history if share < 1 else history[-1:]
        checkpoint = min(candidates, key=lambda each: abs((each.info.score or 0) - score))
        simulations = full_simulations if simulations is None else simulations
        player = Player(get_game_policy(checkpoint), simulations, bool(levels), tolerance)
        levels.append(Level(name, checkpoint, player))
    return levels


def compute_rating_difference(points: float, game_count: int) -> float:
    """Return Elo's difference for `points` in `game_count` games. An added draw keeps it finite."""
    share = (points + 0.5) / (game_count + 1)
    return 400 * math.log10(share / (1 - share))


def compute_rating_change(rating: int, opponent_rating: int, points: float, game_count: int) -> int:
    """Return Elo's change of `rating` for `points` of 1, 0.5 or 0, after `game_count` games."""
    expected_points = 1 / (1 + 10 ** ((opponent_rating - rating) / 400))
    k = _FINAL_K + (_FIRST_K - _FINAL_K) * max(0, 1 - game_count / _PROVISIONAL_GAMES)
    return round(k * (points - expected_points))


def measure_ratings(players: Sequence[Player]) -> list[int]:
    """Rate each of `players` by matches against the one before it, and no lower than that one."""
    ratings = [float(FIRST_RATING)]
    for seed, (lower, upper) in enumerate(pairwise(players)):
        affordable_count = _SIMULATION_BUDGET // max(1, upper.simulations)
        count = min(max(affordable_count, _MIN_OPENINGS), _MAX_OPENINGS)
        as_first = play_match(upper, lower, count, seed)
        as_second = play_match(lower, upper, count, seed)
        points = as_first.first_wins + as_second.second_wins
        points_with_draws = points + (as_first.draws + as_second.draws) / 2
        ratings.append(
            ratings[-1] + max(0, compute_rating_difference(points_with_draws, 2 * count))
        )
    return [round(rating) for rating in ratings]
