"""The `Learner` that runs a user's agent in an environment."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from numbers import Real
from time import perf_counter
from typing import Any, cast

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.bandit import BanditTask
from engine.environments.interfaces import Box, Environment, Observation, Task
from engine.protocols import implements
from engine.settings import Value
from policies.components.agent_learner import AgentLearner
from policies.components.loop import EpisodeLog, EpisodeState
from policies.core.interfaces import PreviewingLearner, Progress, RunConfig, Transition
from policies.core.model import Parameters
from policies.core.policy import Policy
from policies.core.specs import UserAgent
from policies.core.update_trace import Equation, StepScene, TracedStep, UpdateTrace
from policies.gym.adapters import NativeGymEnvironment
from policies.models.agent_snapshots import CurvesOnly
from policies.models.arms import Arms
from policies.user_code.adapter import AgentAdapter
from policies.user_code.global_generators import seed_global_generators
from policies.user_code.snapshots import create_grid_policy, create_table, tabulate_values
from policies.user_code.spaces import create_agent_spaces

MAX_STEPS_PER_CALL = 500
SECONDS_PER_CALL = 0.02


@implements(PreviewingLearner)
class UserLearner(AgentLearner):
    """Each call of the agent's `update` counts as one update."""

    def __init__(
        self, user_agent: UserAgent, settings: Mapping[str, Value], config: RunConfig, task: Task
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
        self._action_counts = [0] * self.adapter.action_count
        self._episode_count = self._step_count = 0
        self._last_step: tuple[Transition, float | None] | None = None  # with its TD error
        super().__init__(cast(Any, self.adapter), config, task, rng)
        # It lasts between calls of `advance`, since the agent may change it in place.
        self._observation = self.spaces.convert_state(self.current_state)
        self.steps_per_call = 1
        self._live_names = [name for name, spec in user_agent.specs.items() if spec.live]
        self._read_hyperparameters()

    def _create_environment(self, task: Task) -> Environment:
        return self.spaces.create_native_environment(task) or task.create_environment()

    @property
    def instance(self) -> object:
        """The user's own object."""
        return self.adapter.instance

    @property
    def is_finished(self) -> bool:
        return self._config.get_budget_fraction(self._episode_count, self._step_count) >= 1

    def advance(self, step_count: int, episode_count: int) -> Progress:
        started = perf_counter()
        progress = self._advance_with(self._run_agent, self.adapter, step_count, episode_count)
        self._episode_count += len(progress.returns)
        self._step_count += progress.step_count
        # The cost of a step is unknown, and a call must return soon for a run to be stopped.
        affordable = int(SECONDS_PER_CALL * progress.step_count / (perf_counter() - started + 1e-9))
        self.steps_per_call = max(1, min(affordable, 2 * self.steps_per_call, MAX_STEPS_PER_CALL))
        self._read_hyperparameters()
        return progress

    def _run_agent(
        self,
        agent: AgentAdapter,
        environment: Environment,
        episode: EpisodeState,
        max_steps: int,
        log: EpisodeLog,
        rng: Generator,
    ) -> tuple[Observation, float, int, int, int, int, int, float]:
        """`run_steps` for the user's interface. Adapting the agent to that loop instead would
        add a quarter to the time of a simple one."""
        convert_state, action_counts = self.spaces.convert_state, self._action_counts
        is_native = isinstance(environment, NativeGymEnvironment)
        next_state, episode_return, episode_length = episode
        episode_count = step_count = error_count = 0
        squared_error, max_episodes = 0.0, len(log.returns)
        observation = self._observation
        while step_count < max_steps and episode_count < max_episodes:
            state, action = next_state, agent.select_action(observation, False)
            next_state, reward, terminated, truncated = outcome = environment.step(action, rng)
            next_observation = next_state if is_native else convert_state(next_state)
            error = agent.update(
                observation, action, reward, next_observation, terminated, truncated
            )
            observation = next_observation

            action_counts[action] += 1
            step_count += 1
            episode_length += 1
            episode_return += reward
            if error is not None:
                error_count += 1
                squared_error += error * error
            if terminated or truncated:
                for column, value in zip(
                    log, (episode_return, episode_length, next_state, terminated), strict=True
                ):
                    column[episode_count] = value
                episode_count += 1
                next_state, episode_return, episode_length = environment.reset(rng), 0.0, 0
                observation = convert_state(next_state)
        self._observation = observation
        if step_count:
            self._last_step = Transition(state, action, reward, outcome[0], *outcome[2:]), error
        counts = episode_count, step_count, step_count, error_count
        return (next_state, episode_return, episode_length, *counts, squared_error)

    def replace_task(self, task: Task) -> Progress:
        progress = super().replace_task(task)
        self._observation = self.spaces.convert_state(self.current_state)
        return progress

    def advance_with_trace(self) -> Progress:
        observation = copy(self._observation)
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
        """The agent's formula is unknown, so this shows what went in and what changed."""
        assert self._last_step
        (state, action, reward, next_state, terminated, truncated), error = self._last_step
        task, explored = self._task, None
        ending = "; terminated" * terminated + "; truncated" * truncated
        trace = UpdateTrace({"R": reward}, (Equation("R", f"the reward{ending}"),))
        if error is not None:
            equation = Equation("TD error", "as your update returned it")
            trace = trace.with_equation(equation, {"TD error": error})
        if before is not None and after is not None:
            old, new = float(before[action]), float(after[action])
            trace = trace.with_equation(
                Equation("new Q(S, A)", "{Q(S, A)} + {change}"),
                {"Q(S, A)": old, "change": new - old, "new Q(S, A)": new},
            )
            explored = bool(old < before.max())
        texts = task.format_observation(state), task.action_names[action]
        return replace(
            trace,
            step=TracedStep(*texts, task.format_observation(next_state), explored),
            scene=StepScene(task.get_scene(state), action, task.get_scene(next_state)),
        )

    def _read_hyperparameters(self) -> None:
        """A setting is live if the agent keeps it in an attribute of the same name."""
        values = {name: self.adapter.get_attribute(name) for name in self._live_names}
        self.hyperparameters = {
            name: float(value) for name, value in values.items() if isinstance(value, float | Real)
        }

    def set_hyperparameter(self, name: str, value: float) -> None:
        self.adapter.set_attribute(name, value)
        self._read_hyperparameters()

    def get_parameters(self) -> Parameters:
        task = self._task
        if isinstance(task.observation_space, Box):
            return Parameters(CurvesOnly(), {})
        if isinstance(task, BanditTask) and self.adapter.has_values:
            counts = np.array(self._action_counts, float)
            weights = {"q": tabulate_values(self.adapter, [0])[0], "counts": counts}
            return Parameters(Arms(task.arms), weights)
        return create_table(self.adapter, self.spaces, task)

    def create_preview(self) -> Policy | None:
        """What a view draws in place of a policy that cannot act."""
        space = self._task.observation_space
        if isinstance(space, Box):
            return create_grid_policy(self.adapter, self.spaces, space)
        return None
