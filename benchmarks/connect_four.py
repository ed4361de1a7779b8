"""Connect Four's recipes on Pascal Pons' six public test sets, and against a perfect player.

    CONNECT_FOUR_SETS    the directory of the sets, as docs/connect-four.md describes them
    CONNECT_FOUR_SEEDS   how many seeds each recipe trains; by default 3 of `fast`, 1 of `strong`

Each figure is the median of the seeds. The perfect player is BitBully.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median
from time import process_time
from typing import NamedTuple

from benchmarks.measuring import BenchmarkRow, format_spread, measure_peak_megabytes, run_command
from engine.games.connect_four import ConnectFour, find_winner
from policies.games.connect_four.evaluator import compute_search_score, load_positions
from policies.games.connect_four.policy import DEFAULT_SIMULATIONS, ConnectFourPolicy
from policies.policy_file import read_run
from scripts.connect_four_positions import solve_columns

HARD_SETS = ("begin-hard", "begin-medium", "middle-medium")
EASY_SETS = ("begin-easy", "middle-easy", "end-easy")
GAME_COUNT = 100
VARIED_MOVE_COUNT = 12


class Targets(NamedTuple):
    seconds: float
    errors: tuple[float, ...]  # in percent, for `HARD_SETS` and then `EASY_SETS`
    wins: int


class Variant(NamedTuple):
    name: str
    policies: list[ConnectFourPolicy]  # one for each seed
    simulations: int


def select_perfect_column(moves: str, rng: Random) -> int:
    """It keeps a win or a draw. When lost, it delays the loss as long as it can; but for variety,
    early in the game it also takes any move that loses at most two turns sooner."""
    scores = solve_columns(moves)
    best = max(scores.values())
    tolerance = 2 if best < 0 and len(moves) < VARIED_MOVE_COUNT else 0
    return rng.choice(sorted(column for column in scores if scores[column] >= best - tolerance))


def count_wins(policy: ConnectFourPolicy, simulations: int) -> int:
    """Of `GAME_COUNT` games that `policy` begins, all different unless it leaves too few."""
    rng, games, replies = Random(0), set(), {}
    for attempt in range(10 * GAME_COUNT):
        moves = ""
        while ConnectFour().get_legal_actions(moves):
            if len(moves) % 2:
                moves += str(select_perfect_column(moves, rng))
            else:
                replies[moves] = replies.get(moves) or policy.best_moves(moves, simulations)
                moves += str(rng.choice(replies[moves]))
        is_repeat_allowed = attempt >= 9 * GAME_COUNT
        games.add((moves, is_repeat_allowed and attempt))
        if len(games) == GAME_COUNT:
            break
    return sum(find_winner(moves) == 0 for moves, _ in games)


def measure_set(path: Path, variants: list[Variant], target: float) -> Iterator[BenchmarkRow]:
    """Only the first variant has targets."""
    for variant in variants:
        started = process_time()
        errors = [
            round(100 * (1 - compute_search_score(policy, variant.simulations, path)), 6)
            for policy in variant.policies
        ]
        milliseconds = 1000 * (process_time() - started) / len(errors) / len(load_positions(path))
        if variant is variants[0]:
            name = f"  errors on {path.stem}"
            yield BenchmarkRow(
                name, median(errors), "%", format_spread(errors, "%"), at_most=target
            )
            yield BenchmarkRow("    mean CPU time for a move", milliseconds, " ms", at_most=100)
        else:
            yield BenchmarkRow(
                f"    {variant.name}", median(errors), "%", format_spread(errors, "%")
            )


def measure_recipe(
    recipe: str, default_seed_count: int, targets: Targets
) -> Iterator[BenchmarkRow]:
    seed_count = int(os.environ.get("CONNECT_FOUR_SEEDS", default_seed_count))
    directory = os.environ.get("CONNECT_FOUR_SETS")
    paths = [Path(directory, f"{name}.tsv") for name in HARD_SETS + EASY_SETS] if directory else []
    for path in paths:
        load_positions(path)  # a missing set fails before the training, not after it

    line = f"train connect-four --recipe {recipe}"
    started = os.times().children_user + os.times().children_system
    results = [run_command(f"{line} --seed {seed}") for seed in range(seed_count)]
    cpu_seconds = os.times().children_user + os.times().children_system - started
    seconds, scores = ([result[key] for result in results] for key in ("seconds", "score"))
    name = f"Connect Four `{recipe}`: training"
    yield BenchmarkRow(
        name, median(seconds), " s", format_spread(seconds, " s"), at_most=targets.seconds
    )
    yield BenchmarkRow("  mean CPU time of the command", cpu_seconds / seed_count, " s")
    yield BenchmarkRow("  score", median(scores), "", format_spread(scores, ""))
    largest_size = max(Path(result["policy"]).stat().st_size for result in results)
    yield BenchmarkRow("  largest saved run", largest_size / 2**20, " MiB", at_most=32)

    runs = [read_run(result["policy"]) for result in results]
    trained, untrained = [run.policy for run in runs], [run.history[0].policy for run in runs]
    trained[0].best_moves("", 1)  # compiles the search
    variants = [
        Variant("with search", trained, DEFAULT_SIMULATIONS),
        Variant("without search", trained, 0),
        Variant("untrained, with the same search", untrained, DEFAULT_SIMULATIONS),
    ]
    if not paths:
        print("Skipped the public sets: CONNECT_FOUR_SETS is not set")
    for path, target in zip(paths, targets.errors, strict=False):
        yield from measure_set(path, variants, target)
    for variant in variants:
        wins = [count_wins(policy, variant.simulations) for policy in variant.policies]
        figure = median(wins), f" of {GAME_COUNT}", format_spread(wins, "")
        if variant is variants[0]:
            yield BenchmarkRow(
                "  wins moving first against perfect play", *figure, at_least=targets.wins
            )
        else:
            yield BenchmarkRow(f"    {variant.name}", *figure)


def measure_connect_four_fast() -> Iterator[BenchmarkRow]:
    yield from measure_recipe("fast", 3, Targets(60, (7.6, 2.1, 2.8, 0.3, 0.3, 0.3), 95))
    # By then it has all its checkpoints, and memory no longer grows.
    megabytes = measure_peak_megabytes("train connect-four --episodes 300000")
    yield BenchmarkRow("  memory in training", megabytes, " MiB", at_most=950)


def measure_connect_four_strong() -> Iterator[BenchmarkRow]:
    yield from measure_recipe("strong", 1, Targets(600, (3.8, 1.0, 1.4, 0.1, 0.1, 0.1), 99))


ALL = (measure_connect_four_fast, measure_connect_four_strong)
