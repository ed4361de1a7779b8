"""Ratios of medians. Our times include evaluation, and the peers' do not."""

import math
from collections.abc import Iterator
from statistics import median

from benchmarks import peers
from benchmarks.measuring import BenchmarkRow, format_spread, measure_alternately, run_command


def measure_self_play() -> Iterator[BenchmarkRow]:
    def measure_game_rate(seed: int) -> float:
        run = run_command(f"train tictactoe --recipe book --seed {seed}")
        return float(run["episodes"] / run["seconds"] / 1000)

    ours, theirs = measure_alternately(
        measure_game_rate, lambda seed: peers.measure_open_spiel_game_rate(seed) / 1000, rounds=5
    )
    detail = f"ours {format_spread(ours, 'k/s')}, theirs {format_spread(theirs, 'k/s')}"
    ratio = median(ours) / median(theirs)
    yield BenchmarkRow("Self-play games, against OpenSpiel", ratio, "x", detail, at_least=25)


def measure_dqn() -> Iterator[BenchmarkRow]:
    variants = {"": "", "  without symmetry, which the peer lacks too": "--no-symmetry"}
    ours, theirs = {name: [] for name in variants}, []
    for seed in range(3):
        for name, option in variants.items():
            run = run_command(f"train maze --until 0.99 --seed {seed} {option}")
            ours[name].append(run["seconds"] if run["score"] >= 0.99 else math.inf)
        theirs.append(peers.time_stable_baselines_dqn(0.99, seed))
    # A peer that timed out took longer than the timeout, so the ratio is a lower bound.
    is_bound = math.isinf(median(theirs))
    peer_seconds = min(median(theirs), peers.TIMEOUT_SECONDS)
    peer_detail = f"over {peers.TIMEOUT_SECONDS} s" if is_bound else format_spread(theirs, " s")
    for name, seconds in ours.items():
        yield BenchmarkRow(
            name or "Time to 0.99, against Stable-Baselines3",
            peer_seconds / median(seconds),
            "x or more" if is_bound else "x",
            f"ours {format_spread(seconds, ' s')}, theirs {peer_detail}",
            at_least=-math.inf if name else 20,
        )


ALL = (measure_self_play, measure_dqn)
