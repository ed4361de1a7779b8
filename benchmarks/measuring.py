"""A figure beside its target, and ways to take one."""

import json
import math
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from time import perf_counter, sleep
from typing import Any

import psutil

from tests.support import COMMAND


@dataclass(frozen=True)
class BenchmarkRow:
    name: str
    value: float
    unit: str
    detail: str = ""
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def met(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    def __str__(self) -> str:
        target = f">= {self.at_least:g}" if self.at_least > -math.inf else f"<= {self.at_most:g}"
        if math.isinf(self.at_least) and math.isinf(self.at_most):
            target = ""
        verdict, value = "ok" if self.met else "MISSED", f"{self.value:.4g}{self.unit}"
        return f"{verdict:<7}{self.name:<50}{value:>10}  {target:<9}{self.detail}"


def format_spread(values: Iterable[float], unit: str) -> str:
    ranked = sorted(values)
    highest = "a timeout" if math.isinf(ranked[-1]) else f"{ranked[-1]:.3g}"
    return f"{median(ranked):.3g}{unit} ({ranked[0]:.3g} to {highest})"


def measure_seconds(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started


def measure_alternately(*measurements: Callable[[int], Any], rounds: int) -> list[list[Any]]:
    """Call each of `measurements` with seed 0, then each with seed 1, and so on for `rounds` seeds,
    so that a drift in the machine's speed affects all of them. Return the results of each."""
    results = [[measure(seed) for measure in measurements] for seed in range(rounds)]
    return [list(column) for column in zip(*results, strict=True)]


def run_command(line: str) -> Any:
    """What `rlbook-tui LINE --json` prints, from a new process."""
    run = subprocess.run([COMMAND, *line.split(), "--json"], capture_output=True, check=True)
    return json.loads(run.stdout)


def run_training(line: str, seed: int) -> Any:
    """Return what `rlbook-tui train LINE --seed SEED --json` prints."""
    return run_command(f"train {line} --seed {seed}")


def measure_peak_megabytes(line: str) -> float:
    """Return the peak resident memory of `rlbook-tui LINE`, with that of its child processes."""
    peak, quiet = 0, subprocess.DEVNULL
    with psutil.Popen([COMMAND, *line.split()], stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            sleep(0.005)
    return peak / 2**20
