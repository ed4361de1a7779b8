"""Standard streams and signals: a terminal that lacks Unicode, or that closes during a run."""

import io
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from engine import InputError

SIGHUP: signal.Signals | None = getattr(signal, "SIGHUP", None)  # Windows has none


class _TerminalFile(io.FileIO):
    """A terminal's file that discards output once the terminal has closed.

    Writes then fail, possibly before SIGHUP arrives. The error would end Textual's writer thread,
    and the app would block on that thread's queue and never save.
    """

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def configure_output_streams() -> None:
    """Make printing succeed with any encoding, and after the terminal has closed."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if SIGHUP and stream.isatty():
            buffer = io.BufferedWriter(_TerminalFile(stream.fileno(), "w", closefd=False))
            stream = io.TextIOWrapper(buffer, stream.encoding, line_buffering=True)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)  # Textual draws on sys.__stderr__
        stream.reconfigure(errors="backslashreplace")


def check_terminal() -> None:
    """Raise `InputError` unless the app can be drawn."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(
            "the app needs a terminal; train, eval, compete, solve, import and export need none "
            "(see --help)"
        )
    try:
        "╭▀⣿ε".encode(sys.stdout.encoding)
    except UnicodeEncodeError:
        raise InputError(
            f"the app needs a terminal with Unicode, and the encoding is {sys.stdout.encoding}; "
            "use a UTF-8 locale, such as LC_ALL=C.UTF-8"
        ) from None


def raise_interrupt() -> None:
    """Raise `KeyboardInterrupt`: the stop handler of a command that has nothing to save."""
    raise KeyboardInterrupt


@contextmanager
def handle_stop_signals(request_stop: Callable[[], object]) -> Iterator[None]:
    """Call `request_stop` on SIGINT, SIGTERM or SIGHUP, so none interrupts an update or a save."""
    signal_numbers = [signal.SIGINT, signal.SIGTERM]
    if SIGHUP and signal.getsignal(SIGHUP) != signal.SIG_IGN:  # under nohup, it stays ignored
        signal_numbers.append(SIGHUP)
    previous_handlers = {
        number: signal.signal(number, lambda *_: request_stop()) for number in signal_numbers
    }
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
