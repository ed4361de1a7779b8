"""DQN with a deque, a target network and a decaying epsilon."""

import random
from collections import deque
from copy import deepcopy

import numpy as np
import torch
from torch import nn


class Agent:
    def __init__(self, observation_space, action_space, rng, gamma=0.99):
        size = observation_space.shape[0]
        self.network = nn.Sequential(nn.Linear(size, 32), nn.ReLU(), nn.Linear(32, action_space.n))
        self.target = deepcopy(self.network)
        self.optimizer = torch.optim.Adam(self.network.parameters(), 1e-3)
        self.memory, self.action_space = deque(maxlen=10_000), action_space
        self.gamma, self.epsilon, self.step_count = gamma, 1.0, 0

    def get_action_values(self, observation):
        return self.network(torch.as_tensor(observation)).detach()

    def select_action(self, observation, greedy):
        if not greedy and random.random() < self.epsilon:
            return self.action_space.sample()
        return int(self.get_action_values(observation).argmax())

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        self.memory.append((observation, action, reward, next_observation, terminated))
        self.step_count += 1
        self.epsilon = max(0.05, 0.999 * self.epsilon)
        if self.step_count % 200 == 0:
            self.target.load_state_dict(self.network.state_dict())
        if len(self.memory) < 200 or self.step_count % 2:
            return
        columns = zip(*random.sample(self.memory, 32), strict=True)
        states, actions, rewards, next_states, dones = (
            torch.tensor(np.array(it)) for it in columns
        )
        with torch.no_grad():
            next_values = self.target(next_states).max(1).values
            targets = rewards.float() + self.gamma * next_values * ~dones
        q = self.network(states).gather(1, actions[:, None]).squeeze(1)
        loss = ((q - targets) ** 2).mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
