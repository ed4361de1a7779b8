"""A job: everything that is needed to start a run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Self

import msgspec
import numpy as np

from engine import InputError
from engine.environments.interfaces import LAYOUT_KEY, BaseTask, Layout, Task
from engine.settings import Value, create_from_settings
from policies.components.agent_learner import AgentLearner
from policies.core.interfaces import Evaluator, Learner, RunConfig
from policies.core.metrics import get_row
from policies.core.model import Weights
from policies.core.specs import EnvironmentSpec, UserAgent
from policies.presets.unsuited import UNSUITED
from policies.recipes import Recipe, find_recipe, list_recipes
from policies.registry import resolve_environment
from policies.runs.run import IMPORTED_RECIPE, Run, RunInfo, StopReason, create_task, parse_layout
from policies.user_code.recipe import create_agent_recipe

MAX_NAMED_SETTINGS = 2


def _format_name_part(name: str, value: Value) -> str:
    if isinstance(value, bool) or value is None:
        return name if value else f"no-{name}"
    return f"{name}{value:g}" if isinstance(value, float) else f"{name}{value}"


def _create_unknown_field_error(field_description: str) -> InputError:
    return InputError(
        f"this run cannot be continued or repeated, since this release does not know "
        f"{field_description}"
    )


def get_metric_name(live_setting: str) -> str:
    """Return the name of the metric that records `live_setting`."""
    return "epsilon" if live_setting == "epsilon" else "rate"


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    overrides: Mapping[str, Value] = field(default_factory=dict, hash=False)  # the user's values
    layout: Layout | None = None  # replaces the environment's own
    parent: Run | None = None  # a run to continue
    is_for_course: bool = False  # see `RunInfo`

    def __post_init__(self) -> None:
        environment = self.recipe.environment
        if self.layout and not environment.load_task_class().layout_class:
            kind = type(self.layout).__name__.lower()
            raise InputError(f"{environment.label} is not played on a {kind}")
        _ = self.config, self.task  # both refuse invalid settings
        if (discount := self.settings.get("discount")) is not None and not self.recipe.agent:
            self.task.check_discount(float(discount))
        for name in self.recipe.preset.unsupported:
            if self.settings[name]:
                raise InputError(
                    f"the recipe {self.recipe.name} cannot represent {name.replace('_', ' ')}; "
                    "use a table, such as the recipe q-learning"
                )

    @classmethod
    def from_names(
        cls,
        environment: str | EnvironmentSpec,
        recipe: str | UserAgent | None = None,
        layout: Layout | None = None,
        **values: Any,
    ) -> Self:
        """Create a job. With a `layout`, the default recipe is one that suits any layout."""
        environment = resolve_environment(environment)
        if isinstance(recipe, UserAgent):
            return cls(create_agent_recipe(environment, recipe), values, layout)
        recipe = recipe or (environment.layout_recipe if layout else None)
        if values.get("steps") and "episodes" in values:
            raise InputError("give a budget of either episodes or steps, not both")
        return cls(find_recipe(environment, recipe), values, layout)

    @classmethod
    def from_run_info(cls, info: RunInfo, agent: UserAgent | None = None) -> Self:
        """Create the job that started the saved run of `info`, with any user's `agent`."""
        if info.agent_digest and not agent:
            raise InputError(
                f"this is a run of your agent {info.recipe}, whose code is not saved; choose its "
                "file in Train, or go on with `train --agent FILE --continue RUN`"
            )
        if agent:
            if not info.agent_digest:
                raise InputError(f"this is a run of the recipe {info.recipe}, so it takes no agent")
            own_recipe = create_agent_recipe(info.environment_spec, agent)
            kept = {
                name: info.settings[name] for name in info.settings.keys() & own_recipe.specs.keys()
            }
            return cls(own_recipe, kept, parse_layout(own_recipe.environment, info.layout))
        if info.recipe == IMPORTED_RECIPE:
            raise InputError("an imported network can be watched and evaluated, but not trained")
        recipe = list_recipes(info.environment_spec).get(info.recipe)
        if not recipe:
            raise _create_unknown_field_error(f"the recipe {info.recipe!r} of {info.environment}")
        # For a setting that is newer than the run, the class's default is the earlier behavior.
        # An imported run has made no updates, and takes the recipe's.
        values = recipe.untuned_defaults if info.updates else {}
        values |= {**info.settings, **info.initial_values}
        layout_text = str(values.pop(LAYOUT_KEY, info.layout))
        for name in sorted(values.keys() - recipe.specs.keys()):
            raise _create_unknown_field_error(f"the setting {name!r} of the recipe {recipe.name}")
        return cls(recipe, values, parse_layout(recipe.environment, layout_text))

    @classmethod
    def from_parent(cls, run: Run, agent: UserAgent | None = None) -> Self:
        """Create a job with the same budget again, from the state in which `run` ended."""
        job = cls.from_run_info(msgspec.structs.replace(run.info, initial_values={}), agent)
        if agent and not run.agent_state:
            raise InputError("this run holds none of its agent's arrays, so it cannot be restored")
        values: dict[str, Any] = {}
        if len(run.curve):
            last_row = get_row(run.metrics, -1)
            for name, spec in job.recipe.specs.items():
                if spec.live and job.settings[name] is not None and not agent:  # it has its own
                    values[name] = max(spec.low, last_row[get_metric_name(name)])
        if job.config.until is not None and (run.info.score or 0) >= job.config.until:
            values["until"] = None
        return replace(job.with_settings(**values), parent=run)

    @property
    def start_episode(self) -> int:
        """How many of `config.episodes` have ended before this job starts."""
        return 0

    @property
    def origin(self) -> str:
        """The value of `RunInfo.origin` for this job's run."""
        return f"trained further from {self.parent.info.name}" if self.parent else ""

    def with_settings(self, **values: Any) -> Self:
        return replace(self, overrides={**self.overrides, **values})

    def has_started(self, info: RunInfo) -> bool:
        """Return whether `info` is of a run of this job with no change, however far it got."""
        settings = {name: value for name, value in self.settings.items() if value is not None}
        actual = info.recipe, info.set_values, info.layout
        expected = self.recipe.name, settings, str(self.layout or "")
        has_environment = info.has_environment(self.recipe.environment)
        return has_environment and actual == expected and not info.changes

    def has_produced(self, info: RunInfo) -> bool:
        """Return whether `info` is of a run of this job that spent its budget, with no change."""
        if self.config.steps:
            return self.has_started(info) and info.stop_reason == StopReason.COMPLETED
        return self.has_started(info) and info.episodes == self.config.episodes

    def repeat_over_seeds(self, count: int) -> list[Self]:
        return [self.with_settings(seed=self.config.seed + index) for index in range(count)]

    @cached_property
    def _recipe_defaults(self) -> dict[str, Value]:
        defaults = {name: spec.default for name, spec in self.recipe.specs.items()}
        task_class = self.recipe.environment.load_task_class()
        return task_class.adapt_defaults_to_layout(defaults) if self.layout else defaults

    @cached_property
    def _valid_overrides(self) -> dict[str, Value]:
        recipe = self.recipe
        for name in self.overrides.keys() - recipe.specs.keys():
            label = name.replace("_", " ")
            raise InputError(
                f"the {recipe.environment.id} recipe {recipe.name} has no setting {label!r}"
            )
        return {
            name: recipe.specs[name].validate_value(value) for name, value in self.overrides.items()
        }

    @cached_property
    def derived_defaults(self) -> dict[str, Value]:
        """The defaults that differ from the recipe's because of this job's layout and rules."""
        environment = self.recipe.environment
        if not environment.derived_defaults or self.recipe.agent:
            return {}
        defaults, overrides = self._recipe_defaults, self._valid_overrides
        task = create_task(environment, defaults | overrides, self.layout)
        derive_defaults = resolve_name(environment.derived_defaults)
        derived = derive_defaults(self.recipe.algorithm.id, task, defaults, overrides)
        return {
            name: value for name, value in derived.items() if value != defaults.get(name, value)
        }

    @cached_property
    def defaults(self) -> dict[str, Value]:
        """The values that apply where `overrides` has none."""
        defaults = self._recipe_defaults | self.derived_defaults
        if "episodes" in self.overrides and self.recipe.takes_step_budget:
            defaults["steps"] = None  # the user has chosen a budget of episodes
        return defaults

    @cached_property
    def settings(self) -> dict[str, Value]:
        values = self.defaults | self._valid_overrides
        specs = self.recipe.specs
        return {name: specs[name].validate_value(value) for name, value in values.items()}

    @cached_property
    def warnings(self) -> list[str]:
        """Sentences on why this job, though valid, will not learn what a user expects."""
        environment, algorithm = self.recipe.environment, self.recipe.algorithm.id
        environment_ids, warning = UNSUITED.get(algorithm, ((), ""))
        if environment.id in environment_ids:
            return [f"{warning} The recipe {environment.default_recipe} suits it better."]
        entry_point = environment.warnings
        return resolve_name(entry_point)(algorithm, self.task, self.settings) if entry_point else []

    @property
    def name(self) -> str:
        """A name that tells this job from others, such as "cliff-walk-sarsa-epsilon0.3-seed2"."""
        changed = [
            _format_name_part(name, value)
            for name, value in self.settings.items()
            if value != self.defaults[name] and name not in ("seed", *self.task.variant_settings)
        ]
        seed = [f"seed{self.config.seed}"] * bool(self.config.seed)
        task_name = self.task.variant or self.recipe.environment.id
        name = "-".join(
            [task_name, self.recipe.name.removesuffix(".py"), *changed[:MAX_NAMED_SETTINGS], *seed]
        )
        return re.sub(r"[^\w.-]", "-", name)

    @cached_property
    def config(self) -> RunConfig:
        settings = self.settings | ({} if self.recipe.takes_step_budget else {"steps": None})
        return create_from_settings(self.recipe.algorithm.load_config_class(), settings)

    @cached_property
    def task(self) -> BaseTask:
        return create_task(self.recipe.environment, self.settings, self.layout)

    @property
    def agent_task(self) -> Task:
        """The job's `task`, typed as single-agent. The job must not be on a two-player game."""
        assert isinstance(self.task, Task)
        return self.task

    def create_evaluator(self, task: BaseTask, learner: Learner) -> Evaluator:
        """Create the evaluator of `task`, which is this job's or an edited version of it."""
        if self.recipe.agent:
            create_evaluator = resolve_name("policies.user_code.evaluator:create_evaluator")
            return create_evaluator(self.recipe.environment, task, learner)  # type: ignore[no-any-return]
        return self.recipe.environment.create_evaluator(task)

    def create_learner(self) -> Learner:
        if agent := self.recipe.agent:
            learner_class = self.recipe.algorithm.load_class()
            config, state = self.config, None
            if self.parent:
                config = replace(config, seed=(config.seed + self.parent.info.episodes) % 2**32)
                state = self.parent.agent_state
            return learner_class(agent, self.settings, config, self.task, state)  # type: ignore[no-any-return]
        learner = self._create_builtin_learner(self.config.seed, None)
        if not self.parent:
            return learner
        info = self.parent.info
        if type(learner.get_parameters().model) is not type(info.model):
            raise InputError(
                f"this run cannot be continued, since its {info.model.__struct_config__.tag} "
                f"model is not the one that the recipe {self.recipe.name} trains"
            )
        # Offset `seed` so that a continued run does not repeat the parent's random sequence.
        seed = self.config.seed + 2**32 * info.episodes
        return self._create_builtin_learner(seed, self.parent.policy.weights)

    def _create_builtin_learner(self, seed: int, weights: Weights | None) -> Learner:
        rng = np.random.default_rng(seed)
        created = self.recipe.algorithm.load_class().create(self.config, self.task, rng, weights)
        if isinstance(created, Learner):
            return created
        return AgentLearner(created, self.config, self.agent_task, rng)
