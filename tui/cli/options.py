"""Options and help text that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from engine import InputError, Maze
from policies.core.gym_arguments import parse_env_kwargs
from policies.mazes.files import find_maze

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
force_option = click.option(
    "--force", is_flag=True, help="Let --out name a file, or a suffix, of another kind."
)
policy_output_option = click.option(
    "--out",
    metavar="PATH",
    help="A file or a directory. Default: a new file in the data directory.",
)
env_arg_option = click.option(
    "--env-arg",
    "env_kwargs",
    metavar="NAME=VALUE",
    multiple=True,
    callback=lambda context, option, arguments: parse_env_kwargs(arguments),
    help="A keyword argument of a gym: environment, such as is_slippery=False. Repeatable.",
)
legend_option = click.option(
    "--legend",
    metavar="PAIRS",
    help="What the maze file's symbols mean, such as '0=.,1=W,2=P,3=+' for floor, wall, player "
    "and goal; - is a pit.",
)


def add_image_options(command: Command) -> Command:
    """Add the options whose texts `PlotOptions.parse` takes."""
    for flag, metavar, help in (
        ("--ylim", "LOW,HIGH", "The limits of the image's y axis. Either may be empty."),
        ("--xlim", "LOW,HIGH", "The limits of the image's x axis. Either may be empty."),
        ("--smooth", "N", "Draw the image's curves as moving averages of N points."),
    ):
        command = click.option(flag, metavar=metavar, default="", help=help)(command)
    return command


def read_maze_argument(name: str | None, legend: str | None) -> Maze | None:
    if name is None and legend is not None:
        raise InputError("--legend describes a maze file, but no maze was given")
    return None if name is None else find_maze(name, legend)


def format_examples(*commands: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  rlbook-tui {command}".rstrip() for command in commands)
