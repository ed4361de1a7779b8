"""The `rlbook-tui` command."""

import os
import sys

# These matrices are too small to share among threads, and the app needs the other core. numpy
# reads the variable when it is imported. A tracked script must run as it would alone.
if sys.argv[1:2] != ["track"]:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

from pkgutil import resolve_name

import click

from engine import InputError
from policies.core.files import SaveError
from tui.cli.options import format_examples
from tui.cli.output import ExitStatus, print_error, print_text
from tui.cli.terminal import configure_output_streams

# Imported on first use, so that no command waits for the modules of the others.
COMMANDS = {
    "play": "tui.cli.launch:open_play_screen",
    "watch": "tui.cli.launch:open_watch_screen",
    "list": "tui.cli.listing:list_registry",
    "train": "tui.cli.train:train_agent",
    "sweep": "tui.cli.sweep:compare_settings",
    "figure": "tui.cli.figure:reproduce_figure",
    "exercise": "tui.cli.exercises:write_exercise",
    "check": "tui.cli.exercises:check_solutions",
    "progress": "tui.cli.course:report_progress",
    "chapter": "tui.cli.course:check_chapter",
    "diagnose": "tui.cli.diagnose:diagnose_agent",
    "track": "tui.cli.track:track_script",
    "eval": "tui.cli.evaluate:evaluate_policy",
    "compete": "tui.cli.games:play_policies",
    "solve": "tui.cli.evaluate:solve_maze",
    "import": "tui.cli.exchange:import_policy",
    "export": "tui.cli.exchange:export_curves",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None


def main() -> None:
    configure_output_streams()
    try:
        sys.exit(cli.main(prog_name="rlbook-tui", standalone_mode=False))
    except (InputError, click.ClickException) as error:
        print_text(getattr(error, "traceback", ""))  # of a user's agent
        print_error(
            error.format_message() if isinstance(error, click.ClickException) else str(error)
        )
        sys.exit(ExitStatus.FAILED if isinstance(error, SaveError) else ExitStatus.BAD_INPUT)
    except click.Abort as abort:
        if isinstance(abort.__cause__, EOFError):  # click takes any of these for Ctrl+D at a prompt
            raise abort.__cause__ from None
        sys.exit(ExitStatus.INTERRUPTED)


@click.group(
    invoke_without_command=True,
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=format_examples(
        "", "train maze --out maze.safetensors", "solve maze.safetensors", "play"
    ),
)
@click.version_option(package_name="rlbook-tui", message="%(prog)s %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """Learn reinforcement learning by playing with it. With no command, opens the app."""
    if context.invoked_subcommand is None:
        from tui.cli.app_runner import open_app

        open_app(None)
