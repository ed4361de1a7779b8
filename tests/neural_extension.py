"""A neural algorithm from outside the product: one file, which imports without torch."""

from dataclasses import dataclass

import numpy as np

from engine.environments.interfaces import Box
from engine.settings import define_setting
from policies.components.deferred_imports import networks, nn, torch
from policies.components.neural_learner import NeuralLearner
from policies.core.interfaces import RunConfig, define_steps

DISCOUNT, DEVIATION = 0.9, 0.3


@dataclass(frozen=True, kw_only=True)
class TinyActorCriticConfig(RunConfig):
    steps: int | None = define_steps(6400)
    learning_rate: float = define_setting(0.03, "The size of Adam's steps.", 0.0, 1e9, live=True)


class TinyActorCritic(NeuralLearner):
    """A one-step actor-critic with a linear actor, for `Discrete` or `Box` actions."""

    def __init__(self, config, task, rng, weights):
        super().__init__(config, task, rng, environment_count=64)
        self.bounds = task.action_space if isinstance(task.action_space, Box) else None
        input_layer, size = networks.create_input_layer(task.observation_space)
        self.actor = nn.Sequential(input_layer, nn.Linear(size, len(task.action_names)))
        self.critic = nn.Sequential(input_layer, nn.Linear(size, 8), nn.Tanh(), nn.Linear(8, 1))
        output = "clipped-actions" if self.bounds else "logits"
        self.parameters = networks.view_network(self.actor, output, self.bounds, critic=self.critic)
        self.parameters.load_weights(weights)
        self.optimizer = self.create_optimizer(
            [*self.actor.parameters(), *self.critic.parameters()]
        )

    def create_distribution(self, outputs):
        if self.bounds:
            return torch.distributions.Independent(
                torch.distributions.Normal(outputs, DEVIATION), 1
            )
        return torch.distributions.Categorical(logits=outputs)

    def take_step(self, progress):
        states = torch.tensor(self.episodes.observations, dtype=torch.float32)
        distribution = self.create_distribution(self.actor(states))
        actions = distribution.sample()
        batch = self.step_environments(
            np.clip(actions.numpy(), *self.bounds) if self.bounds else actions.numpy()
        )
        model, weights = self.parameters
        next_values = model.compute_state_values(weights, batch.next_states) * ~batch.terminated
        errors = torch.tensor(batch.rewards + DISCOUNT * next_values) - self.critic(states)[:, 0]
        critic_loss = errors.square().mean()
        self.optimizer.zero_grad()
        (critic_loss - (errors.detach() * distribution.log_prob(actions)).mean()).backward()
        self.optimizer.step()
        progress.add_update(critic_loss.item())
