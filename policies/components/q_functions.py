"""The DQN's action-value function, and the explanation of one of its updates."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.environments.interfaces import Observations, Task
from policies.components.deferred_imports import nn, torch
from policies.components.replay_buffer import Batch
from policies.components.td_trace import trace_td_error
from policies.core.interfaces import Update
from policies.core.model import Parameters, Weights
from policies.core.update_trace import Equation, StepScene, TracedStep, UpdateTrace
from policies.models.network import Network


class QFunction:
    """A torch `module` for `task`, with `parameters` as a numpy view of the same weights.

    An environment with a network of its own overrides how observations are encoded.
    """

    def __init__(self, task: Task, module: nn.Module, parameters: Parameters) -> None:
        self.module = module
        self.parameters = parameters
        self.set_task(task)

    def set_task(self, task: Any) -> None:
        self.task: Task = task

    def encode_observations(self, observations: Observations) -> Any:
        """Return the `inputs` that stand for `observations`."""
        return observations.astype(np.float32)

    def compute_q(self, inputs: Any) -> torch.Tensor:
        """Return Q for each of `inputs` and each action, with gradients."""
        q: torch.Tensor = self.module(torch.from_numpy(inputs))
        return q

    def predict_q(self, inputs: Any, weights: Weights | None = None) -> Floats:
        """Return the same as `compute_q`, faster, by numpy. `weights` replace the current ones."""
        assert isinstance(self.parameters.model, Network)
        return self.parameters.model.compute_outputs(weights or self.parameters.weights, inputs)


class BatchUpdate(NamedTuple):
    """The terms of one gradient step, each with an entry for every transition of `batch`."""

    batch: Batch
    inputs: Any
    next_values: Floats
    targets: Floats
    errors: Floats

    def explain_transition(
        self,
        index: int,
        function: QFunction,
        discount: float,
        next_value_name: str,
        step_count: int,
    ) -> UpdateTrace:
        """Return the formulas for the transition at `index`, modulo the size of the batch."""
        task, size = function.task, len(self.errors)
        index %= size
        state, action, reward, next_state, _, explored = (column[index] for column in self.batch)
        terms = (reward, self.next_values[index], self.targets[index], self.errors[index])
        reward, next_value, target, error = map(float, terms)
        update = Update(state, action, reward, next_value, target, error, update_count=1)
        trace = trace_td_error(update, discount, next_value_name, step_count=step_count)
        trace = trace.with_equation(
            Equation("new Q(S, A)", "after one gradient step"),
            {"new Q(S, A)": float(function.predict_q(self.inputs)[index, action])},
        )
        origin, destination = map(task.format_observation, (state, next_state))
        note = f"One of {size} transitions in this batch, which all move the same weights."
        return replace(
            trace,
            note=note if size > 1 else "",
            step=TracedStep(origin, task.action_names[action], destination, bool(explored)),
            scene=StepScene(task.get_scene(state), int(action), task.get_scene(next_state)),
        )
