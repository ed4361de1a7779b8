"""Where a command saves a run, and how it keeps an earlier file until that run completes."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from engine import InputError
from policies.core.files import SaveError, check_writable
from policies.policy_file import write_run
from policies.runs.run import StopReason
from policies.storage.locks import lock_file
from policies.storage.output_paths import check_output_path, resolve_output_path
from policies.storage.run_store import (
    POLICY_FILE,
    SUFFIX,
    create_run_name,
    create_run_path,
    delete_run,
    save_to_temp_directory,
)
from policies.training.messages import JobFinished
from tui.cli.output import print_message


class SaveResult(NamedTuple):
    path: Path | None  # None if every save failed
    error: str | None = None  # why the run is not at the intended path


class Destination(NamedTuple):
    output_path: Path
    autosave_path: Path  # differs from `output_path` if that holds a file to be replaced

    @property
    def replaces_file(self) -> bool:
        return self.autosave_path != self.output_path


def resolve_policy_path(out: str | None, run_name: str) -> Path:
    if out is None:
        return create_run_path(run_name)
    return resolve_output_path(out, create_run_name(run_name))


def plan_destination(path: Path, input_paths: Iterable[Path], force: bool) -> Destination:
    if not check_output_path(path, POLICY_FILE, input_paths, force=force):
        return Destination(path, path)
    # The stem is truncated to keep the name within a file system's 255 bytes.
    autosave_path = path.with_name(f"{path.stem[:50]}-unfinished-{secrets.token_hex(3)}{SUFFIX}")
    check_writable(autosave_path)
    return Destination(path, autosave_path)


@contextmanager
def reserve_destination(destination: Destination) -> Iterator[None]:
    """Announce and lock a file that is to be replaced. The trainer locks `autosave_path`."""
    with lock_file(destination.output_path) if destination.replaces_file else nullcontext():
        if destination.replaces_file:
            print_message(
                f"Replacing {destination.output_path} when the run completes; "
                f"until then it is saved as {destination.autosave_path}"
            )
        yield


def commit_run(finished: JobFinished, destination: Destination) -> SaveResult:
    """Move a run to its final path. This prints nothing, since printing can fail."""
    run, error = finished.run, finished.save_error
    is_complete = run.info.stop_reason not in (StopReason.STOPPED, StopReason.DIVERGED)
    if destination.replaces_file and is_complete:
        try:
            write_run(run, destination.output_path)
        except SaveError as save_error:
            error = str(save_error)
        else:
            with suppress(InputError):
                delete_run(destination.autosave_path)
            return SaveResult(destination.output_path)
    if not finished.save_error:
        return SaveResult(destination.autosave_path, error)
    try:
        temp_path = save_to_temp_directory(run, destination.output_path.name)
    except SaveError as save_error:
        return SaveResult(None, f"{error}; {save_error}")
    return SaveResult(temp_path, f"{error}; using the temporary directory instead")
