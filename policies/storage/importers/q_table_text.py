"""Reading a Q-table from CSV, or from numbers with spaces between them."""

import csv
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Task
from policies.models.q_table import QTable
from policies.storage.importers.q_table_labels import arrange_rows, find_states, match_actions

# The headings of columns that identify a row's state, in lower case and without punctuation.
_STATE_HEADING = re.compile(r"(s|states?|obs|observation|cell|pos|position)(id|index|number)?")
_COORDINATE_HEADING = re.compile(r"(state|cell|pos)?(r|row|c|col|column|x|y)")
_INDEX_HEADING = re.compile(r"|index|unnamed")  # as pandas and R write them
_BRACKETED = re.compile(r"[(\[][^()\[\]]*[)\]]")


class _Row(NamedTuple):
    line_number: int
    fields: list[str]

    def get_field(self, column: int) -> str:
        return self.fields[column] if column < len(self.fields) else ""


def read_text_table(data: bytes, task: Task, notes: list[str]) -> Floats:
    """Read the table of `task` in `data`. Titles, a header and row labels are all optional."""
    state_count, action_count = QTable.from_task(task).get_weight_shapes()["q"]
    rows = _split_fields(data)
    if header := _find_header(rows, task, state_count, notes):
        header_row, columns = header
        rows = _skip_titles(rows[rows.index(header_row) + 1 :], _has_digits)  # such as units
        # R and pandas give row labels no heading.
        shift = max(0, min(len(row.fields) for row in rows) - len(header_row.fields))
        headings, columns = [""] * shift + header_row.fields, [each + shift for each in columns]
        label_columns = _find_label_columns(rows, headings, columns, task)
    else:
        rows = _skip_titles(rows, _is_numeric)
        headings = [""] * _get_common_width(rows)
        label_columns = list(range(len(headings) - action_count))
        columns = list(range(len(label_columns), len(headings)))

    table = _parse_columns(rows, columns)
    if label_columns:
        states = _read_states(rows, headings, label_columns, task, notes)
        return arrange_rows(table, states, task, notes)
    if not header and len(table) > 2 and np.array_equal(np.sort(table[:, 0]), range(len(table))):
        raise InputError(
            f"its first column numbers the states, which leaves {len(columns) - 1} columns for "
            f"{action_count} actions"
        )
    return table


def _split_fields(data: bytes) -> list[_Row]:
    """Split `data` into rows of fields, without blank lines, fences and empty last fields."""
    try:
        lines = data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError("this is not .npy, a pickle or UTF-8 text") from None
    numbered = [
        (number, line)
        for number, line in enumerate(lines, 1)
        if line.strip(" \t,;") and not line.startswith("```")
    ]
    last_line = _BRACKETED.sub("", numbered[-1][1]).strip() if numbered else ""
    delimiter = next((each for each in ";\t," if each in last_line), None)
    rows = []
    for number, line in numbered:
        line = line.removeprefix("#")  # numpy.savetxt writes a header so
        try:
            fields = next(csv.reader([line], delimiter=delimiter)) if delimiter else line.split()
        except csv.Error as error:
            raise InputError(f"line {number}: {error}") from None
        fields = _join_bracketed_fields(fields)
        while fields and not fields[-1].strip():
            fields.pop()
        rows.append(_Row(number, [field.strip() for field in fields]))
    return rows


def _join_bracketed_fields(fields: list[str]) -> list[str]:
    """Return `fields` with labels such as (0, 1) whole, which split if they are not quoted."""
    joined: list[str] = []
    depth = 0
    for field in fields:
        joined.append(f"{joined.pop()}, {field.strip()}" if depth > 0 else field)
        depth += sum(map(field.count, "([")) - sum(map(field.count, ")]"))
    return fields if depth else joined


def _find_header(
    rows: list[_Row], task: Task, state_count: int, notes: list[str]
) -> tuple[_Row, list[int]] | None:
    """Return the header among `rows` and the column of each action in it, if there is one."""
    names, unmatched_row = task.action_names, None
    for index, row in enumerate(rows):
        if _is_numeric(row.fields):
            # Numbers can be headings too, if they are the actions' and cannot be a state's row.
            labels, numbers = row.fields[: -len(names)], row.fields[-len(names) :]
            is_unlabeled = labels and not _has_digits(labels)
            is_extra = is_unlabeled or len(rows) - index == state_count + 1
            if is_extra and all(map(str.isdecimal, numbers)):
                columns = match_actions(numbers, names, notes)
                if columns:
                    return row, [len(labels) + column for column in columns]
            break
        try:
            if columns := match_actions(row.fields, names, notes):
                return row, columns
        except InputError as error:
            raise InputError(f"line {row.line_number} {error}") from None
        if len(names) <= sum(map(bool, row.fields)) <= len(rows[-1].fields):
            unmatched_row = row
    if unmatched_row:
        raise InputError(
            f"line {unmatched_row.line_number} does not say which column is which action; "
            f"name them {', '.join(names)}, or remove the line if they are in that order"
        )
    return None


def _is_numeric(fields: list[str]) -> bool:
    """Return whether `fields` are mostly numbers, so that a row with a bad cell is no title."""
    number_count = sum(_parse_number(field) is not None for field in fields)
    return number_count > 1 and 2 * number_count > len(fields)


def _has_digits(fields: list[str]) -> bool:
    return any(map(str.isdecimal, "".join(fields)))


def _skip_titles(rows: list[_Row], is_data: Callable[[list[str]], bool]) -> list[_Row]:
    """Return `rows` from the first whose fields satisfy `is_data`."""
    for index, row in enumerate(rows):
        if is_data(row.fields):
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
    """Parse `columns` of `rows`. A comma is a decimal separator only if no field has a point."""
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


def _find_label_columns(
    rows: list[_Row], headings: list[str], action_columns: list[int], task: Task
) -> list[int]:
    """Return the columns that identify the state of each of `rows`, or none if no column does."""
    others = [column for column in range(len(headings)) if column not in action_columns]
    words = [re.sub(r"[\W\d_]", "", heading.lower()) for heading in headings]
    states, coordinates, indices = (
        [column for column in others if pattern.fullmatch(words[column])]
        for pattern in (_STATE_HEADING, _COORDINATE_HEADING, _INDEX_HEADING)
    )
    if states or len(coordinates) == 2:
        return states or coordinates
    # An index comes after any other labels, since it may only count the rows of a shuffled table.
    leading = [each for each in others if each < min(action_columns) and each not in indices]
    trailing = [each for each in others if each > max(action_columns)]
    for columns in (leading, trailing, *([column] for column in leading + trailing)):
        with suppress(InputError):
            if columns and _read_states(rows, headings, columns, task, []):
                return columns
    has_digits = _has_digits(list(map(rows[-1].get_field, leading)))
    return leading if has_digits or not indices else indices[:1]  # `leading` will be refused


def _read_states(
    rows: list[_Row], headings: list[str], columns: list[int], task: Task, notes: list[str]
) -> list[int]:
    """Return the state that `columns` give for each of `rows`."""
    labels = [", ".join(map(row.get_field, columns)) for row in rows]
    heading = ", ".join(headings[column] for column in columns)
    try:
        return find_states(labels, task, notes, heading, needs_every_number=True)
    except InputError as error:
        numbers = " and ".join(str(column + 1) for column in columns)
        raise InputError(
            f"column {numbers} is not an action's, and does not give the states either: {error}"
        ) from None
