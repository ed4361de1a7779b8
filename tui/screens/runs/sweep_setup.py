"""The choices of a sweep: an environment, its recipes, and a setting with its values."""

from dataclasses import replace

from engine import InputError
from engine.settings import SettingSpec, Value, format_value
from policies.core.specs import EnvironmentSpec
from policies.recipes import Recipe, find_recipe, list_recipes
from policies.registry import ENVIRONMENTS
from policies.training.job import Job
from policies.training.sweep import METRIC_LABELS, SEEDS_SPEC, SweepRequest, split_list
from tui.widgets.form_field import Field, list_env_kwargs_fields

NO_SETTING, DEFAULT_METRIC = "nothing", "default"
_INITIAL_RECIPE = "cliff-walking", "sarsa"  # a sweep of it takes milliseconds


class SweepSetup:
    """A sweep's choices. No attribute is mutated in place, so a shallow copy is independent."""

    def __init__(self, job: Job | None = None) -> None:
        """Start from the environment, the recipe, the maze and the changed settings of `job`."""
        job = job or Job(find_recipe(*_INITIAL_RECIPE))
        self._environments = {each.label: each for each in ENVIRONMENTS.values()}
        self._values: dict[str, Value] = {"metric": DEFAULT_METRIC, "seeds": SEEDS_SPEC.default}
        self._load_job(job)

    def _load_job(self, job: Job) -> None:
        self._job, self.recipe_names, self.values_text = job, [job.recipe.name], ""
        self._job_settings = {
            name: value
            for name, value in job.settings.items()
            if value != job.defaults[name] and name != "seed"
        }
        episodes = self._job_settings.pop("episodes", None)
        self._values = self._values | {"vary": NO_SETTING, "episodes": episodes}
        self._list_environment()

    def _list_environment(self) -> None:
        """Make the job's environment the selected choice. Its arguments have their own row."""
        label = self.environment.title or self.environment.id
        self._environments = self._environments | {label: self.environment}
        self._values = self._values | {"environment": label}

    def replace_environment(self, environment: EnvironmentSpec) -> None:
        """Switch to `environment`, which has other arguments, and keep the choices that fit it."""
        recipes = list_recipes(environment)
        names = [name for name in self.recipe_names if name in recipes]
        self._job = Job(find_recipe(environment, next(iter(names), None)))
        self._list_environment()
        self.select_recipes(names or [self._job.recipe.name])

    @property
    def environment(self) -> EnvironmentSpec:
        return self._job.recipe.environment

    @property
    def recipes(self) -> dict[str, Recipe]:
        """All recipes of the environment, by name."""
        return list_recipes(self.environment)

    @property
    def _specs(self) -> dict[str, SettingSpec]:
        """The specs of the settings that any selected recipe has, by label."""
        recipes = [self.recipes[name] for name in self.recipe_names]
        return {spec.label: spec for recipe in recipes for spec in recipe.specs.values()}

    @property
    def varied_spec(self) -> SettingSpec | None:
        return self._specs.get(str(self._values["vary"]))

    @property
    def inherited_settings(self) -> dict[str, Value]:
        """The initial job's changed settings that a selected recipe has, except the varied one."""
        names = {spec.name for spec in self._specs.values() if spec.label != self._values["vary"]}
        return {name: value for name, value in self._job_settings.items() if name in names}

    def list_fields(self) -> list[Field]:
        metrics = [DEFAULT_METRIC, *(name.replace("_", " ") for name in METRIC_LABELS)]
        settings = [NO_SETTING, *sorted(self._specs.keys() - {"seed", "episodes"})]
        metric_help = METRIC_LABELS.get(
            self._metric or "", "The training return; for planning, the greedy return"
        )
        vary_help = self.varied_spec.help if self.varied_spec else "A setting to compare values of."
        episodes_help = "Of each run. Left empty, each recipe has its own number."
        specs = (
            SettingSpec("environment", str, "The problem to learn.", choices=[*self._environments]),
            SettingSpec("vary", str, vary_help, choices=settings),
            SettingSpec("metric", str, f"{metric_help}.", choices=metrics),
            SEEDS_SPEC,
            replace(self._job.recipe.specs["episodes"], help=episodes_help, optional=True),
        )
        first, *others = (Field(spec, self._values[spec.name]) for spec in specs)
        return [first, *list_env_kwargs_fields(self.environment), *others]

    def set_value(self, name: str, value: Value) -> None:
        if name == "environment":
            self._load_job(Job(find_recipe(self._environments[str(value)])))
        self._values = self._values | {name: value}
        if name == "vary":
            spec = self.varied_spec
            self.values_text = ", ".join(self._suggest_values(spec)) if spec else ""

    def select_recipes(self, names: list[str]) -> None:
        self.recipe_names = [name for name in self.recipes if name in names]
        if self.recipe_names and not self.varied_spec:
            self.set_value("vary", NO_SETTING)

    def _suggest_values(self, spec: SettingSpec) -> list[str]:
        """Return every choice of `spec`, or its current number with the half and the double."""
        if spec.kind in (bool, str):
            return list(spec.choices or ("off", "on"))
        value = self._job.settings.get(spec.name, spec.default)
        numbers = [spec.kind(float(value or 0) * factor) for factor in (0.5, 1, 2)]
        values = [each for each in numbers if spec.is_valid(each)] if value else [value]
        return [format_value(each).replace(",", "") for each in dict.fromkeys(values)]

    @property
    def _metric(self) -> str | None:
        label = str(self._values["metric"])
        return None if label == DEFAULT_METRIC else label.replace(" ", "_")

    def create_request(self) -> SweepRequest:
        if not self.recipe_names:
            raise InputError("select at least one recipe")
        spec, settings = self.varied_spec, self.inherited_settings
        if self._values["episodes"] is not None:
            settings["episodes"] = self._values["episodes"]
        return SweepRequest(
            self.environment,
            self.recipe_names,
            {spec.name: [spec.parse(text) for text in split_list(self.values_text)]}
            if spec
            else {},
            settings,
            int(self._values["seeds"] or 0),
            self._metric,
            self._job.layout,
        )
