"""Deep Q-learning (Mnih and others, 2015; Zai and Brown, chapter 3).

    target = R + γ max Q_target(S', ·)
    loss = mean((Q(S, A) − target)²)

A step takes one action in each of `parallel` episodes, then makes one update.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from engine import InputError
from engine.arrays import Bools, Floats
from engine.environments.interfaces import Task
from engine.protocols import implements
from engine.settings import define_setting
from policies.components.deferred_imports import networks, nn, torch
from policies.components.episode_tracker import EpisodeTracker
from policies.components.exploration import decay_epsilon, select_greedy_batch
from policies.components.hyperparameters import (
    define_discount,
    define_epsilon,
    define_epsilon_floor,
)
from policies.components.multi_step import MultiStepWindow
from policies.components.neural_config import (
    NeuralConfig,
    define_adam_beta2,
    define_reward_scale,
    override_default,
)
from policies.components.neural_learner import NeuralLearner
from policies.components.q_functions import BatchUpdate, QFunction
from policies.components.replay_buffer import Batch, PrioritizedReplayBuffer, ReplayBuffer
from policies.core.interfaces import EditableLearner, Progress, RunConfig
from policies.core.model import Weights
from policies.core.update_trace import UpdateTrace


@dataclass(frozen=True, kw_only=True)
class DQNConfig(RunConfig):
    """The defaults are those of Zai and Brown's first network."""

    learning_rate: float = define_setting(
        0.001, "The size of Adam's steps.", 1e-6, 10.0, symbol="α", primary=True, live=True
    )
    discount: float = define_discount()
    epsilon: float = define_epsilon()
    epsilon_floor: float | None = define_epsilon_floor()
    exploration_length: int | None = define_setting(
        None, "If set, a random action lasts about this many steps.", 1, 1000, optional=True
    )
    final_rate: float = define_setting(
        1.0, "The fraction of the learning rate that is left at the end.", 0.001, 1.0
    )
    replay: bool = define_setting(False, "Learn from stored transitions, not just the latest.")
    memory: int = define_setting(1000, "The replay buffer's capacity in transitions.", 1, 1_000_000)
    batch: int = define_setting(200, "Stored transitions in each update.", 1, 4096)
    n: int | None = define_setting(
        None, "If set, a target sums this many rewards, not one.", 1, 100, optional=True
    )
    prioritised: bool = define_setting(False, "Replay transitions in proportion to their TD error.")
    importance_weights: bool = define_setting(
        True, "Undo the bias of prioritised replay when transitions are random."
    )
    target_network: bool = define_setting(False, "Take targets from a frozen copy of the network.")
    copy_every: int = define_setting(
        500, "Updates between copies to the target network.", 1, 100_000
    )
    double: bool = define_setting(
        False, "The network picks the next action, and the target network values it."
    )
    huber_delta: float | None = define_setting(
        None, "If set, larger errors count linearly in the loss.", 0.001, 10_000.0, optional=True
    )
    parallel: int = define_setting(1, "How many episodes run side by side.", 1, 1024)
    adam_beta2: float = define_adam_beta2(0.999)

    def __post_init__(self) -> None:
        if self.replay and self.memory < (minimum := max(self.batch, self.parallel)):
            raise InputError(f"memory must be at least batch and parallel ({minimum:,})")

    def create_q_function(self, task: Any, rng: Generator, weights: Weights | None) -> QFunction:
        """Return the function to train on `task`, sized for `weights` if they are to be loaded."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class MLPConfig(DQNConfig):
    """DQN with a multilayer perceptron, for any task but a maze.

    The defaults were tuned on CartPole and the finite tasks.
    """

    learning_rate: float = override_default(DQNConfig, "learning_rate", 0.003)
    discount: float = override_default(DQNConfig, "discount", 0.98)
    replay: bool = override_default(DQNConfig, "replay", True)
    memory: int = override_default(DQNConfig, "memory", 50_000)
    batch: int = override_default(DQNConfig, "batch", 128)
    target_network: bool = override_default(DQNConfig, "target_network", True)
    copy_every: int = override_default(DQNConfig, "copy_every", 10)
    parallel: int = override_default(DQNConfig, "parallel", 32)
    hidden_size: int = define_setting(64, "The units in each of the two hidden layers.", 1, 512)
    reward_scale: float = define_reward_scale(0.1)
    early_stopping: bool = override_default(NeuralConfig, "early_stopping", False)
    initial_value: float = define_setting(
        0.0, "About every value before learning. A high one encourages exploration.", -1e6, 1e6
    )
    symmetry: bool = define_setting(
        False, "Give a step and its mirror image the same value.", requires="mirror"
    )

    def create_q_function(self, task: Any, rng: Generator, weights: Weights | None) -> QFunction:
        network = create_q_network(self, task, rng)
        return QFunction(task, network, networks.view_network(network))


def create_q_network(config: MLPConfig, task: Task, rng: Generator) -> nn.Sequential:
    """Return a network from an observation of `task` to the value of each action."""
    input_layer, input_size = networks.create_input_layer(task.observation_space)
    hidden_size, output_size = config.hidden_size, 1 if config.symmetry else task.action_count
    mlp = networks.create_mlp(input_size, hidden_size, output_size, nn.ReLU)
    network = nn.Sequential(input_layer, *mlp, networks.Multiply(1 / config.reward_scale))
    networks.initialize_weights(network, rng)
    mlp[-1].get_parameter("bias").data += config.initial_value * config.reward_scale
    if config.symmetry:  # one output f serves both actions: Q(s, 0) = f(−s) and Q(s, 1) = f(s)
        return nn.Sequential(input_layer, networks.Mirror(*list(network)[1:]))
    return network


def compute_next_values(target_q: Floats, selecting_q: Floats, terminated: Bools) -> Floats:
    """Return `target_q` of the action that is best by `selecting_q`, or 0 where `terminated`.

    With the same array as both, this is max Q_target(S', ·). Double DQN (van Hasselt and others,
    2016) selects by the network that is learning. A truncated episode still bootstraps.
    """
    next_values: Floats = target_q[np.arange(len(target_q)), selecting_q.argmax(axis=1)]
    return next_values * ~terminated


def compute_td_loss(
    q: torch.Tensor, targets: torch.Tensor, huber_delta: float | None, weights: Floats | None
) -> torch.Tensor:
    """Return the mean of (`q` − `targets`)², with each term times its entry in `weights`, if given.

    With `huber_delta`, a term is half that square up to an error of that size, and linear beyond.
    """
    reduction = "mean" if weights is None else "none"
    if huber_delta:
        loss = nn.functional.huber_loss(q, targets, reduction, huber_delta)
    else:
        loss = nn.functional.mse_loss(q, targets, reduction=reduction)
    return loss if weights is None else (torch.from_numpy(weights) * loss).mean()


@implements(EditableLearner)
class DQN(NeuralLearner):
    def __init__(self, config: DQNConfig, task: Task, rng: Generator, weights: Weights | None):
        self.config = config
        self.q = config.create_q_function(task, rng, weights)
        super().__init__(config, self.q.task, rng, config.parallel)
        self.parameters = self.q.parameters
        self.parameters.load_weights(weights)
        self.target_weights = self.parameters.weights
        self.optimizer = self.create_optimizer(self.q.module.parameters(), config.adam_beta2)
        is_prioritized = config.replay and config.prioritised
        buffer_class = PrioritizedReplayBuffer if is_prioritized else ReplayBuffer
        self.buffer = buffer_class(config.memory, rng)
        self.window = MultiStepWindow(config.n, config.discount) if config.n else None
        self.draws = np.zeros((2, 0))
        self.update_count = 0

    def take_step(self, progress: Progress) -> None:
        config, buffer = self.config, self.buffer
        batch = self.collect_batch()
        if config.replay:
            buffer.add_batch(batch)
            if len(buffer) < config.batch:
                return
            batch = buffer.sample_batch(config.batch)
        elif not len(batch.actions):  # the window of `n` steps is still filling
            return
        if config.target_network and self.update_count % config.copy_every == 0:
            self.target_weights = self.parameters.copy().weights
        loss_weights = buffer.get_importance_weights() if config.importance_weights else None
        self.last_update = self.update_network(batch, loss_weights)
        errors = self.last_update.errors
        buffer.update_priorities(errors)
        self.update_count += 1
        progress.add_update(float(errors.dot(errors)) / len(errors))

    def collect_batch(self) -> Batch:
        """Take one ε-greedy action in every episode, and return the transitions."""
        states = self.episodes.observations
        explore_draws, action_draws = self.draw_exploration(len(states))
        explored = explore_draws < self.hyperparameters["epsilon"]
        actions = (action_draws * self.q.task.action_count).astype(np.int64)
        if np.count_nonzero(greedy := ~explored):
            q = self.q.predict_q(self.q.encode_observations(states[greedy]))
            actions[greedy] = select_greedy_batch(q, self.rng)
        if self.window:
            return self.window.add_step(self.take_actions(actions), explored)
        return self.step_environments(actions, explored)

    def draw_exploration(self, count: int) -> Floats:
        """Return `count` uniform draws that decide whether to explore, and as many that decide how.

        Random actions cancel each other, so with `exploration_length` a draw stays for several
        steps, which explores further (Dabney and others, 2021).
        """
        draws, length = self.rng.random((2, count)), self.config.exploration_length
        if length and self.draws.size:
            draws = np.where(self.rng.random(count) < 1 / length, draws, self.draws)
        self.draws = draws
        return draws

    def update_network(self, batch: Batch, loss_weights: Floats | None) -> BatchUpdate:
        """Take one gradient step that moves Q(S, A) towards its target, for each of `batch`."""
        next_inputs = self.q.encode_observations(batch.next_states)
        target_q = self.q.predict_q(next_inputs, self.target_weights)
        selecting_q = self.q.predict_q(next_inputs) if self.config.double else target_q
        next_values = compute_next_values(target_q, selecting_q, batch.terminated)
        discount = self.config.discount ** (self.config.n or 1)
        targets = (batch.rewards + discount * next_values).astype(target_q.dtype)

        inputs = self.q.encode_observations(batch.states)
        q = self.q.compute_q(inputs).gather(1, torch.from_numpy(batch.actions[:, None])).squeeze(1)
        loss = compute_td_loss(q, torch.from_numpy(targets), self.config.huber_delta, loss_weights)
        self.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimizer.step()
        return BatchUpdate(batch, inputs, next_values, targets, targets - q.detach().numpy())

    def decay_hyperparameters(self, fraction: float) -> None:
        values = self.hyperparameters
        values["epsilon"] = decay_epsilon(values["epsilon"], self.config.epsilon_floor, fraction)
        values["learning_rate"] *= self.config.final_rate**fraction

    def explain_update(self) -> UpdateTrace:
        config = self.config
        name = "Q(S', best)" if config.double else "max Q(S', ·)"
        name = f"frozen {name}" if config.target_network else name
        return self.last_update.explain_transition(
            self.update_count, self.q, config.discount, name, config.n or 1
        )

    def replace_task(self, task: Task) -> Progress:
        """Restart every episode on `task`, and drop the stored transitions, which are outdated."""
        self.q.set_task(task)
        self.episodes = EpisodeTracker(self.q.task, self.environment_count, self.rng)
        self.buffer = type(self.buffer)(self.config.memory, self.rng)
        if self.window:
            self.window.clear()
        return Progress()
