"""Recipes: an algorithm on an environment, with default settings and a name."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from engine import InputError
from engine.environments.interfaces import Task
from engine.settings import SettingSpec, Value, get_setting_specs
from policies.core.specs import AlgorithmSpec, EnvironmentSpec, Preset, UserAgent
from policies.registry import ALGORITHMS, resolve_environment

MAX_SEEDS = 100  # repeats of one recipe at a time


@dataclass(frozen=True)
class Recipe:
    environment: EnvironmentSpec
    name: str
    algorithm: AlgorithmSpec
    preset: Preset = field(compare=False)
    agent: UserAgent | None = None  # if the algorithm is a user's own

    @property
    def summary(self) -> str:
        return self.preset.summary or self.algorithm.summary

    @property
    def task_specs(self) -> dict[str, SettingSpec]:
        return get_setting_specs(self.environment.load_task_class())

    @cached_property
    def counts_steps(self) -> bool:
        """Whether the algorithm steps an environment, unlike planning and self-play."""
        return self.algorithm.samples_episodes and issubclass(
            self.environment.load_task_class(), Task
        )

    @property
    def takes_step_budget(self) -> bool:
        """Whether `steps` is a budget, and not an argument that a user's agent has named so."""
        return self.counts_steps and not (self.agent and "steps" in self.agent.specs)

    @cached_property
    def specs(self) -> dict[str, SettingSpec]:
        """The settings of the algorithm and of the task, with this recipe's defaults."""
        task_class = self.environment.load_task_class()
        specs = get_setting_specs(self.algorithm.load_config_class()) | self.task_specs
        if not self.takes_step_budget:
            del specs["steps"]
        if self.agent:
            specs |= {name: spec for name, spec in self.agent.specs.items() if name not in specs}
        defaults = {**task_class.default_settings, **self.preset.settings}
        if self.takes_step_budget and defaults.get("steps", specs["steps"].default):
            specs["episodes"] = replace(specs["episodes"], primary=False)
            specs["steps"] = replace(specs["steps"], primary=True)
        return {
            name: replace(
                spec,
                default=defaults.get(name, spec.default),
                choices=self.preset.choices.get(name, spec.choices),
                high=self._get_high(spec),
            )
            for name, spec in specs.items()
            if not spec.requires or spec.requires in self.environment.provides
        }

    @property
    def untuned_defaults(self) -> dict[str, Value]:
        """The defaults of the algorithm's own config, for those of its settings that apply here."""
        specs = get_setting_specs(self.algorithm.load_config_class())
        return {name: spec.default for name, spec in specs.items() if name in self.specs}

    def _get_high(self, spec: SettingSpec) -> float:
        capability, high = spec.wider_high or ("", spec.high)
        return high if capability in self.environment.provides else spec.high


def list_recipes(environment: str | EnvironmentSpec) -> dict[str, Recipe]:
    """Return the environment's presets, then every other algorithm that fits it, by name."""
    return _create_recipes(resolve_environment(environment), tuple(ALGORITHMS.values()))


@cache
def _create_recipes(
    environment: EnvironmentSpec, algorithms: tuple[AlgorithmSpec, ...]
) -> dict[str, Recipe]:
    presets = environment.load_presets()
    for algorithm in algorithms:
        if algorithm.fits_environment(environment):
            presets.setdefault(algorithm.id, algorithm.load_preset(environment))
    return {
        name: Recipe(
            environment,
            name,
            ALGORITHMS[preset.algorithm].adapt_to_environment(environment),
            preset,
        )
        for name, preset in presets.items()
    }


def find_recipe(environment: str | EnvironmentSpec, name: str | None = None) -> Recipe:
    spec = resolve_environment(environment)
    recipes = list_recipes(spec)
    name = name or spec.default_recipe
    if name not in recipes:
        raise InputError(f"{spec.id} has no recipe {name!r}; choose from {', '.join(recipes)}")
    return recipes[name]
