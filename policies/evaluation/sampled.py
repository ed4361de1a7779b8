"""The default evaluator: it samples greedy episodes, so it works for any environment."""

import math
from collections.abc import Callable
from copy import copy
from functools import cached_property, partial
from typing import NamedTuple, cast

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.environments.interfaces import (
    Actions,
    Discrete,
    Environment,
    MaskedEnvironment,
    Observations,
    Task,
    VectorEnvironment,
)
from engine.environments.vector import SerialVectorEnvironment
from engine.protocols import implements
from policies.compilation.compiler import compile_function, is_compilable
from policies.components.action_values import load_action_values
from policies.components.vector_environments import create_fast_vector_environment
from policies.core.interfaces import (
    CompilableEvaluator,
    Evaluator,
    SamplingEvaluator,
    ScreeningEvaluator,
)
from policies.core.policy import Policy
from policies.evaluation.rollout import (
    Actor,
    GreedyActor,
    PolicyActor,
    RandomActor,
    run_episode,
    run_parallel_episodes,
)
from policies.evaluation.score import ScoreScale
from policies.models.network import Network
from policies.models.q_table import QTable
from policies.models.softmax import Softmax
from policies.models.tiles import Tiles

SEED = 2**32  # every policy gets the same draws, and no new run starts from them
EPISODE_COUNT = 100
_VALIDATION_EPISODE_COUNT = 20  # if interpreted; a run validates many policies
_BATCH_SIZE = 10  # of the interpreted episodes that a network plays side by side
_MAX_PROBED_ACTIONS = 16


class SampleSize(NamedTuple):
    """Episodes are sampled until both minimums are reached."""

    episode_count: int
    step_count: int = 0


# Interpreted episodes are slow, so `EPISODE_COUNT` are sampled only if these many score 1.
SCREENING_SIZE = SampleSize(10, 5000)
_ESTIMATE_SIZE = SampleSize(2, 1000)


class _Probe(NamedTuple):
    """What repeating each action for a whole episode shows of a task."""

    stalling_return: float  # the best of the episodes that reached the step limit
    pays_for_survival: bool  # whether the steps that did not terminate paid more than they cost


