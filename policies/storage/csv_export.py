"""Training curves as CSV. docs/files.md describes the columns."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from policies.core.files import write_atomically
from policies.core.metrics import METRIC_NAMES, get_row, to_optional
from policies.runs.run import Run
from policies.storage.output_paths import FileKind

# Every release's export starts with these columns; new columns are appended.
_HEADER_PREFIX = (
    b"run,game,recipe,seed,episodes,updates,seconds,score,loss,epsilon,rate,"
    b"goals_or_x_wins,pits_or_o_wins,timeouts_or_draws"
)


def _is_curve_export(path: Path) -> bool:
    with path.open("rb") as file:
        first_bytes = file.read(len(codecs.BOM_UTF8 + _HEADER_PREFIX))
    return first_bytes.removeprefix(codecs.BOM_UTF8).startswith(_HEADER_PREFIX)


CURVE_EXPORT = FileKind(
    "CSV export", (".csv", ".txt"), _is_curve_export, " (or .png or .svg for a plot)"
)


def export_csv(runs: Sequence[Run], path: Path) -> None:
    names = list(dict.fromkeys([*METRIC_NAMES, *(name for run in runs for name in run.metrics)]))
    rows: list[Iterable[object]] = [["run", "game", "recipe", "seed", *map(escape_formula, names)]]
    for run in runs:
        info = run.info
        labels = [*map(escape_formula, (info.name, info.environment, info.recipe)), info.seed]
        for index in range(len(run.curve)):
            row = get_row(run.metrics, index)
            rows.append([*labels, *(format_number(row.get(name)) for name in names)])
    write_atomically(path, encode_csv(rows))


def encode_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """Encode `rows` with a byte-order mark, without which Excel does not read UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def has_header(columns: Sequence[str], path: Path) -> bool:
    """Return whether the CSV at `path` has just `columns`; one more makes it a user's file."""
    header = encode_csv([columns])
    with path.open("rb") as file:
        return file.read(len(header)) == header


def format_number(value: float | None) -> float | None:
    """Return `value` for a CSV field, or None, which is written as empty, if it is unknown."""
    value = to_optional(value)
    return int(value) if value is not None and value.is_integer() else value


def escape_formula(name: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `name` as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
