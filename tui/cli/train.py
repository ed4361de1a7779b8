"""The `train` command. Its options derive from the recipes' settings."""

from pathlib import Path
from typing import Any

import click

from engine import InputError
from engine.settings import format_value
from policies.core.gym_arguments import EnvKwargs
from policies.recipes import MAX_SEEDS
from policies.registry import find_environment
from policies.runs.run import Run
from policies.storage.run_store import find_run, find_run_path
from policies.training.job import Job
from tui.cli.agent_options import AgentCommand, list_agent_paths, resolve_recipes
from tui.cli.destinations import plan_destination, resolve_policy_path
from tui.cli.options import (
    env_arg_option,
    force_option,
    format_examples,
    json_option,
    legend_option,
    policy_output_option,
    read_maze_argument,
)
from tui.cli.output import print_message
from tui.cli.setting_options import add_setting_options, create_job, parse_settings
from tui.cli.training import train_one, train_over_seeds


@click.command(
    "train",
    cls=AgentCommand,
    epilog=format_examples(
        "train maze",
        "train maze --recipe book --episodes 10 --out novice.safetensors",
        "train maze --recipe sarsa --maze cliff-walk",
        "train maze --no-replay --seeds 5",
        "train cliff-walking --agent my_agent.py --step-size 0.1",
        "train gym:FrozenLake-v1 --env-arg is_slippery=False --env-arg map_name=8x8",
        "train tictactoe --recipe book --json",
    ),
)
@click.argument("environment")
@env_arg_option
@click.option(
    "--recipe",
    metavar="NAME",
    help="`rlbook-tui list` shows them. Default: the environment's own, or planner with --maze.",
)
@click.option(
    "--agent",
    metavar="FILE.py",
    help="Run your own class Agent instead of a recipe. Its keyword arguments become options.",
)
@click.option(
    "--continue",
    "parent_name",
    metavar="POLICY",
    help="Train a saved run further, as a new run. For your own agent's, also give --agent.",
)
@click.option("--maze", metavar="FILE", help="Train on this maze: a file or a gallery name.")
@legend_option
@policy_output_option
@force_option
@click.option(
    "--seeds", type=click.IntRange(1, MAX_SEEDS), metavar="N", help="Repeat over N seeds."
)
@json_option
@add_setting_options
def train_agent(
    environment: str,
    env_kwargs: EnvKwargs,
    recipe: str | None,
    agent: str | None,
    parent_name: str | None,
    maze: str | None,
    legend: str | None,
    out: str | None,
    force: bool,
    seeds: int | None,
    as_json: bool,
    **setting_arguments: str | bool | None,
) -> int:
    """Train an agent and save its policy.

    ENVIRONMENT is one of those that `rlbook-tui list` shows, such as maze or tictactoe; or
    FILE.py[:CLASS], which runs your own Gymnasium environment. A recipe is an algorithm with
    default settings, and takes only the settings that apply to it.
    """
    if recipe and agent:
        raise InputError("give either --recipe or --agent; `sweep` compares the two")
    (choice,) = resolve_recipes([agent or recipe or ""])
    spec = find_environment(environment, env_kwargs)
    input_paths = [*list_agent_paths(), *map(Path, filter(None, (maze, spec.gym_module)))]
    if parent_name:
        if maze or (choice and isinstance(choice, str)):
            raise InputError("--continue keeps the run's recipe and maze, so give neither")
        input_paths.append(find_run_path(parent_name))
        job = _continue_run(find_run(parent_name, spec.id), choice or None, setting_arguments)
    else:
        job = create_job(spec, choice, read_maze_argument(maze, legend), setting_arguments)
    if not seeds:
        path = resolve_policy_path(out, job.name)
        destination = plan_destination(path, input_paths, force)
        _print_job_notes(job)
        return train_one(job, destination, as_json)

    jobs = job.repeat_over_seeds(seeds)
    if out is None:
        paths = [resolve_policy_path(None, each.name) for each in jobs]
    else:
        path = resolve_policy_path(out, job.name)
        paths = [path.with_stem(f"{path.stem}-seed{each.config.seed}") for each in jobs]
    destinations = [plan_destination(path, input_paths, force) for path in paths]
    _print_job_notes(job)
    return train_over_seeds(jobs, destinations, as_json)


def _continue_run(run: Run, agent: Any, setting_arguments: dict[str, str | bool | None]) -> Job:
    job = Job.from_parent(run, agent)
    changes = parse_settings(job.recipe.specs, setting_arguments)
    if "episodes" in changes and job.recipe.takes_step_budget:
        changes = {"steps": None, **changes}
    return job.with_settings(**changes)


def _print_job_notes(job: Job) -> None:
    derived = [
        f"{job.recipe.specs[name].label} {format_value(value)}"
        for name, value in job.derived_defaults.items()
        if name not in job.overrides
    ]
    if derived:
        print_message(f"Derived from the maze: {', '.join(derived)}")
    for warning in job.warnings:
        print_message(f"rlbook-tui: warning: {warning}")
