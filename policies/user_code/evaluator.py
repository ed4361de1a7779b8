"""Evaluation of a user's agent."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.random import Generator

from engine.environments.interfaces import Action, Box, Observation, Task
from policies.core.interfaces import Evaluator
from policies.core.policy import Policy
from policies.core.specs import EnvironmentSpec
from policies.evaluation.sampled import SampledEvaluator, SampleSize
from policies.user_code.adapter import AgentAdapter
from policies.user_code.learner import UserLearner
from policies.user_code.spaces import is_tabular

EPISODE_COUNT = 10  # at the end of a run, and to confirm a score of 1
SCREENING_EPISODE_COUNT = 3  # otherwise, so that evaluation stays a small part of the time
MIN_INTERVAL = 100  # episodes; evaluations are denser than this at the start of a run


def create_evaluator(environment: EnvironmentSpec, task: Task, learner: UserLearner) -> Evaluator:
    """Create `environment`'s own evaluator for a finite `task`, else one that runs `learner`."""
    space = task.observation_space
    if isinstance(space, Box) or not is_tabular(task):
        return AgentEvaluator(task, learner)
    evaluator = environment.create_evaluator(task)
    # Copying the agent and asking it about every state costs more than evaluating the table.
    evaluator.episode_interval = max(evaluator.episode_interval, MIN_INTERVAL, space.n // 2)
    return evaluator


class _AgentActor(NamedTuple):
    agent: AgentAdapter
    convert_state: Callable[[Observation], Any]

    def select_action(self, state: Observation, rng: Generator) -> Action:
        return self.agent.select_action(self.convert_state(state), True)


class AgentEvaluator:
    """Samples the greedy episodes of a copy of the agent, since no table can stand for it."""

    episode_interval = 200 * EPISODE_COUNT  # a twentieth of this at the start of a run

    def __init__(self, task: Task, learner: UserLearner) -> None:
        self._learner = learner
        native = learner.spaces.create_native_environment(task, task.max_steps)
        self._environment = native or task.create_evaluation_environment()
        self._sampler = SampledEvaluator(task)

    def evaluate_policy(self, policy: Policy) -> dict[str, float]:
        """Evaluate a copy of the learner's agent in place of `policy`, which cannot act."""
        if self._learner.is_finished:
            return self.evaluate_in_full()
        return self._evaluate_copy(SCREENING_EPISODE_COUNT)

    def evaluate_in_full(self) -> dict[str, float]:
        return self._evaluate_copy(EPISODE_COUNT)

    def _evaluate_copy(self, episode_count: int) -> dict[str, float]:
        size = SampleSize(episode_count)
        with self._learner.adapter.open_copy() as agent:
            actor = _AgentActor(agent, self._learner.spaces.convert_state)
            return self._sampler.evaluate_actor(actor, self._environment, size, EPISODE_COUNT)
