"""The types that describe a chapter of the course and its class experiments."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from engine import Maze
from engine.settings import Value
from policies.course.challenges.challenge import Challenge
from policies.training.job import Job

EXPERIMENT_SEED_COUNT = 5


class ClassExperiment(NamedTuple):
    """A comparison whose result a class predicts first."""

    title: str
    question: str
    finding: str
    environment: str
    variants: tuple[tuple[str, Mapping[str, Value]], ...]  # each a recipe and its settings
    maze: Maze | None = None

    def create_jobs(self) -> tuple[Job, ...]:
        """Create the jobs seed by seed, so that every variant has a result early."""
        jobs = (
            Job.from_names(self.environment, recipe, self.maze, **settings, seed=seed)
            for seed in range(EXPERIMENT_SEED_COUNT)
            for recipe, settings in self.variants
        )
        return tuple(replace(job, is_for_course=True) for job in jobs)


@dataclass(frozen=True, eq=False, kw_only=True)
class Chapter:
    title: str
    reading: str  # the part of a book that it covers
    introduction: str
    equation: tuple[str, ...]  # the key equation, line by line
    notation: str  # a sentence on the symbols of `equation`
    challenges: tuple[Challenge, ...]
    figure_ids: tuple[str, ...] = ()
    exercise_names: tuple[str, ...] = ()
    experiments: tuple[ClassExperiment, ...] = ()
