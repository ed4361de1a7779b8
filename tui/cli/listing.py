"""The `list` command."""

import click

from policies.course.exercises.catalog import EXERCISES
from policies.course.figures.catalog import FIGURES
from policies.recipes import list_recipes
from policies.registry import ENVIRONMENTS
from tui.cli.options import format_examples, json_option
from tui.cli.output import print_result


@click.command("list", epilog=format_examples("list", "list --json"))
@json_option
def list_registry(as_json: bool) -> None:
    """List the environments with their recipes, the figures and the exercises."""
    environments, lines = [], []
    for id, environment in ENVIRONMENTS.items():
        recipes = list_recipes(id)
        environments.append(
            {
                "id": id,
                "summary": environment.summary,
                "default_recipe": environment.default_recipe,
                "recipes": list(recipes),
            }
        )
        names = (name + " (default)" * (name == environment.default_recipe) for name in recipes)
        indent = " " * 4
        lines += [
            f"{id}: {environment.summary}",
            *click.wrap_text(
                ", ".join(names), initial_indent=indent, subsequent_indent=indent
            ).splitlines(),
        ]
    figures = [
        {"id": id, "title": each.title, "caption": each.caption, "environment": each.environment}
        for id, each in FIGURES.items()
    ]
    width = max(map(len, FIGURES))
    lines += ["", "Figures:", *(f"    {id:<{width}}  {each.title}" for id, each in FIGURES.items())]
    exercises = [
        {"id": id, "title": each.title, "summary": each.summary, "environment": each.environment}
        for id, each in EXERCISES.items()
    ]
    width = max(map(len, EXERCISES))
    lines += ["", "Exercises:"]
    lines += [f"    {id:<{width}}  {each.summary}" for id, each in EXERCISES.items()]
    data = {"environments": environments, "figures": figures, "exercises": exercises}
    print_result(as_json, data, lines)
