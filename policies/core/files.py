"""Reading and writing users' files: size limits, atomic saves and one-line errors."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from engine import InputError

PARTIAL_SUFFIX = ".rlbook-partial"


class SaveError(InputError):
    """A write failed, for example on a full disk. The command line exits with status 1."""


def get_data_directory() -> Path:
    configured_directory = os.environ.get("RLBOOK_HOME")
    if configured_directory:
        return Path(configured_directory).expanduser().absolute()
    return platformdirs.user_data_path("rlbook-tui", appauthor=False)


def decode_file_name(name: str) -> str:
    """Replace the bytes of `name` that are not valid text, so that it can be stored as UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


@contextmanager
def wrap_file_errors(
    path: Path, prefix: str = "", error_type: type[InputError] = InputError
) -> Iterator[None]:
    """Raise an `OSError` or `InputError` again as `error_type`, with `prefix` and `path`."""
    try:
        yield
    except (InputError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise error_type(f"{prefix} {path}: {cause}".strip()) from error


def check_size(path: Path, max_bytes: int) -> None:
    if path.is_dir():
        raise InputError("this is a directory, not a file")
    _check_byte_count(path.stat().st_size, max_bytes)


def read_limited(path: Path, max_bytes: int) -> bytes:
    check_size(path, max_bytes)
    with path.open("rb") as file:
        data = file.read(max_bytes + 1)  # a pipe has no size to check beforehand
    _check_byte_count(len(data), max_bytes)
    return data


def _check_byte_count(byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise InputError(f"the file is larger than the limit of {max_bytes // 1024:,} KiB")


@contextmanager
def _reserve_partial_path(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yield a temporary path and the resolved `path`, in one directory so a rename is atomic."""
    with wrap_file_errors(path, "cannot save", SaveError):
        if path.exists() and not path.is_file():
            raise InputError("this is not a regular file")
        target_path = Path(os.path.realpath(path))  # Path.resolve raises on a symlink loop
        target_path.parent.mkdir(parents=True, exist_ok=True)
        partial_path = target_path.with_name(f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
        try:
            yield partial_path, target_path
        finally:
            partial_path.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Raise `InputError` if `path` cannot be written, or `SaveError` if its disk is full."""
    try:
        with _reserve_partial_path(path) as (partial_path, _):
            partial_path.touch()
    except SaveError as error:
        if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(f"{error}; choose another path with --out") from None


def write_atomically(path: Path, data: bytes) -> None:
    """Write `data` to `path`. After an interruption, the file has all the old or the new data."""
    with _reserve_partial_path(path) as (partial_path, target_path):
        with partial_path.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial_path.replace(target_path)
