"""Command-line options for the settings of every recipe."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click

from engine import Maze
from engine.settings import SettingSpec, Value
from policies.core.specs import EnvironmentSpec, UserAgent
from policies.recipes import list_recipes
from policies.registry import ENVIRONMENTS
from policies.training.job import Job
from tui.cli.options import Command

SettingArguments = Mapping[str, str | bool | None]  # None where the option was not given


class SettingOption(click.Option):
    """An option that sets a setting of a job."""


def add_setting_options(command: Command) -> Command:
    """Add an option for each setting of any recipe."""
    recipes = (recipe for id in ENVIRONMENTS for recipe in list_recipes(id).values())
    return create_options(spec for recipe in recipes for spec in recipe.specs.values())(command)


def create_options(specs: Iterable[SettingSpec]) -> Callable[[Command], Command]:
    """Return a decorator that adds one option for each name in `specs`."""
    specs_by_name: dict[str, list[SettingSpec]] = defaultdict(list)
    for spec in specs:
        specs_by_name[spec.name].append(spec)

    def add_options(command: Command) -> Command:
        for same_name in reversed(specs_by_name.values()):
            declarations, attributes = _describe_option(same_name)
            command = click.option(*declarations, cls=SettingOption, **attributes)(command)
        return command

    return add_options


def create_option(specs: list[SettingSpec]) -> SettingOption:
    declarations, attributes = _describe_option(specs)
    return SettingOption(declarations, **attributes)


def _describe_option(specs: list[SettingSpec]) -> tuple[list[str], dict[str, Any]]:
    """Return click's arguments for one option for all `specs`, with the first one's help."""
    spec = specs[0]
    flag = spec.name.strip("_").replace("_", "-")
    if spec.kind is bool:
        return [f"--{flag}/--no-{flag}", spec.name], dict(default=None, help=spec.help)
    choices = dict.fromkeys(choice for each in specs for choice in each.choices)
    metavar = {str: spec.name.upper(), int: "N", float: "X"}[spec.kind]
    limits = ", ".join(choices) or spec.limits
    return [f"--{flag}", spec.name], dict(metavar=metavar, help=f"{spec.help} [{limits}]")


def parse_settings(
    specs: Mapping[str, SettingSpec], arguments: SettingArguments
) -> dict[str, Value]:
    """Parse `arguments` by `specs`. An unknown name keeps its text, for the job to refuse."""
    return {
        name: specs[name].parse(str(text)) if name in specs else text
        for name, text in arguments.items()
        if text is not None
    }


def create_job(
    environment: EnvironmentSpec,
    recipe: str | UserAgent | None,
    maze: Maze | None,
    arguments: SettingArguments,
) -> Job:
    job = Job.from_names(environment, recipe, maze)
    job = job.with_settings(**parse_settings(job.recipe.specs, arguments))
    job.task.check_solvable()
    return job
