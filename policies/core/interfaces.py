"""What an algorithm offers to the trainer, and what an evaluator does."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats, Ints
from engine.environments.interfaces import Action, Observation, Task
from engine.settings import define_setting
from policies.core.model import Parameters
from policies.core.update_trace import UpdateTrace


def define_episodes(default: int, help: str = "How many episodes to learn from.") -> Any:
    return define_setting(default, help, 1, 100_000_000, primary=True)


def define_steps(default: int | None) -> Any:
    help = "If set, learn from this many environment steps, in place of episodes."
    return define_setting(default, help, 1, 10**10, optional=True)


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """The settings of every run. Each algorithm's config adds its own."""

    episodes: int = define_episodes(1000)
    steps: int | None = define_steps(None)
    seed: int = define_setting(0, "The same seed gives the same policy.", 0, 2**32 - 1)
    until: float | None = define_setting(
        None, "Stop early at this score.", 0.0001, 1.0, optional=True
    )

    def get_budget_fraction(self, episode_count: int, step_count: int) -> float:
        """Return how much of the run `episode_count` episodes with `step_count` steps make up."""
        return step_count / self.steps if self.steps else episode_count / self.episodes


class Transition(NamedTuple):
    state: Observation
    action: Action
    reward: float
    next_state: Observation
    terminated: bool  # the episode reached a terminal state, whose value is 0
    truncated: bool  # the episode reached a step limit, so a target still bootstraps


class Update(NamedTuple):
    """The terms of one update. A step that makes `update_count` of them reports one."""

    state: Observation
    action: int
    reward: float
    next_value: float
    target: float
    error: float  # the target less the estimate before the update
    update_count: int  # it has no default, since compiled code would ignore one


class Agent(Protocol):
    """Learns from one transition at a time. `policies.components.loop` runs it in any environment.

    Its class also has `create(config, task, rng, weights)`, where `weights` is None or those of a
    run to continue. A live setting is an attribute of the same name. `@implements` declares which
    of the optional protocols below it has.
    """

    def select_action(self, state: Observation, rng: Generator) -> Action: ...

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        """Learn from `transition`, and return the update, or None if no value changed."""

    def get_parameters(self) -> Parameters:
        """Return a copy of what the agent has learned."""


@runtime_checkable
class ExplainingAgent(Agent, Protocol):
    def explain_update(self, update: Update) -> UpdateTrace:
        """Return the formulas of `update`, with its numbers."""


@runtime_checkable
class MultiUpdateAgent(ExplainingAgent, Protocol):
    @property
    def updates_per_step(self) -> int:
        """The cost of a step in ordinary updates, by which a call is kept short."""


@runtime_checkable
class DiagnosticAgent(MultiUpdateAgent, Protocol):
    def get_diagnostics(self) -> dict[str, Floats]:
        """Return copies of the arrays that a view draws during training, by name."""


class ExploringStartsConfig:
    """A base class for the config of an agent whose episodes start in any state."""


@runtime_checkable
class EpsilonDecayConfig(Protocol):
    @property
    def epsilon_floor(self) -> float | None:
        """The value to which `epsilon` decays after each episode, or None for no decay."""


@runtime_checkable
class EarlyStoppingConfig(Protocol):
    @property
    def early_stopping(self) -> bool:
        """Whether the run stops once it no longer improves, and keeps its best policy."""


@dataclass
class Progress:
    """What happened during one call to `Learner.advance`."""

    step_count: int = 0
    update_count: int = 0
    squared_error: float = 0.0  # summed over `error_count` updates
    error_count: int = 0
    diverged: bool = False
    # One entry for each episode that ended.
    returns: Floats = field(default_factory=lambda: np.zeros(0))
    lengths: Ints = field(default_factory=lambda: np.zeros(0, int))
    outcomes: Ints = field(default_factory=lambda: np.zeros(0, int))
    trace: UpdateTrace | None = None
    sweep_count: int = 0  # sweeps of a model that ended; each counts as an episode with no return
    converged: bool = False  # nothing is left to learn, so the run ends
    # The learner's own metrics. A row of the run holds the mean of each since the row before.
    metrics: list[dict[str, float]] = field(default_factory=list)

    def add_update(self, squared_error: float) -> None:
        self.update_count += 1
        self.error_count += 1
        self.squared_error += squared_error


@runtime_checkable
class Learner(Protocol):
    """What the trainer steps. Its class has the same `create` as an agent's.

    A *step* is the least that it can do. The result must not depend on how steps are grouped.
    """

    steps_per_call: int  # how many take a few milliseconds
    hyperparameters: dict[str, float]  # the present values of the live settings

    def advance(self, step_count: int, episode_count: int) -> Progress:
        """Take `step_count` steps, or stop sooner once `episode_count` more episodes have ended."""

    def advance_with_trace(self) -> Progress:
        """Take one step, and set `trace` if it made an update."""

    def set_hyperparameter(self, name: str, value: float) -> None: ...

    def get_parameters(self) -> Parameters: ...


@runtime_checkable
class ParallelLearner(Protocol):
    """A learner each of whose steps is a step in several environments."""

    @property
    def environment_count(self) -> int: ...


@runtime_checkable
class CompilableLearner(Protocol):
    """A learner whose loop can be switched to machine code, which changes no result."""

    @property
    def can_compile(self) -> bool: ...

    def compile_loop(self) -> None: ...


@runtime_checkable
class EditableLearner(Protocol):
    """A learner whose task can be replaced during a run, by one with the same spaces."""

    def replace_task(self, task: Task) -> Progress:
        """Switch to `task`, and return the progress of any step that it took to end an episode."""


@runtime_checkable
class ObservableLearner(Protocol):
    """A learner that follows one episode at a time, which a view can draw."""

    @property
    def current_state(self) -> Observation: ...

    def get_diagnostics(self) -> dict[str, Floats]:
        """Return the result of the agent's `get_diagnostics`, or an empty dict."""


@runtime_checkable
class PreviewingLearner(Protocol):
    def create_preview(self) -> object:
        """Return what a view draws in place of the policy's preview, or None."""


class Evaluator(Protocol):
    """Measures a greedy policy. It is constructed from a task, and learning never sees it."""

    # Evaluating more often than once in this many episodes would slow training noticeably.
    episode_interval: int

    def evaluate_policy(self, policy: Any) -> dict[str, float]:
        """Return the known metrics of `policy` by name, such as `score` and `mean_return`."""


@runtime_checkable
class CompilableEvaluator(Protocol):
    def compile_rollouts(self, policy: Any) -> None:
        """Compile in advance whatever evaluates policies with the model of `policy`."""


@runtime_checkable
class SamplingEvaluator(Protocol):
    def estimate_policy(self, policy: Any) -> dict[str, float]:
        """Return the metrics of `evaluate_policy` from fewer episodes, for a point of a curve."""

    def create_validator(self) -> Evaluator:
        """Create an evaluator on other episodes, by which a policy can be chosen without bias."""


@runtime_checkable
class ScreeningEvaluator(Protocol):
    """An evaluator that can tell early when a policy falls short, so that checks cost little."""

    def evaluate_unless_below(self, policy: Any, score: float) -> dict[str, float] | None:
        """Return what `evaluate_policy` does, or None once `score` is known to be out of reach."""
