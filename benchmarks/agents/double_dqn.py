"""Double DQN with arrays for a buffer, a late start, a Huber loss and a soft target."""

from copy import deepcopy

import numpy as np
import torch
from torch import nn


class Agent:
    def __init__(self, observation_space, action_space, rng, discount=0.98):
        (size,), self.action_count = observation_space.shape, action_space.n
        self.q = nn.Sequential(nn.Linear(size, 64), nn.Tanh(), nn.Linear(64, self.action_count))
        self.slow_q, self.rng, self.discount = deepcopy(self.q), rng, discount
        self.optimizer = torch.optim.RMSprop(self.q.parameters(), 1e-3)
        self.states, self.next_states = torch.zeros(2, 5000, size)
        self.actions = torch.zeros(5000, 1, dtype=torch.long)
        self.rewards, self.masks = torch.zeros(2, 5000, 1)
        self.count = 0

    def get_action_values(self, observation):
        return self.q(torch.from_numpy(observation)).detach().numpy()

    def select_action(self, observation, greedy):
        if not greedy and self.rng.random() < max(0.1, 1 - self.count / 3000):
            return self.rng.integers(self.action_count)
        return np.argmax(self.get_action_values(observation))

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        row, self.count = self.count % 5000, self.count + 1
        self.states[row] = torch.from_numpy(observation)
        self.next_states[row] = torch.from_numpy(next_observation)
        self.actions[row], self.rewards[row], self.masks[row] = action, reward, 1 - terminated
        if self.count < 1000 or self.count % 4:
            return
        rows = self.rng.integers(min(self.count, 5000), size=64)
        best = self.q(self.next_states[rows]).argmax(1, keepdim=True)
        next_values = self.slow_q(self.next_states[rows]).gather(1, best).detach()
        targets = self.rewards[rows] + self.discount * self.masks[rows] * next_values
        values = self.q(self.states[rows]).gather(1, self.actions[rows])
        self.optimizer.zero_grad()
        nn.functional.smooth_l1_loss(values, targets).backward()
        self.optimizer.step()
        for slow, fast in zip(self.slow_q.parameters(), self.q.parameters(), strict=True):
            slow.data.lerp_(fast.data, 0.02)
