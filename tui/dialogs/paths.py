"""Asking for a file to read or to write."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from textual.suggester import Suggester

from engine import InputError
from policies.core.files import wrap_file_errors
from tui.dialogs.dialog import Answer, Callback, Prompt, QuestionDialog
from tui.services import AppServices


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        directory, prefix = os.path.split(value)
        with suppress(OSError, InputError):
            names = (path.name for path in islice(parse_path(directory or ".").iterdir(), 5000))
            if name := min((name for name in names if name.startswith(prefix)), default=None):
                return value + name.removeprefix(prefix)
        return None


def parse_path(text: str) -> Path:
    """Return the absolute path in `text`, without the quotes that dragging a file in adds."""
    name = text.strip().strip("'\"")
    if not name or "\0" in name:
        raise InputError("type the name of a file")
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (pathlib's raises on ~typo)


def ask_where_to_save(
    app: AppServices,
    title: str,
    default_path: Path,
    write: Callable[[Path], object],
    on_saved: Callback = lambda: None,
    current_path: Path | None = None,
) -> None:
    """Ask for a path, and call `write` with it at once."""

    def save_file(path: Path) -> Callback:
        write(path)
        app.show_notification(f"Saved {path}")
        return on_saved

    ask_for_output_path(app, title, default_path, save_file, current_path)


def ask_for_output_path(
    app: AppServices,
    title: str,
    default_path: Path,
    submit: Callable[..., Callback],
    current_path: Path | None = None,
    optional_labels: Sequence[str] = (),
) -> None:
    """Ask for a path, in which a bare name is relative to the directory of `default_path`.

    Only `current_path` is replaced without asking. `submit` takes the path and a text for each of
    `optional_labels`. It raises `InputError`, or returns a callback to run after closing.
    """

    def submit_path(text: str, *texts: str) -> Callback:
        path = parse_path(text)
        if not os.path.dirname(text):  # noqa: PTH120 (pathlib hides a leading ./)
            path = default_path.parent / path.name
        with wrap_file_errors(path):
            exists = path != current_path and path.is_file()
        if not exists:
            return submit(path, *texts)
        answers = [Answer("y", "replace it", lambda: submit(path, *texts)())]
        return lambda: app.push_screen(
            QuestionDialog(title, f"{path} exists. Replace it?", answers)
        )

    label = f"A path, or a name in {default_path.parent}"
    app.push_screen(Prompt(title, label, default_path.name, submit_path, None, optional_labels))
