"""The option `--agent`, and the options that derive from an agent's keyword arguments."""

from collections.abc import Sequence
from pathlib import Path

import click

from policies.core.specs import UserAgent
from policies.training.sweep import split_list
from policies.user_code.definition import start_inspection
from policies.user_code.source import AgentFile
from tui.cli.output import print_text, show_status
from tui.cli.setting_options import SettingOption, create_option

_AGENTS_KEY = "rlbook.agents"


class AgentCommand(click.Command):
    """Loads the agents that its arguments name before it parses the rest.

    A recipe whose name ends in .py is an agent's file too.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [click.Option([flag], multiple=True) for flag in ("--agent", "--recipe")]
        probe = click.Command(None, params=list(options), add_help_option=False).make_context(
            None, list(args), ignore_unknown_options=True, allow_extra_args=True
        )
        recipes = split_list(",".join(probe.params["recipe"]))
        files = [*(name for name in recipes if name.endswith(".py")), *probe.params["agent"]]
        ctx.meta[_AGENTS_KEY] = {file: _inspect_file(file) for file in dict.fromkeys(files)}
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """Add the agents' settings, which replace built-in settings but no other options."""
        parameters = super().get_params(ctx)
        reserved = {
            text
            for each in parameters
            if not isinstance(each, SettingOption)
            for text in (each.name, *each.opts)
        }
        agents: dict[str, UserAgent] = ctx.meta.get(_AGENTS_KEY, {})
        specs = {name: spec for agent in agents.values() for name, spec in agent.specs.items()}
        options = {name: create_option([spec]) for name, spec in specs.items()}
        own = {name: it for name, it in options.items() if reserved.isdisjoint((name, *it.opts))}
        return [*(each for each in parameters if each.name not in own), *own.values()]


def resolve_recipes(names: Sequence[str]) -> list[str | UserAgent]:
    """Return `names`, with each agent's file replaced by the loaded agent."""
    agents = click.get_current_context().meta[_AGENTS_KEY]
    return [agents.get(name, name) for name in names]


def list_agent_paths() -> list[Path]:
    return [agent.source.path for agent in click.get_current_context().meta[_AGENTS_KEY].values()]


def _inspect_file(path: str) -> UserAgent:
    file = AgentFile.read_file(path)
    process = start_inspection(file)
    with show_status(f"Loading {file.name}", delay_seconds=3):
        process.wait_until_finished()
    if process.error:
        print_text(process.output.getvalue())  # otherwise, training will print it again
        raise process.error
    assert process.result
    return process.result