@implements(Evaluator)
class SampledEvaluator(CompilableEvaluator, SamplingEvaluator, ScreeningEvaluator):
    """A score of 1 is the task's `optimal_return` if it has one, or else its `solved_return`."""

    def __init__(self, task: Task) -> None:
        self._task, self._seed = task, SEED
        self._slow_episode_count = EPISODE_COUNT
        self._environment = environment = task.create_evaluation_environment()
        self._masked = environment if isinstance(environment, MaskedEnvironment) else None
        self._is_compilable = is_compilable(environment) and not self._masked
        if self._is_compilable:
            self.episode_interval = 100
        else:
            self.episode_interval = (
                10 if self._vector_environment else 20 * len(self._random_episodes)
            )

    @cached_property
    def _vector_environment(self) -> VectorEnvironment | None:
        if self._masked:
            return None
        return create_fast_vector_environment(self._task, EPISODE_COUNT, for_evaluation=True)

    def create_validator(self) -> Evaluator:
        _ = self.scale  # both evaluators score on the same one
        validator = copy(self)
        validator._seed += 1
        validator._slow_episode_count = _VALIDATION_EPISODE_COUNT
        return validator

    def compile_rollouts(self, policy: Policy) -> None:
        """Compile for the model of `policy`, if it and the environment allow that."""
        if actor := self._create_compilable_actor(policy):
            self._compile_episode(actor)
        else:
            _ = self._vector_environment

    def evaluate_policy(self, policy: Policy) -> dict[str, float]:
        return self.evaluate_unless_below(policy, 0) or {}

    def estimate_policy(self, policy: Policy) -> dict[str, float]:
        if self._is_compilable or self._vector_environment:  # their episodes are cheap
            return self.evaluate_policy(policy)
        return self._summarize(self._sample_slow_episodes(policy, _ESTIMATE_SIZE))

    def evaluate_unless_below(self, policy: Policy, score: float) -> dict[str, float] | None:
        if actor := self._create_compilable_actor(policy):
            size, run = SampleSize(EPISODE_COUNT), self._compile_episode(actor)
            return self._summarize(self._sample_episodes(actor, self._environment, size, run))
        if not self._vector_environment:
            sample_episodes = partial(self._sample_slow_episodes, policy)
            return self._sample_in_stages(sample_episodes, SCREENING_SIZE, self._slow_episode_count)

        optimum, max_regret = self._task.optimal_return, math.inf
        if score and optimum is not None and self.scale:
            max_regret = (1 - score) * (optimum - self.scale.baseline_return)
        episodes = run_parallel_episodes(
            partial(_select_greedy_actions, policy),
            self._vector_environment,
            EPISODE_COUNT,
            self._task.max_steps,
            np.random.default_rng(self._seed),
            max_return=optimum or 0.0,
            max_regret=max_regret,
        )
        return None if episodes is None else self._summarize(episodes)

    def evaluate_actor(
        self,
        actor: Actor,
        environment: Environment,
        screening_size: SampleSize,
        episode_count: int = EPISODE_COUNT,
    ) -> dict[str, float]:
        """Evaluate `actor` on `environment`, in the two stages of `_sample_in_stages`."""
        sample_episodes = partial(self._sample_episodes, actor, environment)
        return self._sample_in_stages(sample_episodes, screening_size, episode_count)

    def _sample_in_stages(
        self,
        sample_episodes: Callable[[SampleSize], Floats],
        screening_size: SampleSize,
        episode_count: int,
    ) -> dict[str, float]:
        """Sample `screening_size`; if that scores 1, sample again with `episode_count`."""
        episodes = sample_episodes(screening_size)
        if self._summarize(episodes).get("score") == 1 and len(episodes) < episode_count:
            episodes = sample_episodes(SampleSize(episode_count))
        return self._summarize(episodes)

    def _sample_slow_episodes(self, policy: Policy, size: SampleSize) -> Floats:
        """Sample interpreted episodes. A network plays several at once, as one call serves all."""
        if self._masked or not isinstance(policy.model, Network):
            return self._sample_episodes(PolicyActor(policy, self._masked), self._environment, size)
        count = min(size.episode_count, _BATCH_SIZE)
        environment = SerialVectorEnvironment(self._batch_environments[:count])
        select_actions, max_steps = partial(_select_greedy_actions, policy), self._task.max_steps
        rng, episodes = np.random.default_rng(self._seed), np.zeros((0, 3))
        while len(episodes) < size.episode_count or episodes[:, 1].sum() < size.step_count:
            batch = run_parallel_episodes(select_actions, environment, count, max_steps, rng)
            episodes = np.concatenate([episodes, cast(Floats, batch)])
        return episodes

    @cached_property
    def _batch_environments(self) -> list[Environment]:
        return [self._task.create_evaluation_environment() for _ in range(_BATCH_SIZE)]

    @cached_property
    def scale(self) -> ScoreScale | None:
        """The score's scale, or None if the task has no target above random play's return."""
        task = self._task
        best_return = task.solved_return if task.optimal_return is None else task.optimal_return
        if best_return is None:
            return None
        random_return = float(self._random_episodes[:, 0].mean())
        scale = ScoreScale(best_return, random_return, self._probe.stalling_return)
        return None if scale.is_best(random_return) else scale

    def _summarize(self, episodes: Floats) -> dict[str, float]:
        mean_return, mean_steps, termination_rate = episodes.mean(axis=0).tolist()
        metrics = {"mean_return": mean_return, "mean_steps": mean_steps}
        if self._task.optimal_return is not None:
            metrics["optimal_return"] = self._task.optimal_return
        if self._task.outcome_names.keys() != {2} and not self._probe.pays_for_survival:
            metrics["truncation_rate"] = 1 - termination_rate
        if self.scale:
            metrics["score"] = self.scale.compute_score(mean_return)
        return metrics

    def _sample_episodes(
        self,
        actor: Actor,
        environment: Environment,
        size: SampleSize,
        run: Callable[..., tuple[float, int, bool]] = run_episode,
    ) -> Floats:
        """Return a row for each episode: its return, its length, and 1 if it terminated."""
        rng, step_count = np.random.default_rng(self._seed), 0
        episodes: list[tuple[float, int, bool]] = []
        while len(episodes) < size.episode_count or step_count < size.step_count:
            episodes.append(run(actor, environment, self._task.max_steps, rng))
            step_count += episodes[-1][1]
        return np.array(episodes, float)

    @cached_property
    def _random_episodes(self) -> Floats:
        space = self._task.action_space
        # A table's evaluator must not compile a vector environment only for this.
        if (self._is_compilable and isinstance(space, Discrete)) or not self._vector_environment:
            actor = RandomActor(space, self._masked)
            return self._sample_episodes(actor, self._environment, SCREENING_SIZE)
        episodes = run_parallel_episodes(
            lambda observations, rng: space.sample_batch(len(observations), rng),
            self._vector_environment,
            EPISODE_COUNT,
            self._task.max_steps,
            np.random.default_rng(self._seed),
        )
        assert episodes is not None
        return episodes

    @cached_property
    def _probe(self) -> _Probe:
        """The result of repeating actions, which stands for the unknown best way to stall."""
        rng = np.random.default_rng(self._seed)
        stalling_return, survival_reward = -math.inf, 0.0
        space = self._task.action_space
        for action in (
            range(min(space.n, _MAX_PROBED_ACTIONS))
            if isinstance(space, Discrete)
            else [(space.low + space.high) / 2]
        ):
            self._environment.reset(rng)
            episode_return = 0.0
            for _ in range(self._task.max_steps):
                _, reward, terminated, truncated = self._environment.step(action, rng)
                episode_return += 0 if terminated else reward
                if terminated or truncated:
                    break
            survival_reward += episode_return
            if not terminated:
                stalling_return = max(stalling_return, episode_return)
        return _Probe(stalling_return, survival_reward > 0)

    def _create_compilable_actor(self, policy: Policy) -> GreedyActor | None:
        # A softmax policy's most probable action is the greedy one of its preferences.
        model = policy.model.features if isinstance(policy.model, Softmax) else policy.model
        if self._is_compilable and isinstance(model, QTable | Tiles):
            return GreedyActor(load_action_values(model, policy.weights))
        return None

    def _compile_episode(self, actor: GreedyActor) -> Callable[..., tuple[float, int, bool]]:
        rng = np.random.default_rng(self._seed)
        return compile_function(run_episode, actor, self._environment, self._task.max_steps, rng)


def _select_greedy_actions(policy: Policy, observations: Observations, rng: Generator) -> Actions:
    return policy.model.select_actions(policy.weights, observations)
