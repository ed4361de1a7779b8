"""A sweep: recipes and settings compared over seeds."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

from engine import InputError, Maze
from engine.environments.interfaces import Layout
from engine.settings import Value, format_value
from policies.core.gym_arguments import EnvKwargs
from policies.core.plot import Plot, PlotPanel
from policies.core.specs import EnvironmentSpec, UserAgent
from policies.mazes.files import find_maze
from policies.recipes import Recipe
from policies.registry import find_environment, resolve_environment
from policies.training.job import Job
from policies.training.sweep_measurements import (
    EPISODE_METRICS,
    EpisodeMeasurement,
    TrainerMeasurement,
)
from policies.training.sweep_runner import (
    Estimate,
    Experiment,
    check_total_episodes,
    compute_plot,
    create_run_count_spec,
)
from policies.training.threads import limit_threads
from policies.user_code.definition import resolve_recipe

MAX_SERIES = 100
SEEDS_SPEC = create_run_count_spec("seeds", 10)
METRIC_LABELS = {
    "episode_return": "Return per training episode",
    "episode_steps": "Steps per training episode",
    "score": "Score",
    "mean_return": "Return of the greedy policy",
    "mean_steps": "Steps of the greedy policy",
    "goal_rate": "Goal rate of the greedy policy",
    "rms_error": "RMS error of the state values",
    "loss": "Loss",
}


@dataclass(frozen=True)
class SweepRequest:
    """Each recipe with each combination of the values in `vary`.

    A setting applies to the recipes that have it, and at least one must.
    """

    environment: str | EnvironmentSpec
    recipes: Sequence[str | UserAgent] = ()  # by default, the environment's own
    vary: Mapping[str, Sequence[Value]] = field(default_factory=dict)
    settings: Mapping[str, Value] = field(default_factory=dict)
    seed_count: int = 10
    metric: str | None = None  # by default, the return per training episode
    layout: Layout | None = None

    def __post_init__(self) -> None:
        SEEDS_SPEC.validate_value(self.seed_count)
        if self.metric not in (None, *METRIC_LABELS):
            raise InputError(
                f"there is no metric {self.metric!r}; choose from {', '.join(METRIC_LABELS)}"
            )
        for name, values in self.vary.items():
            if name == "seed":
                raise InputError("seed cannot be varied; every setting is repeated over seeds")
            if name in self.settings:
                raise InputError(f"{name.replace('_', ' ')} is both fixed and varied")
            if not values:
                raise InputError(f"{name.replace('_', ' ')} is varied over no values")
        check_total_episodes(list(self.jobs.values()), self.seed_count)

    @cached_property
    def jobs(self) -> dict[str, Job]:
        """By the labels of their series."""
        names: Sequence[str | UserAgent | None] = self.recipes or [None]
        bases = [Job.from_names(self.environment, name, self.layout) for name in names]
        recipes: dict[str, Recipe] = {}
        for base in bases:
            if recipes.setdefault(base.recipe.name, base.recipe) != base.recipe:
                raise InputError(f"two agents are named {base.recipe.name}; rename one")
        for name in (*self.vary, *self.settings):
            if not any(name in base.recipe.specs for base in bases):
                bases[0].with_settings(**{name: None})  # raises, and names the recipe
        grids = [_select_settings(self.vary, base) for base in bases]
        count = sum(math.prod(map(len, grid.values())) for grid in grids)
        if count > MAX_SERIES:
            raise InputError(f"this sweep has {count:,} series; the limit is {MAX_SERIES}")
        jobs = {}
        for base, grid in zip(bases, grids, strict=True):
            for values in product(*grid.values()):
                varied = dict(zip(grid, values, strict=True))
                job = base.with_settings(**_select_settings(self.settings, base), **varied)
                job.task.check_solvable()
                if self.metric in EPISODE_METRICS and not job.recipe.algorithm.samples_episodes:
                    raise InputError(
                        f"{job.recipe.name} runs no episodes, so it has no metric {self.metric}"
                    )
                parts = [f"{name}={_format_exactly(job.settings[name])}" for name in varied]
                jobs[" ".join([base.recipe.name, *parts])] = job
        return _share_step_budget(jobs)

    @property
    def seeds(self) -> range:
        first = next(iter(self.jobs.values())).config.seed
        return range(first, first + self.seed_count)

    @property
    def plotted_metric(self) -> str:
        has_returns = all(job.recipe.algorithm.samples_episodes for job in self.jobs.values())
        return self.metric or ("episode_return" if has_returns else "mean_return")

    @property
    def experiments(self) -> list[Experiment]:
        metric = self.plotted_metric
        return [
            Experiment(job, EpisodeMeasurement((metric,)))
            if metric in EPISODE_METRICS and job.config.until is None and not job.config.steps
            else Experiment(job, TrainerMeasurement(metric))
            for job in self.jobs.values()
        ]

    def create_plot(self, estimates: Sequence[Estimate]) -> Plot:
        x_label = "Step" if any(job.config.steps for job in self.jobs.values()) else "Episode"
        panel = PlotPanel(METRIC_LABELS[self.plotted_metric], x_label)
        variant = next(iter(self.jobs.values())).task.variant if self.layout else ""
        fixed = ", ".join(f"{name}={_format_exactly(each)}" for name, each in self.settings.items())
        caption = f"Means over {self.seed_count:,} seeds, with 95% confidence bands."
        labelled = list(zip(self.jobs, estimates, strict=True))
        return Plot(
            f"Sweep on {variant or resolve_environment(self.environment).label}",
            (caption if self.seed_count > 1 else "One seed.") + f" With {fixed}." * bool(fixed),
            (panel,),
            tuple(each for label, it in labelled for each in it.create_series(panel.name, label)),
            notes=tuple(note for label, it in labelled for note in it.describe_endings(label)),
        )


def _share_step_budget(jobs: dict[str, Job]) -> dict[str, Job]:
    """Return `jobs`, on one axis: if any has a budget of steps, the others get the largest."""
    if not (steps := max(job.config.steps or 0 for job in jobs.values())):
        return jobs
    for label, job in jobs.items():
        if not job.recipe.takes_step_budget:
            raise InputError(f"{label} takes no budget of steps; give every recipe episodes")
    return {
        label: job.with_settings(steps=job.config.steps or steps) for label, job in jobs.items()
    }


def _select_settings(values: Mapping[str, Any], job: Job) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in job.recipe.specs}


def _format_exactly(value: Value) -> str:
    """Format `value` with every digit, so that different values have different labels."""
    return str(value).removesuffix(".0") if type(value) in (int, float) else format_value(value)


def run_sweep(
    environment: str,
    recipes: str | type | Iterable[str | type] = (),
    vary: Mapping[str, Iterable[Value]] | None = None,
    *,
    seeds: int = 10,
    metric: str | None = None,
    maze: Maze | str | os.PathLike[str] | None = None,
    env_kwargs: EnvKwargs | None = None,
    **settings: Any,
) -> Plot:
    """Compare `recipes` and the values in `vary` over `seeds` runs each, in this process."""
    if maze is not None and not isinstance(maze, Maze):
        maze = find_maze(maze)
    if isinstance(recipes, str | type):
        recipes = split_list(recipes) if isinstance(recipes, str) else [recipes]
    names = [resolve_recipe(recipe) or "" for recipe in recipes]
    grid = {}
    for name, values in (vary or {}).items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"vary[{name!r}] must be a list of values, not {values!r}")
        grid[name] = list(values)
    spec = find_environment(environment, env_kwargs)
    request = SweepRequest(spec, names, grid, settings, seeds, metric, maze)
    with limit_threads(experiment.job for experiment in request.experiments):
        return compute_plot(request)


def split_list(text: str) -> list[str]:
    """Split `text` at commas, and return its non-empty items without surrounding spaces."""
    return [item.strip() for item in text.split(",") if item.strip()]
