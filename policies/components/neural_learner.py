"""What every neural learner needs besides its algorithm."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats
from engine.environments.interfaces import Action, Actions, Observation, Observations, Task
from engine.protocols import implements
from engine.settings import get_setting_specs
from policies.components.deferred_imports import adam, networks, torch
from policies.components.episode_tracker import EpisodeTracker, VectorStep
from policies.components.replay_buffer import Batch
from policies.core.interfaces import Learner, ParallelLearner, Progress, RunConfig
from policies.core.model import Parameters, Weights
from policies.core.specs import DeferringClass
from policies.core.update_trace import StepScene, TracedStep, UpdateTrace
from policies.models.network import Network

DIVERGED_LOSS = 1e8  # a mean squared error far above any that true values can give


@implements(Learner)
@implements(ParallelLearner)
@implements(DeferringClass)
class NeuralLearner(ABC):
    """A `Learner` whose subclass has `__init__(config, task, rng, weights)` and `take_step`.

    Both run with torch configured, and with its random generator seeded from the run's seed.
    """

    steps_per_call = 8
    decay_rate_linearly = False
    parameters: Parameters  # the subclass sets it, usually with `view_network`
    _torch_rng: torch.Generator

    def __init__(self, config: RunConfig, task: Task, rng: Generator, environment_count: int):
        self.task, self.rng = task, rng
        self.rate_factor = 1.0  # what annealing has left of the learning rate
        self._has_unexplained_update = False
        self.environment_count = min(environment_count, config.steps or config.episodes)
        self.episodes = EpisodeTracker(task, self.environment_count, rng, config.steps or 0)
        specs = get_setting_specs(type(config))
        self.hyperparameters = {name: getattr(config, name) for name in specs if specs[name].live}
        self._run_config = config
        self._optimizers: list[adam.Adam] = []

    @abstractmethod
    def take_step(self, progress: Progress) -> None:
        """Call `step_environments` once, learn if it is time to, and tell `progress` of updates."""

    def decay_hyperparameters(self, fraction: float) -> None:
        """Advance the schedules of `hyperparameters` by a further `fraction` of the run."""
        if self.decay_rate_linearly:  # the setting stays, so that a continued run starts from it
            self.rate_factor = max(0.0, self.rate_factor - fraction)

    def explain_update(self) -> UpdateTrace | None:
        """Return the formulas of the latest update, with its numbers."""
        return None

    def create_optimizer(
        self, parameters: Iterable[torch.Tensor], beta2: float = 0.999, beta1: float = 0.9
    ) -> adam.Adam:
        """Return Adam for `parameters`, at the rate of the live setting `learning_rate`."""
        self._optimizers.append(adam.Adam(parameters, beta1, beta2))
        return self._optimizers[-1]

    def predict_outputs(self, states: Observations, branch: str = "") -> Floats:
        """Run `states` through the `Network` in `parameters`, with numpy and without gradients."""
        model, weights = self.parameters
        return cast(Network, model).compute_outputs(weights, states, branch)

    def take_actions(self, actions: Actions) -> VectorStep:
        """Take one of `actions` in each environment, and advance the schedules."""
        ended_before = self.episodes.ended_count
        step = self.episodes.step(actions)
        ended_count = self.episodes.ended_count - ended_before
        self.decay_hyperparameters(self._run_config.get_budget_fraction(ended_count, len(actions)))
        for optimizer in self._optimizers:
            optimizer.learning_rate = self.hyperparameters["learning_rate"] * self.rate_factor
        return step

    def step_environments(self, actions: Actions, explored: Bools | None = None) -> Batch:
        """Call `take_actions`, and return the transitions, of which there is at least one."""
        step = self.take_actions(actions)
        batch = Batch(*step[:5], np.zeros(len(actions), bool) if explored is None else explored)
        return batch.select_rows(step.is_transition)

    def trace_step(self, state: Observation, action: Action, trace: UpdateTrace) -> UpdateTrace:
        """Return `trace` with the step that it is about, which took `action` in `state`."""
        task = self.task
        state, action = (each if np.ndim(each) else int(each) for each in (state, action))
        step = TracedStep(task.format_observation(state), task.format_action(action), None, None)
        return replace(trace, step=step, scene=StepScene(task.get_scene(state), action, None))

    @classmethod
    def import_libraries(cls) -> None:
        networks.warm_up_torch()

    @classmethod
    def create(cls, config: Any, task: Task, rng: Generator, weights: Weights | None) -> Self:
        torch_rng = torch.Generator().manual_seed(int(rng.spawn(1)[0].integers(2**63)))
        with networks.configure_torch(torch_rng):
            learner = cls(config, task, rng, weights)  # type: ignore[arg-type]
        learner._torch_rng = torch_rng
        return learner

    def advance(self, step_count: int, episode_count: int) -> Progress:
        progress = Progress()
        with networks.configure_torch(self._torch_rng):
            while progress.step_count < step_count and self.episodes.ended_count < episode_count:
                self.take_step(progress)
                progress.step_count += 1
                if not progress.squared_error <= DIVERGED_LOSS * progress.error_count:  # or NaN
                    progress.diverged = True
                    break
        self.episodes.flush_into(progress)
        self._has_unexplained_update |= progress.update_count > 0
        return progress

    def advance_with_trace(self) -> Progress:
        """Take one step, and explain the latest update, which may be some steps old."""
        progress = self.advance(1, 1)
        if self._has_unexplained_update and not progress.diverged:
            progress.trace, self._has_unexplained_update = self.explain_update(), False
        return progress

    def skip_episodes(self, episode_count: int) -> None:
        self.decay_hyperparameters(episode_count / self._run_config.episodes)

    def set_hyperparameter(self, name: str, value: float) -> None:
        self.hyperparameters[name] = value

    def get_parameters(self) -> Parameters:
        return self.parameters.copy()
