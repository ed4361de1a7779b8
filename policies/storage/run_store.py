"""The user's saved runs: the policy files in the data directory."""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from engine import InputError
from policies.core.files import PARTIAL_SUFFIX, SaveError, get_data_directory, wrap_file_errors
from policies.policy_file import is_policy_file, read_info, read_run, write_run
from policies.runs.run import Run, RunInfo
from policies.storage.locks import lock_file, remove_stale_locks
from policies.storage.output_paths import FileKind

SUFFIX = ".safetensors"
MAX_NAME_LENGTH = 100
POLICY_FILE = FileKind("policy file", (SUFFIX,), is_policy_file)


class RunEntry(NamedTuple):
    path: Path
    info: RunInfo


class RunListing(NamedTuple):
    entries: list[RunEntry]  # newest first
    problems: list[str]  # one line for each file that could not be read


def create_run_name(prefix: str) -> str:
    """Return a file name with a random part, so that concurrent processes choose different ones."""
    return f"{prefix}-{secrets.token_hex(2)}{SUFFIX}"


def create_run_path(prefix: str) -> Path:
    """Return an unused path in the data directory, whose name starts with `prefix`."""
    _remove_stale_files()
    while True:
        path = get_data_directory() / create_run_name(prefix)
        if not os.path.lexists(path):
            return path


def _remove_stale_files() -> None:
    """Remove the lock files of killed processes, and their partial files after an hour."""
    remove_stale_locks(get_data_directory())
    with suppress(OSError):
        for path in get_data_directory().glob(f".*{PARTIAL_SUFFIX}"):
            if path.stat().st_mtime < time.time() - 3600:
                path.unlink()


@lru_cache(maxsize=4096)
def _read_entry(path: Path, version: tuple[int, ...]) -> RunEntry:
    """Read the metadata at `path` once for each `version`, since screens list runs often."""
    return RunEntry(path, read_info(path))


def list_runs() -> RunListing:
    entries, problems = [], []
    for path in get_data_directory().glob(f"*{SUFFIX}"):
        try:
            with wrap_file_errors(path):
                stat = path.stat()
            entries.append(_read_entry(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns)))
        except InputError as error:
            problems.append(str(error))
    entries.sort(key=lambda entry: entry.info.created, reverse=True)
    return RunListing(entries, problems)


def find_best_run(predicate: Callable[[RunInfo], bool]) -> Run | None:
    """Return the highest-scoring readable run that satisfies `predicate`; on a tie, the newest."""
    candidates = [entry for entry in list_runs().entries if predicate(entry.info)]
    for entry in sorted(
        candidates, key=lambda entry: entry.info.final_checkpoint.rank, reverse=True
    ):
        with suppress(InputError):
            return read_run(entry.path)
    return None


def find_run_path(name: str) -> Path:
    """Return `name` as a path or, if there is no such file, the path of the run of that name."""
    path = Path(name)
    with wrap_file_errors(path):
        if path.exists():
            return path
        names = {entry.path: entry.info.name for entry in list_runs().entries}
        matches = [run_path for run_path, run_name in names.items() if run_name == name]
        if len(matches) > 1:
            raise InputError(f"{len(matches)} saved runs have this name; give the file instead")
    if matches:
        return matches[0]
    # An unreadable run is not listed. Reading its file reports the cause.
    unlisted_path = get_data_directory() / f"{name}{SUFFIX}"
    return unlisted_path if os.path.lexists(unlisted_path) and unlisted_path not in names else path


def find_run(name: str, environment: str | None = None) -> Run:
    """Read the run that `name` refers to, and check that it is for `environment`."""
    run = read_run(find_run_path(name))
    kinds = (run.info.environment, *run.info.environment_spec.provides)
    if environment and environment not in kinds:  # the Dyna mazes provide "maze"
        raise InputError(
            f"{name}: this is a {run.info.environment} policy, and a {environment} one is needed"
        )
    return run


def with_name(run: Run, name: str) -> Run:
    return replace(run, info=msgspec.structs.replace(run.info, name=name))


def rename_run(path: Path, name: str) -> None:
    """Store `name` inside the file at `path`. A run of the course becomes the user's own."""
    if not 1 <= len(name.strip()) <= MAX_NAME_LENGTH:
        raise InputError(f"a name has 1 to {MAX_NAME_LENGTH} characters")
    with lock_file(path):
        run = read_run(path)
        info = msgspec.structs.replace(run.info, name=name.strip(), is_for_course=False)
        write_run(replace(run, info=info), path)


def save_to_temp_directory(run: Run, file_name: str) -> Path:
    """Save a run whose own directory cannot be written in a new temporary directory."""
    with wrap_file_errors(Path(file_name), "cannot save", SaveError):
        path = Path(tempfile.mkdtemp(prefix="rlbook-tui-")) / file_name
    try:
        write_run(run, path)
    except SaveError:
        shutil.rmtree(path.parent, ignore_errors=True)
        raise
    return path


def delete_run(path: Path) -> None:
    with lock_file(path), wrap_file_errors(path, "cannot delete"):
        path.unlink(missing_ok=True)
