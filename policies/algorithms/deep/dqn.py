"""Deep Q-learning (Mnih and others, 2015; Zai and Brown, chapter 3).

    target = R + γ max Q_target(S', ·)
    loss = mean((Q(S, A) − target)²)

With `huber_delta`, the loss grows only linearly for errors beyond it.

A step takes one action in each of `parallel` episodes, then makes one update.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import huber_loss, mse_loss

from engine.arrays import Floats
from engine.environments.interfaces import Task
from policies.algorithms.deep.dqn_config import DQNConfig
from policies.components.episode_tracker import EpisodeTracker
from policies.components.exploration import decay_epsilon, select_greedy_batch
from policies.components.networks import QNetwork, configure_torch
from policies.components.replay_buffer import Batch, PrioritizedReplayBuffer, ReplayBuffer
from policies.components.td_trace import trace_td_error
from policies.core.interfaces import Progress, Update
from policies.core.model import Array, Parameters, Weights
from policies.core.update_trace import Equation, StepScene, TracedStep, UpdateTrace

DIVERGED_LOSS = 1e8  # no true value is a tenth as far from another as such errors are


class DQN:
    steps_per_call = 8

    def __init__(self, config: DQNConfig, task: Task, rng: Generator, weights: Weights | None):
        self._config = config
        self._rng = rng
        self._function = config.create_q_function(task, rng)
        self._network = QNetwork(self._function, weights or self._function.initial_weights)
        self._target_network = self._network
        self._optimizer = torch.optim.Adam(
            self._network.parameters(), betas=(0.9, config.adam_beta2), fused=True
        )
        self._compute_loss: Callable[..., torch.Tensor] = (
            partial(huber_loss, delta=config.huber_delta) if config.huber_delta else mse_loss
        )
        self._reset_experience()
        self._update_count = 0
        self.hyperparameters = {"epsilon": config.epsilon, "learning_rate": config.learning_rate}

    def _reset_experience(self) -> None:
        config, rng = self._config, self._rng
        buffer_class = PrioritizedReplayBuffer if config.prioritised else ReplayBuffer
        self._buffer = buffer_class(config.memory, rng) if config.replay else None
        self._episodes = EpisodeTracker(
            self._function.task, min(config.parallel, config.episodes), rng
        )

    def _collect_batch(self) -> Batch:
        """Take one ε-greedy action in every episode."""
        states, rng = self._episodes.observations, self._rng
        explore_draws, action_draws = rng.random((2, len(states)))
        explored = explore_draws < self.hyperparameters["epsilon"]
        actions = (action_draws * len(self._function.task.action_names)).astype(np.int64)
        if np.count_nonzero(greedy := ~explored):
            inputs = self._function.encode_observations(states[greedy])
            actions[greedy] = select_greedy_batch(self._network.predict_values(inputs), rng)
        return self._episodes.step(actions, explored)

    def _compute_next_values(self, batch: Batch) -> Floats:
        """0 after termination. A truncated episode still bootstraps."""
        inputs = self._function.encode_observations(batch.next_states)
        next_q = self._target_network.predict_values(inputs)
        # Double DQN (van Hasselt and others, 2016): one network selects and the other evaluates.
        selecting_q = self._network.predict_values(inputs) if self._config.double else next_q
        next_values: Floats = next_q[np.arange(len(next_q)), selecting_q.argmax(axis=1)]
        return next_values * ~batch.terminated

    def _update_network(self, batch: Batch, progress: Progress, explain: bool) -> None:
        config, buffer = self._config, self._buffer
        if config.target_network and self._update_count % config.copy_every == 0:
            self._target_network = self._network.copy_network()
        next_values = self._compute_next_values(batch)
        targets = (batch.rewards + config.discount * next_values).astype(next_values.dtype)

        inputs = self._function.encode_observations(batch.states)
        q = self._network(inputs).gather(1, torch.from_numpy(batch.actions[:, None]))
        expected_q = torch.from_numpy(targets[:, None])
        if isinstance(buffer, PrioritizedReplayBuffer) and config.importance_weights:
            weights = torch.from_numpy(buffer.get_importance_weights()[:, None])
            loss = (weights * self._compute_loss(q, expected_q, reduction="none")).mean()
        else:
            loss = self._compute_loss(q, expected_q)
        self._optimizer.param_groups[0]["lr"] = self.hyperparameters["learning_rate"]
        self._optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self._optimizer.step()

        td_errors = targets - q.detach().numpy()[:, 0]
        if isinstance(buffer, PrioritizedReplayBuffer):
            buffer.update_priorities(td_errors)
        self._update_count += 1
        progress.add_update(float(td_errors.dot(td_errors)) / len(td_errors))
        if explain:
            progress.trace = self._explain_update(batch, inputs, next_values, targets, td_errors)

    def _run_steps(self, step_count: int, episode_count: int, explain: bool) -> Progress:
        config, buffer, progress = self._config, self._buffer, Progress()
        with configure_torch():
            while progress.step_count < step_count and self._episodes.ended_count < episode_count:
                ended_before = self._episodes.ended_count
                batch = self._collect_batch()
                self._decay_hyperparameters(self._episodes.ended_count - ended_before)
                progress.step_count += 1
                if buffer is not None:
                    buffer.add_batch(batch)
                    if len(buffer) < config.batch:
                        continue
                    batch = buffer.sample_batch(config.batch)
                self._update_network(batch, progress, explain)
                if not progress.squared_error < DIVERGED_LOSS * progress.error_count:
                    progress.diverged = True
                    break
        self._episodes.flush_into(progress)
        return progress

    def _decay_hyperparameters(self, ended_count: int) -> None:
        config, values = self._config, self.hyperparameters
        fraction = ended_count / config.episodes
        values["epsilon"] = decay_epsilon(values["epsilon"], config.epsilon_floor, fraction)
        values["learning_rate"] *= config.final_rate**fraction

    def _explain_update(
        self, batch: Batch, inputs: Array, next_values: Floats, targets: Floats, errors: Floats
    ) -> UpdateTrace:
        """One transition of the batch, a different one each time."""
        index, task, config = self._update_count % len(errors), self._function.task, self._config
        state, action, reward, next_state, _, explored = (column[index] for column in batch)
        reward, next_value, target, error = map(
            float, (reward, next_values[index], targets[index], errors[index])
        )
        name = "Q(S', best)" if config.double else "max Q(S', ·)"
        trace = trace_td_error(
            Update(state, action, reward, next_value, target, error, update_count=1),
            config.discount,
            f"frozen {name}" if config.target_network else name,
        ).with_equation(
            Equation("new Q(S, A)", "after one gradient step"),
            {"new Q(S, A)": float(self._network.predict_values(inputs)[index, action])},
        )
        origin, destination = map(task.format_observation, (state, next_state))
        note = f"One of {len(errors)} transitions in this batch, which all move the same weights."
        return replace(
            trace,
            note=note if len(errors) > 1 else "",
            step=TracedStep(origin, task.action_names[action], destination, bool(explored)),
            scene=StepScene(task.get_scene(state), int(action), task.get_scene(next_state)),
        )

    @classmethod
    def create(cls, config: DQNConfig, task: Task, rng: Generator, weights: Weights | None) -> Self:
        with configure_torch():
            return cls(config, task, rng, weights)

    def advance(self, step_count: int, episode_count: int) -> Progress:
        return self._run_steps(step_count, episode_count, explain=False)

    def advance_with_trace(self) -> Progress:
        return self._run_steps(1, 1, explain=True)

    def skip_episodes(self, episode_count: int) -> None:
        self._decay_hyperparameters(episode_count)

    def set_hyperparameter(self, name: str, value: float) -> None:
        self.hyperparameters[name] = value

    def replace_task(self, task: Task) -> Progress:
        """For mazes. Every episode restarts, and the stored transitions are dropped as outdated."""
        self._function.set_task(task)  # type: ignore[attr-defined]
        self._reset_experience()
        return Progress()

    def get_parameters(self) -> Parameters:
        weights = self._network.copy_network().arrays
        return Parameters(self._function.model.match_weights(weights), weights)
