"""The entries of `policies.registry`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any, Self

from engine.environments.interfaces import RETURN_SCORE_MEANING, Task
from policies.gym.arguments import format_env_kwargs
from policies.gym.description import GymDescription
from policies.gym.policy import GymPolicy
from policies.interfaces import Evaluator, RunConfig
from policies.policy import Policy
from policies.presets import Preset


@dataclass(frozen=True)
class EnvironmentSpec:
    id: str
    entry_point: str  # its `Task`
    provides: tuple[str, ...]
    summary: str
    title: str = ""  # how `id` is written in a sentence, if that differs
    default_recipe: str = "q-learning"
    evaluator: str = "policies.evaluation.sampled:SampledEvaluator"
    policy: str = "policies.policy:Policy"
    presets: str = ""  # the entry point of its tuned recipes, by name
    gym: GymDescription | None = None  # if Gymnasium supplies it
    gym_module: str = ""  # what the user named in order to register it
    derived_defaults: str = ""  # the entry point of a function; see `Job.derived_defaults`
    warnings: str = ""  # likewise; see `Job.warnings`
    score_meaning: str = RETURN_SCORE_MEANING

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The user's keyword arguments, for an environment that Gymnasium supplies."""
        return self.gym.env_kwargs if self.gym else {}

    @property
    def label(self) -> str:
        return f"{self.title or self.id} {format_env_kwargs(self.env_kwargs)}".rstrip()

    def describe_score(self, task: Task) -> str:
        """`score_meaning`, unless the settings of `task` change it."""
        return getattr(task, "score_meaning", self.score_meaning)

    def load_task_class(self) -> type[Task]:
        return resolve_name(self.entry_point)  # type: ignore[no-any-return]

    def load_policy_class(self) -> Callable[..., Policy]:
        if self.gym:
            return partial(GymPolicy, gym=self.gym)
        return resolve_name(self.policy)  # type: ignore[no-any-return]

    def load_presets(self) -> dict[str, Preset]:
        return dict(resolve_name(self.presets)) if self.presets else {}

    def create_evaluator(self, task: Task) -> Evaluator:
        return resolve_name(self.evaluator)(task)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class AlgorithmSpec:
    id: str
    entry_point: str  # its `Agent` or `Learner`
    requires: tuple[str, ...]
    summary: str
    config: str = ""  # by default, `entry_point` followed by "Config"
    loss_name: str = "TD error²"
    samples_episodes: bool = True  # if not, it has no training returns, and `seed` changes nothing
    maze_config: str = ""  # replaces `config` on a maze
    presets: str = ""  # the entry point of its tuned settings, by environment id

    def fits_environment(self, environment: EnvironmentSpec) -> bool:
        return set(self.requires) <= set(environment.provides)

    def adapt_to_environment(self, environment: EnvironmentSpec) -> Self:
        is_replaced = self.maze_config and "maze" in environment.provides
        return replace(self, config=self.maze_config) if is_replaced else self

    def load_preset(self, environment: EnvironmentSpec) -> Preset:
        """Its recipe on an `environment` that has no preset of this name."""
        settings = resolve_name(self.presets) if self.presets else {}
        return Preset(self.id, settings.get(environment.id, {}))

    def load_class(self) -> Any:
        return resolve_name(self.entry_point)

    def load_config_class(self) -> type[RunConfig]:
        return resolve_name(self.config or f"{self.entry_point}Config")  # type: ignore[no-any-return]
