"""The hints at the end of a run."""

import numpy as np
import pytest

from policies.training.hints import find_hints
from policies.training.job import Job
from policies.training.trainer import Trainer
from policies.user_code.definition import resolve_recipe


class QLearning:
    def __init__(self, observation_space, action_space, rng, epsilon=0.3):
        self.q = np.zeros((observation_space.n, action_space.n))
        self.rng, self.epsilon, self.step_count = rng, epsilon, 0

    def get_action_values(self, observation):
        return self.q[observation]

    def select_action(self, observation, greedy):
        if not greedy and self.rng.random() < self.epsilon:
            return self.rng.integers(self.q.shape[1])
        return self.q[observation].argmax()

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        self.step_count += 1
        target = self.compute_target(reward, self.q[next_observation].max() * (not terminated))
        self.q[observation, action] += 0.5 * (target - self.q[observation, action])

    def compute_target(self, reward, next_value):
        return reward + next_value


class DecaysEachStep(QLearning):
    def compute_target(self, reward, next_value):
        self.epsilon *= 0.9
        return reward + next_value


class NeverLearns(QLearning):
    def compute_target(self, reward, next_value):
        return 0.0


class NegatesRewards(QLearning):
    def compute_target(self, reward, next_value):
        return -reward + next_value


class Forgets(QLearning):
    def compute_target(self, reward, next_value):
        return (reward if self.step_count < 1500 else -reward) + 0.9 * next_value


def list_hints(environment, recipe, **settings):
    trainer = Trainer(Job.from_names(environment, resolve_recipe(recipe), **settings))
    while not trainer.stop_reason:
        trainer.advance()
    return find_hints(trainer, trainer.get_run())


@pytest.mark.parametrize(
    ("environment", "recipe", "episodes", "beginnings"),
    [
        ("gym:FrozenLake-v1", DecaysEachStep, 100, ["No reward was ever", "Exploration ended"]),
        ("small-gridworld", NeverLearns, 30, ["One action is always taken"]),
        ("small-gridworld", NegatesRewards, 30, ["Values exceed any possible return"]),
        ("small-gridworld", QLearning, 500, []),
    ],
)
def test_each_fault_gets_its_hints(environment, recipe, episodes, beginnings):
    hints = list_hints(environment, recipe, episodes=episodes)
    assert len(hints) == len(beginnings)
    assert all(map(str.startswith, hints, beginnings))


def test_a_policy_that_was_good_and_ends_bad_has_collapsed():
    hints = list_hints("small-gridworld", Forgets, episodes=600, max_moves=20)
    assert any(hint.startswith("The policy collapsed") for hint in hints)


def test_a_goal_that_is_never_reached_is_named():
    (hint,) = list_hints("gym:MountainCar-v0", "q-learning", episodes=20, max_moves=30)
    assert hint.startswith("No goal was ever reached: all 20 episodes")
    assert "return of -30" in hint
