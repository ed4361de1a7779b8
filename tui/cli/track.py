"""The `track` command."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import click

from engine import InputError
from policies import tracking
from policies.core.files import read_limited, wrap_file_errors
from policies.core.user_files import MAX_CODE_BYTES
from policies.policy_file import write_run
from policies.runs.run import StopReason
from policies.storage.output_paths import check_output_path, resolve_output_path
from policies.storage.run_store import POLICY_FILE, create_run_name, create_run_path
from policies.tracking.script_log import EnvironmentLog, ScriptLog, create_run
from policies.training.hints import find_curve_hints
from tui.cli.options import force_option, format_examples, json_option, policy_output_option
from tui.cli.output import ExitStatus, print_message, print_result
from tui.cli.terminal import handle_stop_signals
from tui.evaluation_text import format_return
from tui.formats import format_count

_STATUS_SECONDS = 2.0


@click.command(
    "track",
    short_help="Run a training script of your own, and record its episodes.",
    epilog=format_examples("track ppo.py", "track dqn.py --out dqn.safetensors -- --seed 3"),
)
@click.argument("script", type=Path, metavar="SCRIPT.py")
@click.argument("arguments", nargs=-1, metavar="[-- ITS ARGUMENTS]")
@policy_output_option
@force_option
@json_option
def track_script(
    script: Path, arguments: tuple[str, ...], out: str | None, force: bool, as_json: bool
) -> int:
    """Run SCRIPT.py unchanged, with your permissions, and save its episodes as a run.

    It sees the environments that the script makes with gymnasium.make, and their own rewards. It
    cannot see those in other processes, those built by calling a class, or Gymnasium's array
    versions. It cannot tell training from evaluation, and does not see the agent or its losses.
    """
    with wrap_file_errors(script):
        code = read_limited(script, MAX_CODE_BYTES)
    path = None if out is None else resolve_output_path(out, create_run_name(script.stem))
    if path and check_output_path(path, POLICY_FILE, [script], force=force):
        print_message(f"Replacing {path}")
    log, status = _observe_script([str(script), *arguments], as_json)
    if not log:
        if status:
            return status
        raise InputError(f"{script} finished no episode that `track` can see; see track --help")

    run = create_run(log, script, code, StopReason.STOPPED if status else StopReason.COMPLETED)
    write_run(run, path := path or create_run_path(f"{log.id.replace('/', '-')}-{script.stem}"))
    hints = find_curve_hints(run)
    data = {
        "policy": str(path),
        "episodes": len(log.episodes),
        "steps": log.step_count,
        "episode_return": log.recent_return,
        "hints": hints,
    }
    lines = [_format_status(log), *(f"Hint: {hint}" for hint in hints), f"Saved {path}"]
    print_result(as_json, data, lines)
    return status


def _observe_script(command: list[str], as_json: bool) -> tuple[EnvironmentLog | None, ExitStatus]:
    interrupted, last_status = Event(), ""
    with TemporaryDirectory() as directory, (Path(directory) / "log").open("w+b", 0) as file:
        observer = Path(tracking.__file__).with_name("observer.py")
        process = subprocess.Popen(
            [sys.executable, "-P", str(observer), file.name, *command],
            stdout=sys.stderr if as_json else None,
        )
        script_log = ScriptLog(file)
        with handle_stop_signals(interrupted.set):
            while process.returncode is None:
                if interrupted.is_set():  # a script that Ctrl+C has reached gets one more wait
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_STATUS_SECONDS)
                    process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_STATUS_SECONDS)
                log = script_log.read_new_events()
                if log and process.returncode is None and _format_status(log) != last_status:
                    print_message(f"rlbook-tui: {(last_status := _format_status(log))}")
    if interrupted.is_set():
        return log, ExitStatus.INTERRUPTED
    return log, ExitStatus.FAILED if process.returncode else ExitStatus.SUCCESS


def _format_status(log: EnvironmentLog) -> str:
    counts = format_count(len(log.episodes), "episode"), format_count(log.step_count, "step")
    return (
        f"{log.id}: {', '.join(counts)}, return lately {format_return(round(log.recent_return, 2))}"
    )
