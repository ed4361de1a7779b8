"""The `Learner` that runs a user's agent in an environment."""

import operator
import re
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from numbers import Real
from time import perf_counter
from typing import Any, cast

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.bandit import BanditTask
from engine.environments.interfaces import Action, Box, Environment, Observation, Task
from engine.environments.maze import MazeTask
from engine.mazes.maze_set import MazeSet
from engine.mazes.modes import create_book_layouts
from engine.protocols import implements
from engine.settings import Value
from policies.components.agent_learner import AgentLearner
from policies.core.interfaces import PreviewingLearner, Progress, RunConfig, Transition
from policies.core.metrics import METRIC_NAMES, OPTIONAL_METRIC_NAMES
from policies.core.model import Parameters
from policies.core.specs import UserAgent
from policies.core.update_trace import Equation, StepScene, TracedStep, UpdateTrace
from policies.gym.spaces import has_large_image
from policies.mazes.board_table import BoardTable
from policies.mazes.policy import MazePreview
from policies.models.agent_snapshots import CurvesOnly
from policies.models.arms import Arms
from policies.user_code.adapter import AgentAdapter
from policies.user_code.agent_state import restore_state
from policies.user_code.global_generators import preserve_global_generators, seed_global_generators
from policies.user_code.snapshots import (
    create_grid_policy,
    create_table,
    record_episodes,
    tabulate_boards,
    tabulate_values,
)
from policies.user_code.spaces import create_agent_spaces, has_board_observations, is_tabular

MAX_STEPS_PER_CALL = 500
SECONDS_PER_CALL = 0.02
MAX_METRIC_COUNT = 20
_RESERVED_NAMES = {*METRIC_NAMES, *OPTIONAL_METRIC_NAMES, "run", "game", "recipe", "seed", "return"}


class _LoopAgent:
    """The `Agent` through which `run_steps` calls a user's agent, with the user's observations."""

    def __init__(self, adapter: AgentAdapter, convert_state: Callable[[Observation], Any]) -> None:
        self._adapter, self._convert_state = adapter, convert_state
        self.is_native = False  # whether the environment's steps return the user's observations
        # Each state is converted once, since the agent may change its observation in place.
        self.observation: Any = None  # None until the first action of an episode
        self.action_counts = [0] * adapter.action_count
        self.transition: Transition | None = None  # the latest
        self.td_errors: list[float] = []  # cheaper than returning an `Update` from each step
        self.metrics: list[dict[str, float]] = []
        self._metric_names: dict[str, str] = {}  # ours, by the agent's

    def get_observation(self, state: Observation) -> Any:
        return self._convert_state(state) if self.observation is None else self.observation

    def select_action(self, state: Observation, rng: Generator) -> Action:
        if self.observation is None:
            self.observation = self._convert_state(state)
        return self._adapter.select_action(self.observation, False)

    def update(self, transition: Transition, rng: Generator) -> None:
        _, action, reward, next_state, terminated, truncated = self.transition = transition
        next_observation = next_state if self.is_native else self._convert_state(next_state)
        result = self._adapter.update(
            self.observation, action, reward, next_observation, terminated, truncated
        )
        self.observation = None if terminated or truncated else next_observation
        if self.action_counts:
            self.action_counts[action] += 1
        if isinstance(result, dict):
            self._add_metrics(result)
        elif result is not None:
            self.td_errors.append(result)

    def _add_metrics(self, values: dict[str, float]) -> None:
        names = self._metric_names
        for name in values:
            if name not in names and len(names) < MAX_METRIC_COUNT:
                word = re.sub(r"\W+", "_", name).strip("_")[:40] or "metric"
                names[name] = f"agent_{word}" if word in _RESERVED_NAMES else word
        self.metrics.append({names[name]: it for name, it in values.items() if name in names})


