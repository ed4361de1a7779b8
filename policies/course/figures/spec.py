"""The specification of a figure: its lines, its settings and its measurement."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from engine.settings import SettingSpec, Value
from policies.core.plot import PlotPanel
from policies.recipes import find_recipe
from policies.training.job import Job
from policies.training.sweep_measurements import Measurement
from policies.training.sweep_runner import create_run_count_spec

_FIXED_SETTINGS = ("until", "epsilon_floor")  # they would change what an axis means


class Line(NamedTuple):
    """A learning curve; or, with `varied`, each value of a setting against its curve's mean."""

    label: str  # "{epsilon}" stands for the value of that setting
    recipe: str
    settings: Mapping[str, Value] = {}
    varied: tuple[str, tuple[float, ...]] | None = None
    measurement: Measurement | None = None  # replaces the figure's


@dataclass(frozen=True, eq=False, kw_only=True)
class FigureSpec:
    id: str
    title: str
    caption: str  # what to see in it, with the default settings
    environment: str
    run_count: int | None = None  # None if nothing in it is random
    settings: Mapping[str, Value]  # each applies to the lines whose recipe has it
    lines: tuple[Line, ...]
    measurement: Measurement
    panels: tuple[PlotPanel, ...] = ()  # in the order of the measurement's
    first_episode: int = 1  # its curves leave out the episodes before this one
    note: str = ""  # what its reader must know about its settings or its axes
    task_settings: tuple[str, ...] = ()  # those of the environment that a user may change

    @property
    def full_title(self) -> str:
        name = self.id.replace("example-", "Example ")
        return f"{name if name != self.id else f'Figure {name}'}: {self.title}"

    def create_jobs(self, line: Line, overrides: Mapping[str, Value]) -> list[Job]:
        """Create the job of `line` with `overrides`, or one for each point of its `varied`."""
        recipe = find_recipe(self.environment, line.recipe)
        values = {"until": None, **self.settings, **line.settings, **overrides}
        values = {name: value for name, value in values.items() if name in recipe.specs}
        if not line.varied:
            return [Job(recipe, values)]
        name, points = line.varied
        return [Job(recipe, values | {name: point}) for point in points]

    @cached_property
    def specs(self) -> dict[str, SettingSpec]:
        """The settings that a user may change: all but those in which the lines differ."""
        specs: dict[str, SettingSpec] = {}
        compared = set()
        for job in (job for line in self.lines for job in self.create_jobs(line, {})):
            for name, value in job.settings.items():
                if name in job.recipe.task_specs and name not in self.task_settings:
                    continue
                spec = replace(job.recipe.specs[name], default=value, live=False)
                if specs.setdefault(name, spec).default != value:
                    compared.add(name)
        unused_budget = "episodes" if "steps" in self.settings else "steps"
        for name in (*compared, *_FIXED_SETTINGS, unused_budget, *["seed"] * (not self.run_count)):
            specs.pop(name, None)
        if "steps" in specs:
            help = "How many steps to learn from, counted across episodes."
            specs["steps"] = replace(
                specs["steps"], help=help, high=10**8, optional=False, primary=True
            )
        if self.first_episode > 1:
            specs["episodes"] = replace(specs["episodes"], low=self.first_episode)
        if self.run_count:
            specs["seed"] = replace(specs["seed"], help="The same seed gives the same figure.")
            specs = {"runs": create_run_count_spec("runs", self.run_count), **specs}
        return specs
