"""The `diagnose` command."""

from functools import partial
from operator import attrgetter

import click

from policies.diagnosis import ladder
from policies.user_code.process import IsolatedProcess
from policies.user_code.source import AgentFile
from tui.cli.options import format_examples, json_option
from tui.cli.output import ExitStatus, print_message, print_result, print_text, wrap_prose
from tui.cli.terminal import handle_stop_signals, raise_interrupt

_TIMEOUT_SECONDS = 300  # of wall time, which only an endless loop or a very busy machine needs


@click.command(
    "diagnose",
    short_help="Find out why your agent does not learn, by running its code.",
    epilog=format_examples("diagnose my_dqn.py"),
)
@click.argument("file", metavar="FILE.py")
@json_option
def diagnose_agent(file: str, as_json: bool) -> int:
    """Train the class Agent of FILE.py on tiny environments with known answers.

    It reports the first that fails, with the likely cause, within about a minute. Exits with 0 if
    it finds no fault, and 1 if it does. This runs the code in FILE.py, with your permissions.
    """
    diagnose = partial(ladder.diagnose_agent, AgentFile.read_file(file))
    process = IsolatedProcess(diagnose, _TIMEOUT_SECONDS, attrgetter("is_final"))
    printed_count = 0
    try:
        with handle_stop_signals(raise_interrupt):
            while not process.is_finished:
                process.poll(0.1)
                names = process.result.passed_probes if process.result else ()
                for name in names[printed_count:]:
                    print_message(f"passed: {name}")
                printed_count = len(names)
    finally:
        process.kill()

    result = process.result or ladder.Diagnosis()
    if process.error:
        print_text(process.output.getvalue()[-2000:] + process.error.traceback)
    failure = str(process.error or result.failure)
    verdict = f"No fault was found, in {len(result.passed_probes)} probes that it passed."
    text = "\n".join([*(f"No answer on {note}." for note in result.notes), failure or verdict])
    print_result(as_json, {"passed": not failure, "diagnosis": text}, list(wrap_prose(text)))
    return ExitStatus.FAILED if failure else ExitStatus.SUCCESS
