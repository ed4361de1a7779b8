"""Reading a Q-table from CSV, or from numbers with spaces between them."""

import csv
from typing import NamedTuple

import numpy as np

from engine import InputError
from engine.arrays import Floats

_STATE_HEADINGS = ("state", "s", "observation", "index", "")


class _Row(NamedTuple):
    line_number: int
    fields: list[str]

    def get_field(self, column: int) -> str:
        return self.fields[column] if column < len(self.fields) else ""


def read_text_table(
    data: bytes, state_count: int, action_names: tuple[str, ...], notes: list[str]
) -> Floats:
    """A title, a header row and a column of states are all optional."""
    rows = _split_fields(data)
    if header := _find_header(rows, action_names):
        headings = [field.lower() for field in header.fields]
        if len(rows[-1].fields) == len(headings) + 1:  # R and pandas give row labels no heading
            headings.insert(0, "")
        columns = [headings.index(name.lower()) for name in action_names]
        state_column = next(
            (headings.index(each) for each in _STATE_HEADINGS if each in headings),
            None if 0 in columns else 0,
        )
        rows = _skip_titles(rows[rows.index(header) + 1 :], columns)
        notes.append("Matched its columns to the actions by their names")
    else:
        rows = _skip_titles(rows)
        action_numbers = list(map(str, range(len(action_names))))
        if len(rows) == state_count + 1 and rows[0].fields[-len(action_names) :] == action_numbers:
            rows = rows[1:]  # pandas numbers the columns
        width = _get_common_width(rows)
        state_column = 0 if width == len(action_names) + 1 else None
        columns = list(range(state_column is not None, width))

    table = _parse_columns(rows, columns)
    if state_column is not None:
        return table[_find_state_order(rows, state_column)]
    if not header and len(table) > 2 and np.array_equal(table[:, 0], range(len(table))):
        raise InputError(
            f"its first column numbers the states, which leaves {len(columns) - 1} columns for "
            f"{len(action_names)} actions"
        )
    return table


def _split_fields(data: bytes) -> list[_Row]:
    """Each line that is not blank or a Markdown fence, without its empty last fields."""
    try:
        lines = data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError("this is not .npy, a pickle or UTF-8 text") from None
    numbered = [
        (number, line)
        for number, line in enumerate(lines, 1)
        if line.strip(" \t,;") and not line.startswith("```")
    ]
    last_line = numbered[-1][1].strip() if numbered else ""
    delimiter = next((each for each in ";\t," if each in last_line), None)
    rows = []
    for number, line in numbered:
        line = line.removeprefix("#")  # numpy.savetxt writes a header so
        try:
            fields = next(csv.reader([line], delimiter=delimiter)) if delimiter else line.split()
        except csv.Error as error:
            raise InputError(f"line {number}: {error}") from None
        while fields and not fields[-1].strip():
            fields.pop()
        rows.append(_Row(number, [field.strip() for field in fields]))
    return rows


def _find_header(rows: list[_Row], action_names: tuple[str, ...]) -> _Row | None:
    """The row that names the actions. Those of an environment without names are numbers."""
    if any(name.isdigit() for name in action_names):
        return None
    for row in rows:
        headings = {field.lower() for field in row.fields}
        missing = [name for name in action_names if name.lower() not in headings]
        if not missing:
            return row
        if 2 * len(missing) < len(action_names):
            raise InputError(f"line {row.line_number} names no column for {', '.join(missing)}")
    return None


def _skip_titles(rows: list[_Row], columns: list[int] | None = None) -> list[_Row]:
    """The table starts at the first row that is mostly numbers, so a bad cell is no title."""
    for index, row in enumerate(rows):
        fields = list(map(row.get_field, columns)) if columns else row.fields
        number_count = sum(_parse_number(field) is not None for field in fields)
        if number_count > 1 and 2 * number_count > len(fields):
            return rows[index:]
    raise InputError("it holds no rows of numbers")


def _get_common_width(rows: list[_Row]) -> int:
    width = len(rows[-1].fields)
    for row in rows:
        if len(row.fields) != width:
            raise InputError(
                f"line {row.line_number} has {len(row.fields)} fields, and the last has {width}"
            )
    return width


def _parse_number(field: str, decimal_separator: str = ",") -> float | None:
    try:
        return float(field.replace(decimal_separator, ".").replace("−", "-"))
    except ValueError:
        return None


def _parse_columns(rows: list[_Row], columns: list[int]) -> Floats:
    """Beside decimal points, the comma of "4,650" would not be a decimal one."""
    fields = [list(map(row.get_field, columns)) for row in rows]
    decimal_separator = "." if any("." in field for each in fields for field in each) else ","
    table = np.empty((len(rows), len(columns)))
    for index, row in enumerate(rows):
        for column, field in enumerate(fields[index]):
            value = _parse_number(field, decimal_separator)
            if value is None or not np.isfinite(value):
                cause = f"{field!r} is not a finite number" if field else "a value is missing"
                raise InputError(f"line {row.line_number}: {cause}")
            table[index, column] = value
    return table


def _find_state_order(rows: list[_Row], column: int) -> list[int]:
    """The indices of `rows` by state number. States with other labels stay in their order."""
    labels = np.array([_parse_number(row.get_field(column)) for row in rows], float)
    if not np.isfinite(labels).all():
        return list(range(len(rows)))
    if (np.diff(np.sort(labels)) != 1).any():
        raise InputError(
            f"column {column + 1} is not an action's, and does not number the states either"
        )
    return list(labels.argsort())
