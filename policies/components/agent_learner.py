"""The `Learner` that runs an `Agent` through the agent-environment loop."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import Action, Environment, Observation, Task
from engine.environments.tabular import find_nonterminal_states
from engine.environments.tabular_task import ModelTask, create_exploring_starts_environment
from engine.settings import get_setting_specs
from policies.compilation.compiler import compile_function, is_compilable
from policies.components.exploration import decay_epsilon
from policies.components.loop import EpisodeLog, EpisodeState, run_steps
from policies.core.interfaces import (
    Agent,
    CompilableLearner,
    DiagnosticAgent,
    EditableLearner,
    EpsilonDecayConfig,
    ExplainingAgent,
    ExploringStartsConfig,
    Learner,
    MultiUpdateAgent,
    ObservableLearner,
    Progress,
    RunConfig,
    Transition,
    Update,
)
from policies.core.model import Parameters
from policies.core.policy import Policy
from policies.core.update_trace import Equation, StepScene, TracedStep, UpdateTrace

INTERPRETED_STEPS_PER_CALL = 500
COMPILED_STEPS_PER_CALL = 50_000


class AgentLearner(Learner, CompilableLearner, EditableLearner, ObservableLearner):
    def __init__(self, agent: Agent, config: RunConfig, task: Task, rng: Generator) -> None:
        self.agent = agent
        self._updates_per_step = (
            agent.updates_per_step if isinstance(agent, MultiUpdateAgent) else 1
        )
        self.steps_per_call = max(1, INTERPRETED_STEPS_PER_CALL // self._updates_per_step)
        specs = get_setting_specs(type(config))
        self.hyperparameters = {
            name: value
            for name, spec in specs.items()
            if spec.live and (value := getattr(config, name)) is not None
        }
        self._config = config
        self._epsilon_floor = (
            config.epsilon_floor if isinstance(config, EpsilonDecayConfig) else None
        )
        self._task = task
        self._rng = rng
        self._environment = self._create_environment(task)
        self._episode = EpisodeState(self._environment.reset(rng))
        self._run_steps = run_steps

    def _create_environment(self, task: Any) -> Environment:
        if isinstance(self._config, ExploringStartsConfig):
            return create_exploring_starts_environment(task)
        return task.create_environment()  # type: ignore[no-any-return]

    @property
    def can_compile(self) -> bool:
        return is_compilable(self.agent) and is_compilable(self._environment)

    def compile_loop(self) -> None:
        log = EpisodeLog.allocate_log(self._task.observation_space, 1)
        arguments = self.agent, self._environment, self._episode, 1, log, self._rng
        self._run_steps = compile_function(run_steps, *arguments)
        self.steps_per_call = max(1, COMPILED_STEPS_PER_CALL // self._updates_per_step)

    def create_untrained_copy(self, task: Task, rng: Generator) -> Self:
        """Create a new agent with the same settings and compiled loop, in a similar `task`."""
        learner, config = copy(self), self._config
        learner.agent = self.agent.create(config, task, rng, None)  # type: ignore[attr-defined]
        learner.hyperparameters = {name: getattr(config, name) for name in self.hyperparameters}
        learner._task, learner._rng = task, rng
        learner._environment = self._create_environment(task)
        learner._episode = EpisodeState(learner._environment.reset(rng))
        return learner

    def advance(self, step_count: int, episode_count: int) -> Progress:
        return self._advance_with(self._run_steps, self.agent, step_count, episode_count)

    def advance_with_trace(self) -> Progress:
        recorder, policy = _RecordingAgent(self.agent), Policy(*self.get_parameters())
        progress = self._advance_with(run_steps, recorder, 1, 1)
        if recorder.last_update:
            progress.trace = self._explain_update(*recorder.last_update, policy)
        return progress

    def _advance_with(
        self, run: Callable[..., Any], agent: Any, step_count: int, episode_count: int
    ) -> Progress:
        floor = self._epsilon_floor
        is_decaying = floor is not None and self.hyperparameters["epsilon"] > floor
        log_size = 1 if is_decaying else min(step_count, episode_count)
        log = EpisodeLog.allocate_log(self._task.observation_space, log_size)
        state, *episode, ended_count, steps, updates, error_count, squared_error = run(
            agent, self._environment, self._episode, step_count, log, self._rng
        )
        self._episode = EpisodeState(copy(state), *episode)  # `state` may be a borrowed array
        if floor is not None and is_decaying and ended_count:
            fraction = self._config.get_budget_fraction(1, int(log.lengths[0]))
            epsilon = decay_epsilon(self.hyperparameters["epsilon"], floor, fraction)
            self.set_hyperparameter("epsilon", epsilon)
        returns, lengths, final_states, terminated = EpisodeLog._make(
            column[:ended_count] for column in log
        )
        outcomes = self._task.classify_outcomes(final_states, terminated)
        return Progress(
            steps, updates, squared_error, error_count, False, returns, lengths, outcomes
        )

    def _explain_update(
        self, transition: Transition, update: Update, policy: Policy
    ) -> UpdateTrace:
        """Return the trace of `update`. `policy` is the agent's from before `transition`."""
        task = self._task
        agent = self.agent
        explain_update = (
            agent.explain_update if isinstance(agent, ExplainingAgent) else _trace_error
        )
        trace = explain_update(update)
        is_latest = update.action == transition.action and np.array_equal(
            update.state, transition.state
        )
        next_state = explored = next_text = None
        if is_latest and update.reward == transition.reward:
            next_state = task.get_scene(transition.next_state)
            next_text = task.format_observation(transition.next_state)
            values = policy.get_action_values(update.state)
            explored = bool(values[update.action] < values.max())
        note = f"One of {update.update_count:,} updates in this step." * (update.update_count > 1)
        action_name = task.action_names[update.action]
        return replace(
            trace,
            note=trace.note or note,
            step=TracedStep(
                task.format_observation(update.state), action_name, next_text, explored
            ),
            scene=StepScene(task.get_scene(update.state), update.action, next_state),
        )

    def set_hyperparameter(self, name: str, value: float) -> None:
        self.hyperparameters[name] = value
        if is_compilable(self.agent):
            self.agent = self.agent._replace(**{name: value})  # type: ignore[attr-defined]
        else:
            setattr(self.agent, name, value)

    def get_parameters(self) -> Parameters:
        return self.agent.get_parameters()

    def get_diagnostics(self) -> dict[str, Floats]:
        return self.agent.get_diagnostics() if isinstance(self.agent, DiagnosticAgent) else {}

    @property
    def current_state(self) -> Observation:
        return self._episode.state

    def replace_task(self, task: Task) -> Progress:
        """Switch to the tabular `task`. The episode goes on unless its state became absorbing."""
        previous: Any = self._environment
        environment: Any = self._create_environment(task)
        state, progress = self.current_state, Progress()
        if state not in find_nonterminal_states(cast(ModelTask, task).model):
            # Agents learn that an episode has ended only from a transition, so truncate it with a
            # last step in the previous environment.
            previous.episode[1] = np.iinfo(np.int32).max
            progress = self.advance(1, 1)
            self._episode = EpisodeState(environment.reset(self._rng))
        else:
            environment.episode[:] = previous.episode
        self._task, self._environment = task, environment
        return progress


class _RecordingAgent:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.last_update: tuple[Transition, Update] | None = None

    def select_action(self, state: Observation, rng: Generator) -> Action:
        return self._agent.select_action(state, rng)

    def update(self, transition: Transition, rng: Generator) -> Update | None:
        update = self._agent.update(transition, rng)
        self.last_update = update and (transition, update)
        return update


def _trace_error(update: Update) -> UpdateTrace:
    """Return the trace of `update` for an agent that is not an `ExplainingAgent`."""
    terms = {
        "target": update.target,
        "estimate": update.target - update.error,
        "error": update.error,
    }
    return UpdateTrace(terms, (Equation("error", "{target} − {estimate}"),))
