"""The user's persistent scores. SQLite serializes updates from concurrent apps."""

import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import msgspec

from engine import InputError
from policies.core.files import get_data_directory, wrap_file_errors

FILE_NAME = "scores.sqlite"
_DAMAGED = (
    "the file is damaged, and is left unchanged. "
    "Restore it from a backup, or move it away to start again"
)


def read_scores() -> Counter[str]:
    path = get_data_directory() / FILE_NAME
    with wrap_file_errors(path, "cannot read your stars and scores from"):
        return _update_scores(path, {}) if path.exists() else Counter()


def add_scores(increments: dict[str, int]) -> Counter[str]:
    """Add `increments` to the stored scores, and return all of the scores."""
    path = get_data_directory() / FILE_NAME
    with wrap_file_errors(path, "cannot keep the score in"):
        path.parent.mkdir(parents=True, exist_ok=True)
        return _update_scores(path, increments)


def _update_scores(path: Path, increments: dict[str, int]) -> Counter[str]:
    """Add `increments` in one transaction, so that an error leaves `path` unchanged."""
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database, database:
            # A query alone can miss damage, and return only some of the rows.
            if database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
                raise InputError(_DAMAGED)
            database.execute(
                "CREATE TABLE IF NOT EXISTS tallies (name TEXT PRIMARY KEY, count INTEGER)"
            )
            for name, increment in increments.items():
                database.execute(
                    "INSERT INTO tallies VALUES (?, ?) "
                    "ON CONFLICT (name) DO UPDATE SET count = count + excluded.count",
                    (name, increment),
                )
            rows = database.execute("SELECT name, count FROM tallies").fetchall()
            return Counter(msgspec.convert(dict(rows), dict[str, int]))
    except sqlite3.OperationalError as error:  # such as a lock, a permission or a full disk
        raise InputError(str(error)) from None
    except (sqlite3.Error, msgspec.ValidationError, UnicodeDecodeError):
        raise InputError(_DAMAGED) from None