@implements(PreviewingLearner)
class UserLearner(AgentLearner):
    """Trains a user's agent. Each call of the agent's `update` counts as one update."""

    def __init__(
        self,
        user_agent: UserAgent,
        settings: Mapping[str, Value],
        config: RunConfig,
        task: Task,
        state: Mapping[str, Any] | None = None,
    ) -> None:
        self.spaces = create_agent_spaces(task)
        seed_global_generators(config.seed)  # for the top level of its file
        agent_class = user_agent.source.load_class()
        seed_global_generators(config.seed)  # a first import of a library may have drawn from them
        rng = np.random.default_rng(config.seed)
        self.adapter = AgentAdapter(
            agent_class,
            self.spaces.observation_space,
            self.spaces.action_space,
            rng.spawn(2)[1],  # a bandit draws its arms from the first child
            {name: settings[name] for name in user_agent.specs},
        )
        if state:
            restore_state(self.instance, dict(state))
        self._loop_agent = _LoopAgent(self.adapter, self.spaces.convert_state)
        self._episode_count = self._step_count = 0
        super().__init__(cast(Any, self._loop_agent), config, task, rng)
        self.steps_per_call = 1
        self._live_names = [name for name, spec in user_agent.specs.items() if spec.live]
        self._read_hyperparameters()

    def _create_environment(self, task: Task) -> Environment:
        native = self.spaces.create_native_environment(task, task.training_max_steps)
        self._loop_agent.is_native = native is not None
        return native or task.create_environment()

    @property
    def instance(self) -> object:
        """The user's own object."""
        return self.adapter.instance

    @property
    def is_finished(self) -> bool:
        return self._config.get_budget_fraction(self._episode_count, self._step_count) >= 1

    def advance(self, step_count: int, episode_count: int) -> Progress:
        started, td_errors = perf_counter(), self._loop_agent.td_errors
        td_errors.clear()
        self._loop_agent.metrics = []
        progress = super().advance(step_count, episode_count)
        progress.update_count, progress.error_count = progress.step_count, len(td_errors)
        progress.squared_error = sum(map(operator.mul, td_errors, td_errors), 0.0)
        progress.metrics = self._loop_agent.metrics
        self._episode_count += len(progress.returns)
        self._step_count += progress.step_count
        # The cost of a step is unknown, and a call must return soon for a run to be stopped.
        affordable = int(SECONDS_PER_CALL * progress.step_count / (perf_counter() - started + 1e-9))
        self.steps_per_call = max(1, min(affordable, 2 * self.steps_per_call, MAX_STEPS_PER_CALL))
        self._read_hyperparameters()
        return progress

    def replace_task(self, task: Task) -> Progress:
        progress = super().replace_task(task)
        self._loop_agent.observation = None
        return progress

    def advance_with_trace(self) -> Progress:
        observation = copy(self._loop_agent.get_observation(self.current_state))
        before = self._read_values(observation)
        progress = self.advance(1, 1)
        progress.trace = self._explain_step(before, self._read_values(observation))
        return progress

    def _read_values(self, observation: object) -> Floats | None:
        if not self.adapter.has_values:
            return None
        values: Floats = tabulate_values(self.adapter, [copy(observation)])[0]
        return values

    def _explain_step(self, before: Floats | None, after: Floats | None) -> UpdateTrace:
        """Trace the last step from the values `before` and `after` it; the formula is unknown."""
        assert self._loop_agent.transition
        state, action, reward, next_state, terminated, truncated = self._loop_agent.transition
        task, explored = self._task, None
        ending = "; terminated" * terminated + "; truncated" * truncated
        trace = UpdateTrace({"R": reward}, (Equation("R", f"the reward{ending}"),))
        for error in self._loop_agent.td_errors:  # at most one
            equation = Equation("TD error", "as your update returned it")
            trace = trace.with_equation(equation, {"TD error": error})
        if before is not None and after is not None:
            old, new = float(before[action]), float(after[action])
            trace = trace.with_equation(
                Equation("new Q(S, A)", "{Q(S, A)} + {change}"),
                {"Q(S, A)": old, "change": new - old, "new Q(S, A)": new},
            )
            explored = bool(old < before.max())
        texts = task.format_observation(state), task.format_action(action)
        return replace(
            trace,
            step=TracedStep(*texts, task.format_observation(next_state), explored),
            scene=StepScene(task.get_scene(state), action, task.get_scene(next_state)),
        )

    def _read_hyperparameters(self) -> None:
        """Read the live settings, which the agent keeps in attributes of the same names."""
        values = {name: self.adapter.get_attribute(name) for name in self._live_names}
        self.hyperparameters = {
            name: float(value) for name, value in values.items() if isinstance(value, (float, Real))
        }

    def set_hyperparameter(self, name: str, value: float) -> None:
        self.adapter.set_attribute(name, value)
        self._read_hyperparameters()

    def get_parameters(self) -> Parameters:
        task = self._task
        if has_board_observations(task):
            q = tabulate_boards(self.adapter, create_book_layouts())
            return Parameters(BoardTable(not self.adapter.has_values), {"q": q})
        if not is_tabular(task):
            return record_episodes(self.adapter, self.spaces, self._recording_environment, task)
        if isinstance(task, BanditTask) and self.adapter.has_values:
            counts = np.array(self._loop_agent.action_counts, float)
            weights = {"q": tabulate_values(self.adapter, [0])[0], "counts": counts}
            return Parameters(Arms(task.arms), weights)
        return create_table(self.adapter, self.spaces, task)

    @cached_property
    def _recording_environment(self) -> Environment:
        with preserve_global_generators():
            return self._task.create_evaluation_environment()

    def create_preview(self) -> object:
        """Ask the agent only about the states that a view draws, unless it has a small table."""
        task = self._task
        if isinstance(task, MazeTask) and has_board_observations(task):
            q = tabulate_boards(self.adapter, MazeSet.from_mazes(task.board))
            return MazePreview(task.board, q, 0.0, task.rules, None, self.adapter.has_values)
        if is_tabular(task):
            return None
        if isinstance(task.observation_space, Box) and not has_large_image(
            self.spaces.observation_space
        ):
            return create_grid_policy(self.adapter, self.spaces, task)
        return CurvesOnly()  # of which a view draws nothing
