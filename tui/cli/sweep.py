"""The `sweep` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from engine import InputError
from engine.settings import SettingSpec, Value
from policies.core.gym_arguments import EnvKwargs
from policies.registry import find_environment
from policies.storage.plot_options import PlotOptions
from policies.training.job import Job
from policies.training.sweep import METRIC_LABELS, SEEDS_SPEC, SweepRequest, split_list
from tui.cli.agent_options import AgentCommand, list_agent_paths, resolve_recipes
from tui.cli.options import (
    add_image_options,
    env_arg_option,
    force_option,
    format_examples,
    json_option,
    legend_option,
    read_maze_argument,
)
from tui.cli.plots import plot_output_option, run_plot_command, x_axis_option
from tui.cli.setting_options import add_setting_options, parse_settings


@click.command(
    "sweep",
    cls=AgentCommand,
    epilog=format_examples(
        "sweep cliff-walking --recipe sarsa,q-learning --vary epsilon=0.01,0.1",
        "sweep maze --maze spiral --recipe dyna-q --vary planning-steps=0,5 --out a.png",
        "sweep cliff-walking --recipe sarsa --agent my_agent.py",
        "sweep tictactoe --vary step-size=0.1,0.5 --metric score --seeds 3",
    ),
)
@click.argument("environment")
@env_arg_option
@click.option(
    "--recipe",
    "recipes",
    metavar="A,B",
    multiple=True,
    help="The recipes to compare. Default: the environment's own.",
)
@click.option(
    "--agent",
    "agent_files",
    metavar="FILE.py",
    multiple=True,
    help="Compare your own class Agent too. Its keyword arguments become options.",
)
@click.option(
    "--vary",
    metavar="NAME=X,Y",
    multiple=True,
    help="A setting and the values to compare. Several give every combination.",
)
@click.option(
    "--seeds",
    metavar="N",
    default=str(SEEDS_SPEC.default),
    help=f"{SEEDS_SPEC.help} [{SEEDS_SPEC.limits}; default: {SEEDS_SPEC.default}]",
)
@click.option(
    "--metric",
    metavar="NAME",
    help=f"What to plot: {', '.join(METRIC_LABELS)}. Default: episode_return, or mean_return "
    "for dynamic programming.",
)
@click.option("--maze", metavar="FILE", help="Train on this maze: a file or a gallery name.")
@legend_option
@plot_output_option
@add_image_options
@x_axis_option
@force_option
@json_option
@add_setting_options
def compare_settings(
    environment: str,
    env_kwargs: EnvKwargs,
    recipes: tuple[str, ...],
    agent_files: tuple[str, ...],
    vary: tuple[str, ...],
    seeds: str,
    metric: str | None,
    maze: str | None,
    legend: str | None,
    out: str | None,
    smooth: str,
    xlim: str,
    ylim: str,
    x_axis: str | None,
    force: bool,
    as_json: bool,
    **setting_arguments: str | bool | None,
) -> None:
    """Compare recipes and settings over seeds.

    It plots means with 95% confidence bands, and saves no policy. A setting applies to the recipes
    that have it.
    """
    environment_spec = find_environment(environment, env_kwargs)
    board = read_maze_argument(maze, legend)
    names = resolve_recipes([*split_list(",".join(recipes)), *agent_files])
    specs: dict[str, SettingSpec] = {}
    for name in names or [""]:
        specs |= Job.from_names(environment_spec, name, board).recipe.specs
    request = SweepRequest(
        environment_spec,
        names,
        _parse_varied_settings(specs, vary),
        parse_settings(specs, setting_arguments),
        int(SEEDS_SPEC.parse(seeds) or 0),
        metric and metric.replace("-", "_"),
        board,
    )
    input_paths = [*list_agent_paths(), *([Path(maze)] if maze else [])]
    options = PlotOptions.parse(smooth, xlim, ylim)
    run_plot_command(
        request,
        out,
        "sweep",
        options,
        x_axis,
        force=force,
        as_json=as_json,
        input_paths=input_paths,
    )


def _parse_varied_settings(
    specs: Mapping[str, SettingSpec], arguments: Sequence[str]
) -> dict[str, list[Value]]:
    varied: dict[str, list[Value]] = {}
    for argument in arguments:
        name, separator, values = argument.partition("=")
        if not separator:
            raise InputError(f"--vary takes NAME=X,Y, such as epsilon=0.01,0.1, not {argument!r}")
        name = name.strip().lstrip("-").replace("-", "_")
        varied.setdefault(name, []).extend(
            parse_settings(specs, {name: text})[name] for text in split_list(values)
        )
    return varied
