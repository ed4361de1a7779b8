"""One-step actor-critic with linear functions, in numpy."""

import numpy as np


class Agent:
    def __init__(self, observation_space, action_space, rng, discount=0.99):
        self.actor = np.zeros((action_space.n, observation_space.shape[0]))
        self.critic, self.rng, self.discount = np.zeros(observation_space.shape), rng, discount

    def get_probabilities(self, observation):
        weights = np.exp((logits := self.actor @ observation) - logits.max())
        return weights / weights.sum()

    def select_action(self, observation, greedy):
        probabilities = self.get_probabilities(observation)
        if greedy:
            return probabilities.argmax()
        return self.rng.choice(len(probabilities), p=probabilities)

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        next_value = 0 if terminated else self.critic @ next_observation
        error = reward + self.discount * next_value - self.critic @ observation
        self.critic += 0.1 * error * observation
        slope = np.eye(len(self.actor))[action] - self.get_probabilities(observation)
        self.actor += 0.05 * error * np.outer(slope, observation)
