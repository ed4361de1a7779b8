"""Failures of a user's agent, reported in terms of the user's own code."""

import traceback
from pathlib import Path

from engine import InputError

MAX_MESSAGE_LENGTH = 500
MAX_TRACEBACK_LENGTH = 8000
INTERRUPTION_HEADING = "The agent was interrupted here (most recent call last):\n"
_PACKAGE_DIRECTORY = Path(__file__).parent.parent


class AgentError(InputError):
    """A failure of a user's agent: a one-line message, and a `traceback` of the user's frames."""

    def __init__(self, message: str, traceback: str = "") -> None:
        super().__init__(message)
        self.traceback = traceback


class AgentInterrupted(BaseException):
    """Raised in an agent that does not return. `except Exception` does not catch it."""


def convert_exception(error: BaseException, call: str) -> AgentError:
    """Describe `error`, which arose in `call`, such as "in select_action(3, greedy=False)"."""
    if isinstance(error, AgentError):  # from an import in the agent's code
        return AgentError(str(error), error.traceback)
    text = str(error.msg if isinstance(error, SyntaxError) else error)
    cause = f"{type(error).__name__}: {' '.join(text.split())[:MAX_MESSAGE_LENGTH]}"
    if isinstance(error, SystemExit):
        cause = "it called sys.exit"
    elif isinstance(error, EOFError) and "reading a line" in text:
        cause = "it called input(), but an agent has no keyboard"
    elif isinstance(error, NotImplementedError):
        cause = "this is not written yet" + f": {text[:MAX_MESSAGE_LENGTH]}" * bool(text)
    message = f"{locate_exception(error)}{cause.removesuffix(': ')} ({call})"
    return AgentError(message, format_traceback(error))


def locate_exception(error: BaseException) -> str:
    """Return where `error` arose in the agent's file, such as "my_agent.py, line 12: "."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return f"{Path(error.filename).name}, line {error.lineno}: "
    frames = _remove_own_frames(traceback.extract_tb(error.__traceback__))
    own_frames = [frame for frame in frames if frame.filename == frames[0].filename]
    return f"{Path(frames[0].filename).name}, line {own_frames[-1].lineno}: " if frames else ""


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
        if frame.filename.startswith("<frozen importlib"):
            continue
        if not path.is_relative_to(_PACKAGE_DIRECTORY):
            kept.append(frame)
        elif path.name in ("adapter.py", "source.py"):  # only these call an agent
            kept.clear()
    return traceback.StackSummary.from_list(kept)
