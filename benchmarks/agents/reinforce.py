"""REINFORCE that standardizes the returns of each episode."""

import torch
from torch import nn
from torch.distributions import Categorical


class Agent:
    def __init__(self, observation_space, action_space, rng, gamma=0.9):
        size = observation_space.shape[0]
        self.policy = nn.Sequential(nn.Linear(size, 32), nn.ReLU(), nn.Linear(32, action_space.n))
        self.optimizer = torch.optim.Adam(self.policy.parameters(), 5e-3)
        self.gamma, self.log_probabilities, self.rewards = gamma, [], []

    def select_action(self, observation, greedy):
        logits = self.policy(torch.as_tensor(observation))
        if greedy:
            return int(logits.argmax())
        action = (distribution := Categorical(logits=logits)).sample()
        self.log_probabilities.append(distribution.log_prob(action))
        return int(action)

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        self.rewards.append(reward)
        if not (terminated or truncated):
            return
        total, returns = 0.0, []
        for each in reversed(self.rewards):
            total = each + self.gamma * total
            returns.insert(0, total)
        returns = torch.tensor(returns)
        returns = (returns - returns.mean()) / (returns.std() + 1e-8)
        loss = -(torch.stack(self.log_probabilities) * returns).sum()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.log_probabilities, self.rewards = [], []
