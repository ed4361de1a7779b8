"""What a run on a maze says of its maze, its rules and its discount."""

from engine.environments.maze import MazeTask
from policies.mazes.policy import MazePolicy
from policies.runs.run import Run, RunInfo


def create_maze_task(info: RunInfo) -> MazeTask:
    """Create the task of `info`, which must be of a run on a maze."""
    task = info.create_task()
    assert isinstance(task, MazeTask)
    return task


def get_maze_policy(run: Run) -> MazePolicy:
    """Return the policy of `run`, which must be a run on a maze."""
    assert isinstance(run.policy, MazePolicy)
    return run.policy


def get_mode(info: RunInfo) -> str:
    """Return the setting `mode` of `info`, or "" for a run that is not on a maze."""
    return str(info.settings.get("mode", ""))


def get_discount(info: RunInfo) -> float:
    """Return the discount of `info`. An imported network has none, and is given the book's."""
    return float(info.settings.get("discount", 0.9) or 0)
