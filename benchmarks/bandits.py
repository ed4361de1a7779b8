"""The cost of a bandit's pull, and of starting one of a figure's runs."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median
from timeit import repeat
from typing import Any

import numpy as np

from benchmarks.measuring import BenchmarkRow, format_spread
from policies.recipes import list_recipes
from policies.training.job import Job

PULL_COUNT = 10_000
RUN_COUNT = 100


def _measure_recipe(recipe: str) -> Iterator[BenchmarkRow]:
    job, rng = Job.from_names("bandit", recipe), np.random.default_rng(0)
    learner: Any = job.create_learner()
    learner.compile_loop()
    seconds = repeat(lambda: learner.advance(PULL_COUNT, PULL_COUNT), number=1, repeat=21)
    times = [1e9 * each / PULL_COUNT for each in seconds]
    yield BenchmarkRow(
        f"Bandit, {recipe}: one pull", median(times), " ns", format_spread(times, " ns")
    )
    # `replace` makes a new task, which draws its means again.
    seconds = repeat(
        lambda: learner.create_untrained_copy(replace(job.task), rng), number=RUN_COUNT, repeat=21
    )
    times = [1e6 * each / RUN_COUNT for each in seconds]
    yield BenchmarkRow(
        "  a new task, environment and agent", median(times), " µs", format_spread(times, " µs")
    )


def measure_bandits() -> Iterator[BenchmarkRow]:
    for recipe in list_recipes("bandit"):
        yield from _measure_recipe(recipe)


ALL = (measure_bandits,)
