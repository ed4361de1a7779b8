"""Options and help text that several commands share."""

import click

from engine import InputError, Maze
from policies.core.gym_arguments import parse_env_kwargs
from policies.mazes.files import find_maze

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


def read_maze_argument(name: str | None, legend: str | None) -> Maze | None:

    if name is None and legend is not None:
        raise InputError("--legend describes a maze file, but no maze was given")
    return None if name is None else find_maze(name, legend)


def format_examples(*commands: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  rlbook-tui {command}".rstrip() for command in commands)
