"""The entries of `policies.registry`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from engine.environments.interfaces import RETURN_SCORE_MEANING, BaseTask
from engine.settings import SettingSpec, Value
from policies.core.gym_arguments import format_env_kwargs
from policies.core.gym_description import GymDescription
from policies.core.interfaces import Evaluator, RunConfig
from policies.core.model import Parameters
from policies.core.policy import Policy


class Preset(NamedTuple):
    algorithm: str
    settings: Mapping[str, Value]
    summary: str = ""  # by default, the algorithm's
    choices: Mapping[str, tuple[str, ...]] = {}  # these replace the choices of a setting
    unsupported: tuple[str, ...] = ()  # settings of the task that must be 0 or off


@dataclass(frozen=True)
class EnvironmentSpec:
    id: str
    entry_point: str  # its `Task`
    provides: tuple[str, ...]
    summary: str
    title: str = ""  # how `id` is written in a sentence, if that differs
    default_recipe: str = "q-learning"
    evaluator: str = "policies.evaluation.sampled:SampledEvaluator"
    policy: str = "policies.core.policy:Policy"
    presets: str = ""  # the entry point of its tuned recipes, by name
    gym: GymDescription | None = None  # if Gymnasium supplies it
    gym_module: str = ""  # what the user named in order to register it
    derived_defaults: str = ""  # the entry point of a function; see `Job.derived_defaults`
    warnings: str = ""  # likewise; see `Job.warnings`
    layout_recipe: str = ""  # replaces `default_recipe` on a layout of the user's
    # Pairs of an algorithm's id and the entry point of the config that it has here.
    algorithm_configs: tuple[tuple[str, str], ...] = ()
    score_meaning: str = RETURN_SCORE_MEANING

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The user's keyword arguments, for an environment that Gymnasium supplies."""
        return self.gym.env_kwargs if self.gym else {}

    @property
    def label(self) -> str:
        return f"{self.title or self.id} {format_env_kwargs(self.env_kwargs)}".rstrip()

    def describe_score(self, task: BaseTask) -> str:
        """Return what the score means: `score_meaning`, unless `task`'s settings change it."""
        return task.score_meaning or self.score_meaning

    def load_task_class(self) -> type[BaseTask]:
        return resolve_name(self.entry_point)  # type: ignore[no-any-return]

    def create_policy(self, parameters: Parameters, task: BaseTask) -> Policy:
        policy: Policy = resolve_name(self.policy)(*parameters)
        return policy.attach_task(task)

    def load_presets(self) -> dict[str, Preset]:
        return dict(resolve_name(self.presets)) if self.presets else {}

    def create_evaluator(self, task: BaseTask) -> Evaluator:
        return resolve_name(self.evaluator)(task)  # type: ignore[no-any-return]


@runtime_checkable
class DeferringClass(Protocol):
    """An algorithm's class whose module defers slow imports, so that its config loads quickly."""

    def import_libraries(self) -> None: ...


@dataclass(frozen=True)
class AlgorithmSpec:
    id: str
    entry_point: str  # its `Agent` or `Learner`
    requires: tuple[str, ...]
    summary: str
    config: str = ""  # by default, `entry_point` followed by "Config"
    excludes: tuple[str, ...] = ()  # the capabilities of environments that it does not fit
    loss_name: str = "TD error²"
    samples_episodes: bool = True  # if not, it has no training returns, and `seed` changes nothing
    presets: str = ""  # the entry point of its tuned settings, by environment id

    def fits_environment(self, environment: EnvironmentSpec) -> bool:
        provided = set(environment.provides)
        is_met = all(provided.intersection(each.split("|")) for each in self.requires)
        return is_met and provided.isdisjoint(self.excludes)

    def adapt_to_environment(self, environment: EnvironmentSpec) -> Self:
        return replace(self, config=dict(environment.algorithm_configs).get(self.id, self.config))

    def load_preset(self, environment: EnvironmentSpec) -> Preset:
        """Return this algorithm's recipe for an `environment` with no preset of its name."""
        settings = resolve_name(self.presets) if self.presets else {}
        return Preset(self.id, settings.get(environment.id, {}))

    def load_class(self) -> Any:
        """Import the algorithm's class, and every library that it needs in order to train."""
        algorithm_class = resolve_name(self.entry_point)
        if isinstance(algorithm_class, DeferringClass):
            algorithm_class.import_libraries()
        return algorithm_class

    def load_config_class(self) -> type[RunConfig]:
        return resolve_name(self.config or f"{self.entry_point}Config")  # type: ignore[no-any-return]


class AgentSource(Protocol):
    """Where the class of a user's agent comes from."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str:
        """A hash that tells versions of its code apart."""

    def load_class(self, *, for_exercise: bool = False) -> type:
        """Return its class, or raise every change that the class needs in order to be an agent."""


@dataclass(frozen=True)
class UserAgent:
    """A user's agent with its settings. A process can hold one without running its file."""

    source: AgentSource
    specs: dict[str, SettingSpec] = field(hash=False)
