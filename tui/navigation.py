"""A request for a screen, from the command line or from another screen."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from engine import InputError, Maze
from policies.core.specs import EnvironmentSpec
from policies.models.agent_snapshots import NO_POLICY
from policies.recipes import Recipe, find_recipe
from policies.runs.run import Run, RunInfo
from policies.training.job import Job
from policies.training.resuming import is_interrupted
from tui.views import get_view_class


class NamedMaze(NamedTuple):
    name: str
    maze: Maze
    path: Path | None = None  # the file that it came from


@dataclass(frozen=True)
class NavigationRequest:
    screen: str
    run: Run | None = None  # for Watch, Play and Race
    maze: NamedMaze | None = None  # for Watch and Race
    second: bool = False  # for Play: the agent starts
    jobs: tuple[Job, ...] = ()  # for Train and Runs to start
    question: str = ""  # for Runs: what `jobs` are to answer
    recipe: Recipe | None = None  # for Train to select
    figure_id: str = ""  # for Figures to compute
    game: str = ""  # for Play: the id of an environment; by default, that of `run`
    course_item: str = ""  # the id of a challenge or the name of an exercise, for its page

    @classmethod
    def from_run(cls, run: Run) -> Self:
        """Create the request that opens `run` in the screen for its environment."""
        if not run.info.can_be_watched:
            raise InputError(NO_POLICY)
        return cls(get_view_class(run.info.environment_spec).screen, run)

    @classmethod
    def from_environment(
        cls,
        environment: EnvironmentSpec,
        find_best_run: Callable[[Callable[[RunInfo], bool]], Run | None],
    ) -> Self:
        """Create the request that opens the best run of `environment`, or else trains one."""
        recipe = find_recipe(environment)
        if get_view_class(environment).screen == "episode":
            return cls("episode", recipe=recipe)
        run = find_best_run(
            lambda info: info.has_environment(environment) and not is_interrupted(info)
        )
        return cls.from_run(run) if run else cls("train", jobs=(Job(recipe),))
