"""Evaluates the saved run of a user's agent, once the user has named its file again."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from policies.core.specs import AgentSource
from policies.registry import find_environment
from policies.runs.run import Run
from policies.training.job import Job
from policies.user_code.definition import inspect_agent
from policies.user_code.evaluator import AgentEvaluator
from policies.user_code.learner import UserLearner


class SavedAgentResult(NamedTuple):
    metrics: dict[str, float]
    acts_as_saved: bool  # whether it repeats the run's recorded episodes, or its table


def evaluate_saved_agent(
    run: Run, source: AgentSource, environment: str | None
) -> Iterator[SavedAgentResult]:
    """Yield the result of a new agent of `source` with the arrays of `run`, for a child process.

    `environment` is the user's name for the run's own environment, if it has one.
    """
    if environment:
        find_environment(environment, run.info.env_kwargs)
    job = Job.from_parent(run, inspect_agent(source))
    learner = cast(UserLearner, job.create_learner())
    policy = job.recipe.environment.create_policy(learner.get_parameters(), job.task)
    evaluator = job.create_evaluator(job.task, learner)
    if isinstance(evaluator, AgentEvaluator):
        metrics = evaluator.evaluate_in_full()
    else:
        metrics = evaluator.evaluate_policy(policy)
    acts_as_saved = policy.model == run.policy.model and all(
        np.allclose(policy.weights[name], each, 1e-3, 1e-3)
        for name, each in run.policy.weights.items()
    )
    yield SavedAgentResult(metrics, acts_as_saved)
