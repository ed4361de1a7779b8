"""What the policy-gradient methods with networks share: an actor, a critic, and their samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import Actions, Observations, Task
from engine.settings import define_setting
from policies.components.deferred_imports import networks, nn, policy_distributions, torch
from policies.components.neural_config import NeuralConfig, define_adam_beta1, define_adam_beta2
from policies.components.normalization import InputNormalizer, OutputNormalizer
from policies.components.rollouts import (
    Rollout,
    RolloutLearner,
    Samples,
    compute_lambda_returns,
    flatten_steps,
)
from policies.core.model import Weights
from policies.core.update_trace import Equation, UpdateTrace
from policies.models.network import CRITIC

VALUE_WEIGHT = 0.5  # of the critic's loss against the actor's
_METRIC_SAMPLE_COUNT = 256


@dataclass(frozen=True, kw_only=True)
class ActorCriticConfig(NeuralConfig):
    entropy_weight: float = define_setting(
        0.0, "A bonus for an undecided policy, which keeps it exploring.", 0.0, 10.0
    )
    noise_correlation: float = define_setting(
        0.0,
        "How much of a step's exploration noise lasts into the next.",
        0.0,
        0.999,
    )
    normalize: bool = define_setting(
        True, "Scale observations by their running mean and deviation.", requires="continuous"
    )
    activation: str = define_setting(
        "tanh", "The function after each hidden layer.", choices=("tanh", "relu")
    )
    adam_beta1: float = define_adam_beta1()
    adam_beta2: float = define_adam_beta2(0.99)


class ActorCriticLearner(RolloutLearner):
    """A learner whose `actor` gives the actions' `distribution` and `critic` a state's value."""

    def __init__(
        self, config: ActorCriticConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> None:
        super().__init__(config, task, rng, config.parallel)
        self.discount, self._noise_correlation = config.discount, config.noise_correlation
        self.distribution = distribution = policy_distributions.create_distribution(
            task.action_space
        )
        input_layer, input_size = networks.create_input_layer(task.observation_space)
        activation = nn.Tanh if config.activation == "tanh" else nn.ReLU
        actor = networks.create_mlp(input_size, config.hidden_size, distribution.size, activation)
        critic = networks.create_mlp(input_size, config.hidden_size, 1, activation)
        value_layer = networks.Rescale(np.zeros(1), np.ones(1))
        self.actor = nn.Sequential(input_layer, *actor, *distribution.output_layers)
        self.critic = nn.Sequential(input_layer, *critic, value_layer)
        for network in (self.actor, self.critic):
            networks.initialize_weights(network, rng, gain=3**0.5)  # which keeps a variance of 1
        for each in actor[-1].parameters():
            each.data *= 0.01  # so that the first policy prefers no action

        self.parameters = networks.view_network(
            self.actor,
            distribution.output,
            distribution.bounds,
            **{CRITIC: self.critic},
            **distribution.weights,
        )
        self.parameters.load_weights(weights)
        trained = [*actor.parameters(), *critic.parameters(), *distribution.weights.values()]
        self.optimizer = self.create_optimizer(trained, config.adam_beta2, config.adam_beta1)
        self.decay_rate_linearly = config.anneal
        self._values = OutputNormalizer(value_layer, is_continued=bool(weights))
        self._inputs = None
        if config.normalize and isinstance(input_layer, networks.Rescale):
            self._inputs = InputNormalizer(input_layer, is_continued=bool(weights))

    def select_actions(self, states: Observations) -> Actions:
        # Correlated noise biases the gradient, so it fades with the learning rate.
        correlation = self._noise_correlation * self.rate_factor
        return self.distribution.sample_actions(self.predict_outputs(states), correlation, self.rng)

    def compute_samples(self, rollout: Rollout, trace_decay: float) -> Samples:
        """Return the transitions of `rollout`, with λ-returns for λ = `trace_decay`."""
        next_values = self.predict_outputs(flatten_steps(rollout.next_states), CRITIC)
        returns = compute_lambda_returns(
            rollout.rewards,
            next_values.reshape(rollout.rewards.shape),
            rollout.terminated,
            rollout.ended,
            self.discount,
            trace_decay,
        )[rollout.is_transition].astype(np.float32)
        states = rollout.states[rollout.is_transition].astype(np.float32)
        advantages = returns - self.predict_outputs(states, CRITIC)[:, 0]
        self._values.add_batch(returns)
        return Samples(states, rollout.actions[rollout.is_transition], returns, advantages)

    def predict_log_probabilities(self, samples: Samples) -> Floats:
        """Return the log probability of each action of `samples` under the present policy."""
        outputs, actions = self.predict_outputs(samples.states), samples.actions
        with torch.no_grad():
            return self.distribution.compute_log_probabilities(
                torch.from_numpy(outputs), torch.from_numpy(actions)
            ).numpy()

    def compute_value_loss(self, states: torch.Tensor, returns: torch.Tensor) -> torch.Tensor:
        """Return the critic's mean squared error, in units of the deviation of the returns."""
        return (
            nn.functional.mse_loss(self.critic(states)[:, 0], returns) / self._values.deviation**2
        )

    def finish_rollout(self, samples: Samples) -> dict[str, float]:
        """Adapt the inputs' scale to `samples`, and return the metrics that every method has."""
        self.last_samples = samples
        with torch.no_grad():
            outputs = torch.from_numpy(self.predict_outputs(samples.states[:_METRIC_SAMPLE_COUNT]))
            entropy = float(self.distribution.compute_entropy(outputs))
        if self._inputs:
            self._inputs.add_batch(samples.states)
        unexplained = samples.advantages.var() / max(samples.returns.var(), 1e-30)
        return {"entropy": entropy, "explained_variance": max(-1.0, 1 - float(unexplained))}

    def explain_sample(self, index: int) -> UpdateTrace:
        """Return the advantage of the sample at `index` of the last rollout, as an equation."""
        state, action, target, advantage = (column[index] for column in self.last_samples)
        trace = UpdateTrace(
            {"G": float(target), "V(S)": float(target - advantage), "advantage": float(advantage)},
            (Equation("advantage", "{G} − {V(S)}"),),
            f"One of {len(self.last_samples.returns):,} steps in this rollout. G is its return.",
        )
        return self.trace_step(state, action, trace)

    def explain_update(self) -> UpdateTrace:
        return self.explain_sample(int(np.abs(self.last_samples.advantages).argmax()))


def compute_policy_gradient_loss(
    log_probabilities: torch.Tensor, advantages: torch.Tensor
) -> torch.Tensor:
    """Return a loss whose descent makes each action likelier in proportion to its advantage."""
    return -(log_probabilities * advantages).mean()


def standardize_advantages(advantages: Floats) -> Floats:
    """Return `advantages` with mean 0 and deviation 1, so that no reward's scale matters."""
    standardized: Floats = (advantages - advantages.mean()) / (advantages.std() + 1e-30)
    return standardized
