"""PPO with generalized advantages."""

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical


def create_network(input_size, output_size):
    return nn.Sequential(nn.Linear(input_size, 32), nn.Tanh(), nn.Linear(32, output_size))


class Agent:
    def __init__(self, observation_space, action_space, rng, gamma=0.99):
        self.actor = create_network(observation_space.shape[0], action_space.n)
        self.critic = create_network(observation_space.shape[0], 1)
        weights = [*self.actor.parameters(), *self.critic.parameters()]
        self.optimizer, self.gamma, self.steps = torch.optim.Adam(weights, 1e-3), gamma, []

    @torch.no_grad()
    def select_action(self, observation, greedy):
        logits = self.actor(torch.as_tensor(observation))
        return int(logits.argmax() if greedy else torch.multinomial(logits.softmax(0), 1))

    def update(self, *step):
        self.steps.append(step)
        if len(self.steps) < 256:
            return
        columns = (torch.tensor(np.array(it)) for it in zip(*self.steps, strict=True))
        states, actions, rewards, next_states, terminated, truncated = columns
        self.steps = []
        with torch.no_grad():
            values, next_values = self.critic(states)[:, 0], self.critic(next_states)[:, 0]
            old = Categorical(logits=self.actor(states)).log_prob(actions)
        advantages = rewards.float() + self.gamma * next_values * ~terminated - values
        ended = terminated | truncated
        for time in reversed(range(len(advantages) - 1)):
            advantages[time] += self.gamma * 0.95 * advantages[time + 1] * ~ended[time]
        returns = advantages + values
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        for rows in torch.cat([torch.randperm(256) for _ in range(4)]).split(64):
            policy = Categorical(logits=self.actor(states[rows]))
            ratios = (policy.log_prob(actions[rows]) - old[rows]).exp()
            gains = torch.min(ratios * advantages[rows], ratios.clamp(0.8, 1.2) * advantages[rows])
            errors = self.critic(states[rows])[:, 0] - returns[rows]
            loss = -gains.mean() + 0.5 * errors.square().mean() - 0.01 * policy.entropy().mean()
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
