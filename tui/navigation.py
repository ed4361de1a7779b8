"""A request for a screen, from the command line or from another screen."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from engine import InputError, Maze
from policies.models.agent_snapshots import NO_POLICY
from policies.recipes import Recipe
from policies.runs.run import Run
from policies.training.job import Job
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
        if not run.info.has_policy:
            raise InputError(NO_POLICY)
        return cls(get_view_class(run.info.environment_spec).screen, run)
