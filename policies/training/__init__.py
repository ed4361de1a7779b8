"""Jobs, the trainer, and the processes that run them."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from engine import InputError, Maze
from policies.core.gym_arguments import EnvKwargs
from policies.mazes.files import find_maze
from policies.registry import find_environment
from policies.runs.run import Run
from policies.training.job import Job
from policies.training.threads import limit_threads
from policies.training.trainer import Trainer
from policies.user_code.definition import inspect_agent, resolve_recipe
from policies.user_code.source import create_source

if TYPE_CHECKING:
    from policies.user_code.learner import UserLearner

__all__ = ["train"]


def train(
    game: str,
    recipe: str | type | None = None,
    maze: Maze | str | os.PathLike[str] | None = None,
    *,
    agent: type | str | os.PathLike[str] | None = None,
    env_kwargs: EnvKwargs | None = None,
    **settings: Any,
) -> Run:
    """Train to the end, in this process, and save nothing.

    `game` is the id of an environment. `maze` is a `Maze`, a gallery name or a file. `agent` is
    your own class, or its file; the class may also stand in place of `recipe`. `env_kwargs` are
    the keyword arguments of a Gymnasium environment.
    """
    if recipe is not None and agent is not None:
        raise InputError("give either recipe or agent, not both")
    if maze is not None and not isinstance(maze, Maze):
        maze = find_maze(maze)
    choice = resolve_recipe(recipe) if agent is None else inspect_agent(create_source(agent))
    job = Job.from_names(find_environment(game, env_kwargs), choice, maze, **settings)
    with limit_threads([job]):
        trainer = Trainer(job)
        run = trainer.run_to_end()
    if job.recipe.agent:
        return replace(run, agent=cast("UserLearner", trainer.learner).instance)
    return run
