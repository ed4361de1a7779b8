"""A plot as a PNG, SVG or CSV file. docs/files.md describes the columns."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from engine import InputError
from policies.core.files import write_atomically
from policies.core.plot import Plot
from policies.storage.csv_export import encode_csv, escape_formula, format_number
from policies.storage.output_paths import FileKind, check_output_path
from policies.storage.plot_options import PlotOptions

CREATOR = "rlbook-tui"
IMAGE_SUFFIXES = (".png", ".svg")
SERIES_COLUMNS = ("panel", "label", "x", "y", "low", "high", "runs")
TABLE_COLUMNS = ("panel", "row", "column", "value", "greedy_actions")
_HEADER_BYTES = 1024  # matplotlib writes its metadata before the image


def _has_marker(markers: list[bytes], path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    return any(marker in header for marker in markers)


_MARKERS = {
    ".png": [f"tEXtSoftware\0{CREATOR}".encode()],
    ".svg": [f"<dc:title>{CREATOR}</dc:title>".encode()],
    ".csv": [encode_csv([columns]) for columns in (SERIES_COLUMNS, TABLE_COLUMNS)],
}


def check_plot_path(path: Path, input_paths: Iterable[Path] = (), *, force: bool = False) -> bool:
    """Raise `InputError` unless a plot may be written to `path`. Return whether it replaces one."""
    suffix = path.suffix.lower()
    if suffix not in _MARKERS:
        raise InputError(f"{path}: the name must end in .png, .svg or .csv, which sets the format")
    kind = FileKind("plot", (suffix,), partial(_has_marker, _MARKERS[suffix]))
    return check_output_path(path, kind, input_paths, force=force)


def check_plot_options(options: PlotOptions, path: Path | None) -> None:
    """Raise `InputError` if `options` would have no effect, since `path` is not an image's."""
    if not (options.is_default or (path and path.suffix.lower() in IMAGE_SUFFIXES)):
        raise InputError("smooth, xlim and ylim apply only to a plot saved as .png or .svg")


def export_plot(
    plot: Plot,
    path: str | os.PathLike[str],
    options: PlotOptions | None = None,
    *,
    force: bool = False,
) -> str | None:
    """Write `plot` in the format that the suffix of `path` names, and return a warning, if any.

    Only `force` replaces another program's file.
    """
    path = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises on ~typo)
    check_plot_path(path, force=force)
    check_plot_options(options := options or PlotOptions(), path)
    warning = None
    if (suffix := path.suffix.lower()) == ".csv":
        data = encode_csv(_iterate_rows(plot))
    else:
        from policies.storage.plot_images import render_image  # late: it imports matplotlib

        data, warning = render_image(plot, options, suffix.removeprefix("."), CREATOR)
    write_atomically(path, data)
    return warning


def _iterate_rows(plot: Plot) -> Iterator[Iterable[object]]:
    yield TABLE_COLUMNS if plot.tables else SERIES_COLUMNS
    for table in plot.tables:
        for (row, column), value in np.ndenumerate(table.values):
            actions = table.actions[row][column] if table.actions else ""
            labels = table.name, table.row_labels[row], table.column_labels[column]
            yield *labels, format_number(float(value)), actions
    for panel, label, x, y, margin, run_count, _ in plot.series:
        for point in np.column_stack([x, y, y - margin, y + margin]).tolist():
            yield *map(escape_formula, (panel, label)), *map(format_number, point), run_count
