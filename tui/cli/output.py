"""What the commands print: results on standard output, everything else on standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from enum import IntEnum
from threading import Timer
from time import monotonic

import click

from tui.formats import sanitize_text


class ExitStatus(IntEnum):
    SUCCESS = 0
    FAILED = 1
    BAD_INPUT = 2
    INTERRUPTED = 130


def print_error(cause: str) -> None:
    print_message("rlbook-tui: " + re.sub(r"\n\s*", " ", cause))


def print_message(line: str) -> None:
    click.echo(sanitize_text(line), err=True)


def print_text(text: str) -> None:
    """Print the lines of an agent's output or traceback on standard error."""
    if text:
        click.echo("\n".join(map(sanitize_text, text.expandtabs().splitlines())), err=True)


def wrap_prose(text: str, indent: str = "") -> Iterator[str]:
    """Yield the lines of `text` at 80 columns. An indented one holds numbers, and stays whole."""
    for line in text.splitlines():
        if line.startswith(" "):
            yield indent + line
        else:
            yield from click.wrap_text(line, 80, indent, indent).splitlines()


def print_result(as_json: bool, data: Mapping[str, object], lines: Sequence[str]) -> None:
    click.echo(json.dumps(data) if as_json else "\n".join(map(sanitize_text, lines)))


@contextmanager
def show_status(message: str, delay_seconds: float = 1.0) -> Iterator[None]:
    """Print `message` if the block is still running after `delay_seconds`."""
    timer = Timer(delay_seconds, print_message, [f"{message}..."])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def open_progress_bar() -> Iterator[Callable[[float, Callable[[], str]], None]]:
    """Yield `show_progress(fraction, describe)`, which draws a bar on a terminal.

    In a pipe it prints at most a line a second. It skips a line that it has printed already, and
    one whose `fraction` is 1, which the command's result would repeat.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    is_terminal = sys.stderr.isatty()
    interval = 0.1 if is_terminal else 1.0
    next_update_time = monotonic() + interval
    bar = Progress(
        BarColumn(bar_width=None),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        expand=True,
    )
    task = bar.add_task("starting", total=1)
    printed_lines = set()

    def show_progress(fraction: float, describe: Callable[[], str]) -> None:
        nonlocal next_update_time
        if monotonic() >= next_update_time:
            next_update_time = monotonic() + interval
            if is_terminal:
                bar.update(task, completed=fraction, description=describe(), refresh=True)
            elif fraction < 1 and (line := describe()) not in printed_lines:
                printed_lines.add(line)
                print_message(line)

    with bar if is_terminal else nullcontext():
        yield show_progress
