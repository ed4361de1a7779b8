"""Tabular Q-learning."""

import numpy as np


class Agent:
    def __init__(self, observation_space, action_space, rng, discount=0.95, epsilon=0.2):
        self.q = np.zeros((observation_space.n, action_space.n))
        self.rng, self.discount, self.epsilon = rng, discount, epsilon

    def get_action_values(self, observation):
        return self.q[observation]

    def select_action(self, observation, greedy):
        if not greedy and self.rng.random() < self.epsilon:
            return self.rng.integers(self.q.shape[1])
        return self.q[observation].argmax()

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        next_value = 0 if terminated else self.q[next_observation].max()
        error = reward + self.discount * next_value - self.q[observation, action]
        self.q[observation, action] += 0.1 * error
