"""Finishing a run that the app started by itself, and that ended early because the app did.

Such an *automatic* run is known by its name. A run that the user started or renamed is never
resumed, since its file would change.
"""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, cast

from engine import InputError
from policies.core.interfaces import Learner
from policies.policy_file import read_run
from policies.runs.run import RunInfo, StopReason
from policies.storage.locks import lock_file
from policies.storage.run_store import create_run_path, list_runs
from policies.training.job import Job

_NAME_MARKER = "-auto"


class ResumableLearner(Protocol):
    def skip_episodes(self, episode_count: int) -> None:
        """Advance every schedule as if `episode_count` episodes had ended."""


@dataclass(frozen=True)
class ResumedJob(Job):
    """A job for the episodes that `parent` has left. Its learner is a `ResumableLearner`."""

    @property
    def start_episode(self) -> int:
        assert self.parent
        return int(self.parent.metrics["episodes"][-1])

    @property
    def origin(self) -> str:
        return f"resumed at episode {self.start_episode:,}"

    def create_learner(self) -> Learner:
        learner = super().create_learner()
        cast(ResumableLearner, learner).skip_episodes(self.start_episode)
        return learner


def is_interrupted(info: RunInfo) -> bool:
    """Return whether `info` is of an automatic run that has not reached its end."""
    is_automatic = re.search(rf"{_NAME_MARKER}-[0-9a-f]+$", info.name) is not None
    return is_automatic and info.stop_reason == StopReason.STOPPED


def _can_resume(job: Job) -> bool:
    """Return whether `job` ends as strong from saved weights as it would in one piece.

    A file holds no replay buffer, learned model or visit counts. Self-play has none of them, and a
    network that trains until a score makes up for its buffer. Other automatic runs take seconds.
    """
    algorithm_id = job.recipe.algorithm.id
    has_target_score = job.config.until is not None
    return algorithm_id == "n-tuple-td" or (algorithm_id in ("dqn", "planner") and has_target_score)


def plan_automatic_run(job: Job, used_paths: Container[Path] = ()) -> tuple[Job, Path]:
    """Return the job to submit in place of `job`, and the path of its file.

    The path is that of an interrupted run of `job`, if there is one outside `used_paths`. That run
    is resumed or, if resuming would change its strength, repeated from the start.
    """
    for path, info in list_runs().entries:
        if job.has_started(info) and is_interrupted(info) and path not in used_paths:
            with suppress(InputError), lock_file(path):  # another app may be training it
                if not _can_resume(job):
                    return job, path
                run = read_run(path)
                return ResumedJob(
                    job.recipe, job.overrides, job.layout, run, job.is_for_course
                ), path
    return job, create_run_path(job.name + _NAME_MARKER)
