"""Drawing that the course's pages share: stars, goals and a challenge's environment."""

from collections.abc import Callable
from functools import cache

from numpy.random import default_rng

from engine import InputError
from engine.games.interfaces import GameTask
from policies.course.challenges.challenge import MAX_STARS, Challenge
from policies.course.challenges.design import Behavior
from policies.registry import find_environment
from policies.runs.run import create_task
from tui.drawing.canvas import Canvas
from tui.drawing.maze_scene import MazeScene
from tui.formats import format_sentence
from tui.views import create_episode_view
from tui.views.text import EpisodeFrame


def format_stars(count: int) -> str:
    return "★" * count + "☆" * (MAX_STARS - count)


def draw_goals(canvas: Canvas, challenge: Challenge, star_count: int) -> None:
    """Draw a row for each goal of `challenge`, and mark the first `star_count` as met."""
    palette = canvas.palette
    for index, goal in enumerate(challenge.goals):
        is_met = index < star_count
        color = palette.warning if is_met else None if index == star_count else palette.muted
        canvas.write_text(0, index, f"{'★' if is_met else '☆'} {goal}", color, bold=is_met)


def create_behavior_scene(behavior: Behavior) -> MazeScene:
    maze, route = behavior.maze, {step.origin for step in behavior.steps}
    return MazeScene(maze, maze.player, behavior.action_values, route=route, rules=behavior.rules)


def draw_environment(canvas: Canvas, challenge: Challenge) -> None:
    """Draw the environment of `challenge` as it is before any learning."""
    _create_drawing(challenge)(canvas)


@cache
def _create_drawing(challenge: Challenge) -> Callable[[Canvas], None]:
    """Create the task without `challenge.job`, whose algorithm can take seconds to import."""
    environment = find_environment(challenge.environment)
    task = create_task(environment, challenge.settings, challenge.maze)
    try:
        task.check_solvable()
    except InputError as error:  # such as a library that is not installed
        message = format_sentence(error)
        return lambda canvas: canvas.write_notice(message)
    if isinstance(task, GameTask):  # it has no preview before it is played
        return lambda canvas: canvas.write_notice(environment.summary)
    view = create_episode_view(environment, task)
    if view.control_speed:  # its preview is a map of values
        frame = EpisodeFrame(view.create_environment().reset(default_rng(0)))
        return lambda canvas: view.draw_state(canvas, frame)
    return lambda canvas: view.draw_preview(canvas, None)
