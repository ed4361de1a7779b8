"""Failures of a user's agent or environment, reported in terms of the user's own code."""

import inspect
import re
import traceback
from pathlib import Path

from engine import InputError

MAX_MESSAGE_LENGTH = 500
MAX_TRACEBACK_LENGTH = 8000
INTERRUPTION_HEADING = "The agent was interrupted here (most recent call last):\n"
_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# Library code through which we call an environment, or import its module.
_CALLER_PATH = re.compile(r"-packages/gymnasium/|/importlib/__init__\.py$")


class UserCodeError(InputError):
    """A failure of a user's code: a one-line message, and a `traceback` of the user's frames."""

    def __init__(self, message: str, traceback: str = "") -> None:
        super().__init__(message)
        self.traceback = traceback


class AgentInterrupted(BaseException):
    """Raised in an agent that does not return. `except Exception` does not catch it."""


def convert_exception(error: BaseException, call: str, location: str = "") -> UserCodeError:
    """Describe `error`, which arose in `call`, such as "in select_action(3, greedy=False)".

    `location` begins the message if the error arose in none of the user's frames.
    """
    if isinstance(error, UserCodeError):  # from an import in the agent's code
        return UserCodeError(str(error), error.traceback)
    text = str(error.msg if isinstance(error, SyntaxError) else error)
    cause = f"{type(error).__name__}: {' '.join(text.split())[:MAX_MESSAGE_LENGTH]}"
    if isinstance(error, SystemExit):
        cause = "it called sys.exit"
    elif isinstance(error, EOFError) and "reading a line" in text:
        cause = "it called input(), but an agent has no keyboard"
    elif isinstance(error, NotImplementedError):
        cause = "this is not written yet" + f": {text[:MAX_MESSAGE_LENGTH]}" * bool(text)
    elif isinstance(error, ModuleNotFoundError) and error.name == "gym":
        cause += "; write `import gymnasium as gym`"
    message = f"{locate_exception(error) or location}{cause.removesuffix(': ')} ({call})"
    return UserCodeError(message, format_traceback(error))


def locate_exception(error: BaseException) -> str:
    """Return where `error` arose in the user's file, such as "my_agent.py, line 12: "."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return f"{Path(error.filename).name}, line {error.lineno}: "
    frames = _remove_own_frames(traceback.extract_tb(error.__traceback__))
    own_frames = [frame for frame in frames if frame.filename == frames[0].filename]
    return f"{Path(frames[0].filename).name}, line {own_frames[-1].lineno}: " if frames else ""


def locate_method(instance: object, name: str) -> str:
    """Return where the method `name` of `instance` begins, as `locate_exception` writes it."""
    code = getattr(inspect.unwrap(getattr(type(instance), name)), "__code__", None)
    return f"{Path(code.co_filename).name}, line {code.co_firstlineno}: " if code else ""


def format_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack = _remove_own_frames(report.stack)
    if isinstance(error, AgentInterrupted):
        lines = [
            INTERRUPTION_HEADING,
            *report.stack.format(),
        ]
        return "".join(lines)[-MAX_TRACEBACK_LENGTH:] if report.stack else ""
    if not report.stack and not isinstance(error, SyntaxError):
        return ""
    lines = [line[: MAX_TRACEBACK_LENGTH // 8].rstrip("\n") + "\n" for line in report.format()]
    return "".join(lines)[-MAX_TRACEBACK_LENGTH:]


def _remove_own_frames(stack: traceback.StackSummary) -> traceback.StackSummary:
    """Keep what follows the call into the agent, which may in turn call back, as `print` does."""
    kept: list[traceback.FrameSummary] = []
    for frame in stack:
        path = Path(frame.filename)
        is_caller = not kept and _CALLER_PATH.search(path.as_posix())
        if frame.filename.startswith("<frozen importlib") or is_caller:
            continue
        if not path.is_relative_to(_PACKAGE_DIRECTORY):
            kept.append(frame)
        elif path.name in ("adapter.py", "source.py"):  # only these call an agent
            kept.clear()
    return traceback.StackSummary.from_list(kept)
