"""Saving what exists only in memory: an edited maze, or a run whose own save failed."""

from itertools import count
from pathlib import Path

from policies.mazes.files import get_maze_directory
from policies.policy_file import write_run
from tui.dialogs.dialog import Answer, Callback, QuestionDialog
from tui.dialogs.paths import ask_where_to_save
from tui.services import AppServices


class UnsavedChangesDialog(QuestionDialog):
    """The question whether to save or discard the maze's edits."""


def save_maze(app: AppServices, callback: Callback = lambda: None) -> None:
    current_path, existing_paths = (
        app.draft.source.path,
        set(get_maze_directory().glob("maze-*.txt")),
    )
    unused_path = next(
        path
        for n in count(1)
        if (path := get_maze_directory() / f"maze-{n}.txt") not in existing_paths
    )
    ask_where_to_save(
        app,
        "Save the maze",
        current_path or unused_path,
        app.draft.save_maze,
        callback,
        current_path,
    )


def confirm_unsaved_changes(app: AppServices, callback: Callback) -> None:
    """Run `callback` now or, if the maze has unsaved edits, once they are saved or discarded."""

    def discard_edits() -> None:
        app.draft.discard_edits()
        callback()

    if app.draft.unsaved:
        answers = [
            Answer("s", "save", lambda: save_maze(app, callback)),
            Answer("d", "discard", discard_edits),
        ]
        app.push_screen(
            UnsavedChangesDialog("Unsaved maze", "The maze in Watch has unsaved edits.", answers)
        )
    else:
        callback()


def save_run(app: AppServices) -> None:
    failed_path, run = next(iter(app.training_manager.unsaved.items()))

    def write_unsaved_run(path: Path) -> None:
        write_run(run, path)
        app.training_manager.unsaved.pop(failed_path, None)

    ask_where_to_save(app, "Save the run", Path.cwd() / failed_path.name, write_unsaved_run)
