"""Environments and an agent from outside the product, in plain Python."""

from dataclasses import dataclass

import numpy as np

from engine.environments.interfaces import Box, Discrete, Task
from engine.settings import define_setting
from policies.core.interfaces import RunConfig, Update
from policies.core.model import Parameters
from policies.models.q_table import QTable


class Ladder:
    """Action 1 climbs a rung, and action 0 slides to the bottom. The top pays 1."""

    action_space = Discrete(2)

    def __init__(self, rung_count):
        self.observation_space = Discrete(rung_count)

    def reset(self, rng):
        self.rung = self.step_count = 0
        return 0

    def step(self, action, rng):
        self.rung = self.rung + 1 if action else 0
        self.step_count += 1
        terminated = self.rung == self.observation_space.n - 1
        return self.rung, float(terminated), terminated, self.step_count == 20 and not terminated


@dataclass(frozen=True, kw_only=True)
class LadderTask(Task):
    rungs: int = define_setting(4, "The number of rungs.", 2, 9)

    def create_environment(self):
        return Ladder(self.rungs)


@dataclass(frozen=True, kw_only=True)
class RandomLearnerConfig(RunConfig):
    discount: float = define_setting(0.5, "What a reward is worth one step earlier.", 0.0, 1.0)


class RandomLearner:
    """Acts at random, and overwrites each value with its one-step target."""

    @classmethod
    def create(cls, config, task, rng, weights):
        agent, space = cls(), task.observation_space
        agent.discount = config.discount
        agent.model = QTable(space.n // space.columns, space.columns, task.action_space.n)
        agent.q = weights["q"].copy() if weights else np.zeros(agent.model.get_weight_shapes()["q"])
        return agent

    def select_action(self, state, rng):
        return int(rng.integers(self.model.actions))

    def update(self, transition, rng):
        state, action, reward, next_state, terminated, _ = transition
        next_value = 0.0 if terminated else self.q[next_state].max()
        target = reward + self.discount * next_value
        error, self.q[state, action] = target - self.q[state, action], target
        return Update(state, action, reward, next_value, target, error, update_count=1)

    def get_parameters(self):
        return Parameters(self.model, {"q": self.q.copy()})


class Dial:
    """One step: the reward is highest for the action that equals the observation."""

    observation_space = action_space = Box(np.array([-1.0]), np.array([1.0]))

    def reset(self, rng):
        self.target = rng.uniform(-1, 1, 1)
        return self.target

    def step(self, action, rng):
        return self.target, -float(((action - self.target) ** 2).sum()), True, False


@dataclass(frozen=True, kw_only=True)
class DialTask(Task):
    solved_return = -0.01

    def create_environment(self):
        return Dial()


class LadderWithoutTop(Ladder):
    """Climbing is illegal on the rung below the top."""

    def get_action_mask(self):
        return np.array([True, self.rung < self.observation_space.n - 2])


@dataclass(frozen=True, kw_only=True)
class MaskedLadderTask(LadderTask):
    def create_environment(self):
        return LadderWithoutTop(self.rungs)
