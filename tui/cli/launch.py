"""The commands that open the app."""

import os
from pathlib import Path

import click

from engine import InputError
from engine.mazes.gallery import GALLERY
from policies.core.files import wrap_file_errors
from policies.policy_file import is_policy_file
from policies.registry import find_environment, is_environment_name, list_games
from policies.storage.run_store import SUFFIX, find_best_run, find_run, find_run_path
from tui.cli.app_runner import open_app
from tui.cli.games import find_game_run
from tui.cli.options import format_examples, legend_option, read_maze_argument
from tui.navigation import NamedMaze, NavigationRequest


@click.command(
    "play",
    epilog=format_examples("play", "play connect-four", "play --second --policy table.safetensors"),
)
@click.argument("game", type=click.Choice(list_games()), required=False)
@click.option("--policy", metavar="FILE", help="The opponent. Default: the best saved one.")
@click.option("--second", is_flag=True, help="Let the agent start.")
def open_play_screen(game: str | None, policy: str | None, second: bool) -> None:
    """Play a board game against an agent.

    The default game is that of --policy, or else tic-tac-toe.
    """
    run = find_game_run(policy, game) if policy else None
    open_app(NavigationRequest("play", run, second=second, game=game or ""))


@click.command(
    "watch",
    epilog=format_examples(
        "watch",
        "watch pendulum.safetensors",
        "watch lunar-lander",
        "watch spiral",
        "watch my-maze.txt --policy maze.safetensors",
    ),
)
@click.argument("target", required=False, metavar="[POLICY | ENVIRONMENT | MAZE]")
@legend_option
@click.option("--policy", metavar="FILE", help="The agent. Default: the best saved one that fits.")
def open_watch_screen(target: str | None, legend: str | None, policy: str | None) -> None:
    """Watch an agent act, step by step.

    POLICY is a policy file or the name of a saved run, of any environment; that of a board game
    opens Play. An ENVIRONMENT, such as pendulum or gym:Taxi-v4, opens with its best saved run, or
    is trained first. MAZE is a file or a gallery name.
    """
    open_app(create_watch_request(target, legend, policy))


def create_watch_request(
    target: str | None, legend: str | None, policy: str | None
) -> NavigationRequest:
    """Return the request for the arguments of `watch`, whichever kind of `target` they name."""
    maze = target
    if target and not legend and _is_environment(target):
        if policy:
            return NavigationRequest.from_run(find_run(policy, find_environment(target).id))
        return NavigationRequest.from_environment(find_environment(target), find_best_run)
    if target and _is_run(target):
        if policy:
            raise InputError(f"{target} is a policy, and so is --policy; give only one")
        maze, policy = None, target
    run = find_run(policy, "maze" if maze else None) if policy else None
    board, named_maze = read_maze_argument(maze, legend), None
    if maze and board:
        path = Path(maze)
        # The editor saves over `source_path` without asking, and cannot write a legend's symbols.
        source_path = path.absolute() if path.is_file() and not legend else None
        named_maze = NamedMaze(path.name, board, source_path)
    if run and not maze:
        return NavigationRequest.from_run(run)
    return NavigationRequest("watch", run, named_maze)


def _is_environment(name: str) -> bool:
    is_other_file = os.path.isfile(name) and not name.endswith(".py")  # noqa: PTH113 (pathlib's raises on a long name)
    return is_environment_name(name) and not is_other_file


def _is_run(name: str) -> bool:
    """Return whether `name` refers to a policy, even a damaged or missing one, and not a maze."""
    if name in GALLERY:
        return False
    with wrap_file_errors(path := find_run_path(name)):
        return path.suffix.lower() == SUFFIX or (path.is_file() and is_policy_file(path))
