"""The base classes of challenges. Each kind's module adds its goals and its judge."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import ClassVar, NamedTuple, Self

from engine import Maze
from engine.settings import SettingSpec, Value
from policies.training.job import Job

MAX_STARS = 3


class Verdict(NamedTuple):
    stars: int
    summary: str  # what the judge measured

    @classmethod
    def from_goals(cls, are_met: Iterable[bool], summary: str) -> Self:
        """Create a verdict with a star for each of `are_met` before the first that is false."""
        return cls(len(list(takewhile(bool, are_met))), summary)


@dataclass(frozen=True, eq=False, kw_only=True)
class Challenge:
    kind: ClassVar[str]

    id: str  # stored with the user's stars, so it must never change
    title: str
    task: str
    hint: str
    explanation: str  # shown afterwards
    environment: str
    recipe: str | None = None
    settings: Mapping[str, Value] = field(default_factory=dict)
    uses_preset: bool = True  # if not, the algorithm's own defaults complete `settings`
    maze: Maze | None = None

    @property
    def goals(self) -> tuple[str, ...]:
        """The description of the goal of each star."""
        raise NotImplementedError

    @cached_property
    def job(self) -> Job:
        """The job of the learner, the planner or the opponent, with the starting settings."""
        return replace(self._create_recipe_job(self.recipe, self.settings), is_for_course=True)

    def _create_recipe_job(self, recipe: str | None, settings: Mapping[str, Value]) -> Job:
        job = Job.from_names(self.environment, recipe, self.maze, **settings)
        if self.uses_preset:
            return job
        return job.with_settings(**{**job.recipe.untuned_defaults, **settings})


@dataclass(frozen=True, eq=False, kw_only=True)
class SettingsChallenge(Challenge):
    """A challenge whose answer is a value for each of the settings in `specs`."""

    adjustable: tuple[str, ...]  # the names of the settings that the user may change
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # replace the recipe's
    recipe_choices: tuple[str, ...] = ()  # if given, "recipe" is a setting too
    # For each of `recipe_choices`, any settings that the others lack.
    recipe_settings: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)

    @cached_property
    def specs(self) -> dict[str, SettingSpec]:
        """The settings that the user may change, with the starting values as their defaults."""
        specs = {}
        if choices := self.recipe_choices:
            help = "The algorithm that learns."
            specs["recipe"] = SettingSpec("recipe", str, help, choices=choices, default=self.recipe)
        for name in self.adjustable:
            spec = self.job.recipe.specs[name]
            low, high = self.limits.get(name, (spec.low, spec.high))
            specs[name] = replace(spec, default=self.job.settings[name], low=low, high=high)
        return specs

    @property
    def starting_values(self) -> dict[str, Value]:
        return {name: spec.default for name, spec in self.specs.items()}

    def list_changes(self, values: Mapping[str, Value]) -> list[str]:
        """Return the names of the `values` that differ from the starting ones."""
        return [name for name, value in values.items() if value != self.specs[name].default]

    def create_job(self, values: Mapping[str, Value]) -> Job:
        """Create the job for `values`, or raise `InputError` if they are invalid."""
        valid = {name: self.specs[name].validate_value(value) for name, value in values.items()}
        settings = {**self.settings, **self.starting_values, **valid}
        recipe = str(settings.pop("recipe", self.recipe))
        return self._create_recipe_job(recipe, {**settings, **self.recipe_settings.get(recipe, {})})
