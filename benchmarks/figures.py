"""The textbook's figures through the command line: speed, first use, scaling and Ctrl+C."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from statistics import median
from unittest.mock import patch

import numpy as np

from benchmarks import textbook_loops
from benchmarks.measuring import (
    BenchmarkRow,
    format_spread,
    measure_alternately,
    measure_peak_megabytes,
    measure_seconds,
    run_command,
)
from policies.course.figures.catalog import FIGURES
from tests.support import COMMAND

# The plain loop of each figure, and how many runs it makes. Its time is scaled up to all the runs.
PLAIN_LOOPS = {
    "example-6.6": (textbook_loops.compute_example_6_6, 5),
    "2.2": (textbook_loops.compute_figure_2_2, 50),
    "10.2": (textbook_loops.compute_figure_10_2, 1),
}


def _time_plain_loop(id: str, seed: int) -> float:
    loop, run_count = PLAIN_LOOPS[id]
    seconds = measure_seconds(partial(loop, run_count, np.random.default_rng(seed)))
    return seconds * FIGURES[id].run_count / run_count


def _time_figure(id: str, seed: int) -> float:
    return run_command(f"figure {id} --seed {seed}")["seconds"]


def measure_figures_against_loops() -> Iterator[BenchmarkRow]:
    for id, (_, run_count) in PLAIN_LOOPS.items():
        ours, theirs = measure_alternately(
            partial(_time_figure, id), partial(_time_plain_loop, id), rounds=3
        )
        detail = (
            f"ours {format_spread(ours, ' s')}, theirs {format_spread(theirs, ' s')}, "
            f"scaled from {run_count} of {FIGURES[id].run_count:,} runs"
        )
        ratio = median(theirs) / median(ours)
        yield BenchmarkRow(f"Figure {id}, against a plain loop", ratio, "x", detail, at_least=100)


def measure_figure_commands() -> Iterator[BenchmarkRow]:
    """Each figure starts with an empty cache, and is written as a PNG."""
    warm, extra = {}, {}
    for id in FIGURES:
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, XDG_CACHE_HOME=cache):
            run = partial(run_command, f"figure {id} --out {cache}/figure.png")
            first_use, warm[id] = measure_seconds(run), measure_seconds(run)
            extra[id] = first_use - warm[id]
    for name, seconds in (("Slowest figure, whole command", warm), ("  first use adds", extra)):
        slowest = max(seconds, key=seconds.get)
        detail = f"{slowest}; all: {format_spread(seconds.values(), ' s')}"
        yield BenchmarkRow(name, seconds[slowest], " s", detail, at_most=10)
    slow = [f"{id} {seconds:.1f} s" for id, seconds in warm.items() if seconds > 3]
    count, unit = len(warm) - len(slow), f" of {len(warm)}"
    yield BenchmarkRow(
        "  figures within 3 s", count, unit, ", ".join(slow), at_least=len(warm) // 2 + 1
    )


def measure_figure_scaling() -> Iterator[BenchmarkRow]:
    for line, option, count in (
        ("figure 2.2", "--runs", 2000),
        ("figure 2.2", "--episodes", 1000),
        ("figure example-6.6 --runs 500", "--episodes", 500),
        ("sweep cliff-walking --recipe sarsa,q-learning", "--seeds", 200),
    ):
        lines = [f"{line} {option} {factor * count}" for factor in (1, 10)]
        timers = [lambda _, line=each: run_command(line)["seconds"] for each in lines]
        short, long = map(median, measure_alternately(*timers, rounds=3))
        name = f"10x {option}: {' '.join(line.split()[:2])}"
        yield BenchmarkRow(name, long / short, "x", f"{long:.2f} s against {short:.2f}", at_most=11)
        short, long = map(measure_peak_megabytes, lines)
        yield BenchmarkRow(
            "  memory", long / short, "x", f"{long:.0f} MiB against {short:.0f}", at_most=1.1
        )


def _time_interrupt(delay_seconds: float) -> float:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, XDG_CACHE_HOME=cache):
        line = [COMMAND, "figure", "12.10", "--runs", "10000"]
        with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
            time.sleep(delay_seconds)
            process.send_signal(signal.SIGINT)
            return measure_seconds(process.wait)


def measure_figure_interrupt() -> Iterator[BenchmarkRow]:
    seconds = [_time_interrupt(delay) for delay in (1, 2, 3, 4, 5, 6, 10)]
    name = "Ctrl+C in a figure, compiling or running"
    yield BenchmarkRow(name, max(seconds), " s", format_spread(seconds, " s"), at_most=1)


ALL = (
    measure_figures_against_loops,
    measure_figure_commands,
    measure_figure_scaling,
    measure_figure_interrupt,
)
