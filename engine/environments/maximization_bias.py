"""The maximization bias example (Sutton and Barto, example 6.7).

From A, right ends the episode with no reward, and left leads to B. Each of B's ten actions ends it
with a reward from N(-0.1, 1). So left is a mistake, but the best of ten noisy estimates hides that.
"""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from engine.arrays import Bools, Ints
from engine.environments.interfaces import Discrete, Task
from engine.environments.tabular import TabularEnvironment
from engine.environments.tabular_task import Branch, create_model

A, B, LEFT_END, RIGHT_END = range(4)
STATE_NAMES = ("A", "B", "the left end", "the right end")
ACTION_COUNT = 10
MEAN_REWARD = -0.1

_LEFT, _RIGHT = [Branch(1, B, 0, False)], [Branch(1, RIGHT_END, 0, True)]
# The expected rewards. For an agent that ignores `action_counts`, A's other actions also go right.
MODEL = create_model(
    [
        [_LEFT, *[_RIGHT] * (ACTION_COUNT - 1)],
        [[Branch(1, LEFT_END, MEAN_REWARD, True)]] * ACTION_COUNT,
        [[]] * ACTION_COUNT,
        [[]] * ACTION_COUNT,
    ],
    [A],
)


class MaximizationBias(NamedTuple):
    noiseless: TabularEnvironment

    @property
    def observation_space(self) -> Discrete:
        return self.noiseless.observation_space

    @property
    def action_space(self) -> Discrete:
        return self.noiseless.action_space

    def reset(self, rng: Generator) -> int:
        return self.noiseless.reset(rng)

    def step(self, action: int, rng: Generator) -> tuple[int, float, bool, bool]:
        next_state, reward, terminated, truncated = self.noiseless.step(action, rng)
        if next_state == LEFT_END:
            reward += rng.standard_normal()
        return next_state, reward, terminated, truncated


@dataclass(frozen=True, kw_only=True)
class MaximizationBiasTask(Task):
    default_settings = {"discount": 1.0, "step_size": 0.1}
    outcome_names = {0: "right", 1: "left"}
    action_counts = (2, ACTION_COUNT, 1, 1)
    model = MODEL  # it has no noise, so it serves evaluation, but episodes must not sample from it
    max_steps = 2
    action_names = ("left", "right", *(f"action {action}" for action in range(2, ACTION_COUNT)))

    def create_environment(self) -> MaximizationBias:
        return MaximizationBias(TabularEnvironment.create(self.model, self.max_steps))

    def format_observation(self, observation: int) -> str:
        return STATE_NAMES[observation]

    def classify_outcomes(self, final_observations: Ints, terminated: Bools) -> Ints:
        outcomes: Ints = (final_observations == LEFT_END).astype(int)
        return outcomes
