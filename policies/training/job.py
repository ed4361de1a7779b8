"""A job: everything that is needed to start a run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Self

import msgspec
import numpy as np

from engine import InputError, Maze
from engine.environments.interfaces import Task
from engine.environments.maze import SINGLE_MAZE_MODES
from engine.settings import Value
from policies.interfaces import Evaluator, Learner, RunConfig
from policies.metrics import get_row
from policies.recipes import OWN_MAZE_RECIPE, Recipe, find_recipe
from policies.registry import find_environment
from policies.run import Run, RunInfo, create_from_settings, create_task
from policies.training.agent_learner import AgentLearner
from policies.user_agents.definition import UserAgent
from policies.user_agents.recipe import create_agent_recipe

MAX_NAMED_SETTINGS = 2


def _format_name_part(name: str, value: Value) -> str:
    if isinstance(value, bool) or value is None:
        return name if value else f"no-{name}"
    return f"{name}{value:g}" if isinstance(value, float) else f"{name}{value}"


def get_metric_name(live_setting: str) -> str:
    """The metric that records a live setting."""
    return "epsilon" if live_setting == "epsilon" else "rate"


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    overrides: Mapping[str, Value] = field(default_factory=dict, hash=False)  # the user's values
    maze: Maze | None = None  # replaces the environment's own
    parent: Run | None = None  # a run to continue

    def __post_init__(self) -> None:
        environment = self.recipe.environment
        if self.maze and "maze" not in environment.provides:
            raise InputError(f"{environment.label} is not played on a maze")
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
        environment: str,
        recipe: str | UserAgent | None = None,
        maze: Maze | None = None,
        **values: Any,
    ) -> Self:
        """A `maze` changes the default recipe to one that suits any maze."""
        if isinstance(recipe, UserAgent):
            return cls(create_agent_recipe(find_environment(environment), recipe), values, maze)
        if maze and environment == "maze":
            recipe = recipe or OWN_MAZE_RECIPE
        return cls(find_recipe(environment, recipe), values, maze)

    @classmethod
    def from_run_info(cls, info: RunInfo) -> Self:
        """The job that started a saved run."""
        if info.agent_digest:
            raise InputError(
                f"this is a run of your agent {info.recipe}, whose code is not saved; "
                "to train it again, choose its file in Train or with --agent"
            )
        recipe = find_recipe(info.environment_spec, info.recipe)
        values = {"maze": info.maze, **info.settings, **info.initial_values}
        maze = Maze.parse(str(values["maze"])) if values["maze"] else None
        return cls(recipe, {name: values[name] for name in values.keys() & recipe.specs}, maze)

    @classmethod
    def from_parent(cls, run: Run) -> Self:
        """As many episodes again, from the weights, settings and maze with which `run` ended."""
        job = cls.from_run_info(msgspec.structs.replace(run.info, initial_values={}))
        values: dict[str, Any] = {}
        if len(run.curve):
            last_row = get_row(run.metrics, -1)
            for name, spec in job.recipe.specs.items():
                if spec.live and job.settings[name] is not None:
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

    def has_produced(self, info: RunInfo) -> bool:
        """Whether `info` is of a run of this job that had all its episodes, and no change."""
        identity = info.environment, info.recipe, info.settings, info.maze, info.episodes
        expected = self.recipe.environment.id, self.recipe.name, self.settings, str(self.maze or "")
        return identity == (*expected, self.config.episodes) and not info.changes

    def repeat_over_seeds(self, count: int) -> list[Self]:
        return [self.with_settings(seed=self.config.seed + index) for index in range(count)]

    @cached_property
    def _recipe_defaults(self) -> dict[str, Value]:
        defaults = {name: spec.default for name, spec in self.recipe.specs.items()}
        if self.maze and defaults["mode"] not in SINGLE_MAZE_MODES:
            defaults["mode"] = "player"
        return defaults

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
        """The defaults that differ from the recipe's because of this job's maze and rules."""
        environment = self.recipe.environment
        if not environment.derived_defaults or self.recipe.agent:
            return {}
        defaults, overrides = self._recipe_defaults, self._valid_overrides
        task = create_task(environment, defaults | overrides, self.maze)
        derive_defaults = resolve_name(environment.derived_defaults)
        derived = derive_defaults(self.recipe.algorithm.id, task, defaults, overrides)
        return {
            name: value for name, value in derived.items() if value != defaults.get(name, value)
        }

    @cached_property
    def defaults(self) -> dict[str, Value]:
        """The values that apply where `overrides` has none."""
        return self._recipe_defaults | self.derived_defaults

    @cached_property
    def settings(self) -> dict[str, Value]:
        values = self.defaults | self._valid_overrides
        specs = self.recipe.specs
        return {name: specs[name].validate_value(value) for name, value in values.items()}

    @cached_property
    def warnings(self) -> list[str]:
        """Sentences on why this job, though valid, will not learn what a user expects."""
        entry_point, algorithm = self.recipe.environment.warnings, self.recipe.algorithm.id
        return resolve_name(entry_point)(algorithm, self.task, self.settings) if entry_point else []

    @property
    def name(self) -> str:
        """Such as "cliff-walk-sarsa-epsilon0.3-seed2": what distinguishes it from other jobs."""
        changed = [
            _format_name_part(name, value)
            for name, value in self.settings.items()
            if value != self.defaults[name] and name not in ("seed", "mode")
        ]
        seed = [f"seed{self.config.seed}"] * bool(self.config.seed)
        task_name = self.task.variant or self.recipe.environment.id
        name = "-".join(
            [task_name, self.recipe.name.removesuffix(".py"), *changed[:MAX_NAMED_SETTINGS], *seed]
        )
        return re.sub(r"[^\w.-]", "-", name)

    @cached_property
    def config(self) -> RunConfig:
        config: RunConfig = create_from_settings(
            self.recipe.algorithm.load_config_class(), self.settings
        )
        return config

    @cached_property
    def task(self) -> Task:
        return create_task(self.recipe.environment, self.settings, self.maze)

    def create_evaluator(self, task: Task, learner: Learner) -> Evaluator:
        """`task` is this job's, or an edited version of it."""
        if self.recipe.agent:
            create_evaluator = resolve_name("policies.user_agents.evaluator:create_evaluator")
            return create_evaluator(self.recipe.environment, task, learner)  # type: ignore[no-any-return]
        return self.recipe.environment.create_evaluator(task)

    def create_learner(self) -> Learner:
        if agent := self.recipe.agent:
            learner_class = self.recipe.algorithm.load_class()
            return learner_class(agent, self.settings, self.config, self.task)  # type: ignore[no-any-return]
        weights = self.parent.policy.weights if self.parent else None
        # Offset `seed` so that a continued run does not repeat the parent's random sequence.
        offset = 2**32 * self.parent.info.episodes if self.parent else 0
        rng = np.random.default_rng(self.config.seed + offset)
        created = self.recipe.algorithm.load_class().create(self.config, self.task, rng, weights)
        if isinstance(created, Learner):
            return created
        return AgentLearner(created, self.config, self.task, rng)
