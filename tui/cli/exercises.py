"""The `exercise` and `check` commands."""

import os
import shlex
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from engine import InputError
from policies.core.files import wrap_file_errors
from policies.course.exercises.catalog import EXERCISES, find_exercise
from policies.course.exercises.checking import (
    RESULT_EXPORT,
    TIMEOUT_SECONDS,
    check_files,
    export_results,
)
from policies.course.exercises.exercise import Exercise
from policies.course.exercises.result import CheckResult
from policies.course.exercises.starter import write_starter
from policies.storage.output_paths import check_output_path, resolve_output_path
from tui.cli.options import force_option, format_examples, json_option
from tui.cli.output import (
    ExitStatus,
    open_progress_bar,
    print_message,
    print_result,
    print_text,
    wrap_prose,
)
from tui.cli.terminal import handle_stop_signals, raise_interrupt

_NAMES = "\b\nNAME is one of:\n" + "\n".join(f"  {name}" for name in EXERCISES)


@click.command(
    "exercise",
    epilog=f"{_NAMES}\n\n"
    + format_examples("exercise q-learning", "exercise sarsa --out homework/sarsa.py"),
)
@click.argument("name")
@click.option("--out", metavar="FILE.py", help="A file or a directory. Default: NAME.py, here.")
@click.option("--force", is_flag=True, help="Replace the file even if it holds your work.")
@json_option
def write_exercise(name: str, out: str | None, force: bool, as_json: bool) -> None:
    """Write the starter file of an exercise."""
    exercise = find_exercise(name)
    path = resolve_output_path(exercise.file_name if out is None else out, exercise.file_name)
    write_starter(exercise, path, force=force)
    lines = [
        f"Wrote {path}. Complete it, and then run:",
        f"  rlbook-tui check {exercise.name} {shlex.quote(str(path))}",
    ]
    print_result(as_json, {"exercise": exercise.name, "file": str(path)}, lines)


@click.command(
    "check",
    short_help="Check solutions of an exercise, by running their code.",
    epilog=f"{_NAMES}\n\n"
    + format_examples("check sarsa sarsa.py", "check sarsa submissions/*.py --out marks.csv"),
)
@click.argument("name")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--out", metavar="FILE.csv", help="Save one row for each file.")
@force_option
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 3600),
    default=TIMEOUT_SECONDS,
    metavar="SECONDS",
    help=f"CPU time for each run of a file. Default: {TIMEOUT_SECONDS:g}.",
)
@json_option
def check_solutions(
    name: str, files: tuple[str, ...], out: str | None, force: bool, timeout: float, as_json: bool
) -> int:
    """Check solutions of an exercise. Exits with 0 if all pass, and 1 if not.

    A pass ticks the exercise in the Course, unless you check several files or use --out.

    This runs the code in each FILE, with your permissions. Each gets its own process and a
    timeout, but no sandbox, so check only files that you would run yourself.
    """
    exercise = find_exercise(name)
    paths = [Path(os.path.expanduser(file)) for file in files]  # noqa: PTH111 (as for --out)
    for path in paths:
        with wrap_file_errors(path):
            path.lstat()
    csv_path = None if out is None else resolve_output_path(out, f"{exercise.name}.csv")
    if csv_path and check_output_path(csv_path, RESULT_EXPORT, paths, force=force):
        print_message(f"Replacing {csv_path}")

    results: list[tuple[Path, CheckResult]] = []
    with (
        handle_stop_signals(raise_interrupt),
        closing(check_files(exercise, paths, timeout)) as checks,
        open_progress_bar() as show_progress,
    ):
        for path, result in zip(paths, checks, strict=True):
            results.append((path, result))
            if len(paths) > 1:
                status = f"{len(results)} of {len(paths)} files checked"
                show_progress(len(results) / len(paths), status.__str__)
    if csv_path:
        export_results(exercise, results, csv_path)

    passed_count = sum(result.passed for _, result in results)
    summary = f"{passed_count} of {len(paths)} files passed."
    entries = [_summarize_result(path, result) for path, result in results]
    data = {"passed": passed_count == len(paths), "diagnosis": summary}
    lines = [line for path, result in results for line in _format_result(path, result)]
    if len(results) == 1:
        data = entries[0]
        print_text(results[0][1].output)
        print_text(results[0][1].traceback)
    else:
        lines.append(summary)
    # Several files, or a CSV of marks, are a teacher's check of other people's work.
    if len(paths) == 1 and passed_count and not csv_path:
        lines += _record_pass(exercise)
    lines += [f"Saved {csv_path}"] * bool(csv_path)
    print_result(as_json, {"exercise": exercise.name, **data, "results": entries}, lines)
    return ExitStatus.SUCCESS if passed_count == len(paths) else ExitStatus.FAILED


def _record_pass(exercise: Exercise) -> list[str]:
    """Tick `exercise` in the Course, and return the lines that say so."""
    from tui.state.course_progress import CourseProgress  # slow, since it loads every chapter

    try:
        CourseProgress().record_pass(exercise.name)
    except InputError as error:  # the verdict stands
        print_message(f"The Course could not record this pass: {error}")
        return []
    return [f"{exercise.title} is ticked in the Course."]


def _summarize_result(path: Path, result: CheckResult) -> dict[str, Any]:
    return {
        "file": str(path),
        "passed": result.passed,
        "diagnosis": result.diagnosis,
        "mistakes": [mistake.label for mistake in result.mistakes],
        "traceback": result.traceback,
    }


def _format_result(path: Path, result: CheckResult) -> Iterator[str]:
    yield f"{'PASS' if result.passed else 'FAIL'} {path}"
    yield from wrap_prose(result.diagnosis, "  ")
