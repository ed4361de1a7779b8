"""Resolves the path that `--out` names, and checks that a command may write it."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from engine import InputError
from policies.core.files import check_writable, wrap_file_errors
from policies.storage.locks import lock_file, remove_stale_locks

# Suffixes that imply a format. Any other, such as that of `rate-0.01`, is just part of a name.
FORMAT_SUFFIXES = {
    *(".safetensors", ".pt", ".pth", ".pkl", ".npy", ".npz", ".onnx", ".zip", ".gz", ".sqlite"),
    *(".csv", ".tsv", ".json", ".xls", ".xlsx", ".parquet", ".toml", ".yaml", ".yml"),
    *(".png", ".svg", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"),
    *(".txt", ".md", ".html", ".tex", ".docx", ".py", ".ipynb"),
}


class FileKind(NamedTuple):
    """A kind of file that a command writes."""

    name: str  # for messages, such as "policy file"
    suffixes: tuple[str, ...]  # in lower case, the usual one first
    recognize: Callable[[Path], bool]  # whether an existing file is one that this program wrote
    alternatives: str = ""  # for messages: the other formats that the command writes


def resolve_output_path(argument: str, default_name: str) -> Path:
    """Return the file that `argument` names, or `default_name` in it if it is a directory."""
    if not argument:
        raise InputError("--out is empty; give a file or a directory")
    path = Path(os.path.expanduser(argument))  # noqa: PTH111 (pathlib's raises on ~typo)
    last_component = os.path.basename(argument)  # noqa: PTH119 (pathlib drops a trailing slash)
    with wrap_file_errors(path):
        is_directory = last_component in ("", os.curdir, os.pardir) or path.is_dir()
    return path / default_name if is_directory else path


def check_output_path(
    path: Path, kind: FileKind, input_paths: Iterable[Path] = (), *, force: bool = False
) -> bool:
    """Raise `InputError` unless a file of `kind` may be written. Return whether it replaces one.

    `force` allows a file or a suffix of another kind, but never one of `input_paths` or a run
    that is still training.
    """
    with wrap_file_errors(path):
        # Resolved first, because `missing/../notes.txt` does not exist but is written as notes.txt.
        target_path = Path(os.path.realpath(path))
        exists = target_path.is_file()
        if exists and any(each.exists() and target_path.samefile(each) for each in input_paths):
            raise InputError("--out would overwrite an input")
        has_content = exists and target_path.stat().st_size > 0
        if not force:
            if not has_content:
                _check_suffix(path, kind)
            elif not kind.recognize(target_path):
                raise InputError(
                    f"this file exists and is not a {kind.name} of rlbook-tui; "
                    "choose another path, or replace it with --force"
                )
    check_writable(path)
    with lock_file(path):
        remove_stale_locks(target_path.parent)
    return has_content


def _check_suffix(path: Path, kind: FileKind) -> None:
    if path.suffix.lower() in FORMAT_SUFFIXES.difference(kind.suffixes):
        raise InputError(
            f"a {kind.name} is not a {path.suffix} file; "
            f"end the name in {kind.suffixes[0]}{kind.alternatives}, or keep it with --force"
        )
