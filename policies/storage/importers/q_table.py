"""Reading a Q-table, [state, action], from .npy, CSV, JSON or a pickle."""

import math
from contextlib import suppress
from io import BytesIO
from typing import Any

import numpy as np

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Task
from policies.core.model import Parameters
from policies.models.q_table import QTable
from policies.storage.importers.containers import read_container
from policies.storage.importers.q_table_labels import (
    MATCHED_ACTIONS_NOTE,
    arrange_rows,
    find_states,
    match_actions,
)
from policies.storage.importers.q_table_text import read_text_table
from policies.storage.importers.safe_pickle import PickledArray


def read_q_table(data: bytes, task: Task) -> tuple[Parameters, list[str]]:
    """Return the Q-table of `task` in `data`, and a sentence for each assumption that was made."""
    model = QTable.from_task(task)
    state_count, action_count = shape = model.get_weight_shapes()["q"]
    notes: list[str] = []
    if data.startswith(b"\x93NUMPY"):
        table = _read_npy(data)
    elif data.startswith(b"PK"):
        raise InputError("this is a zip archive, such as .npz; save the one table with numpy.save")
    elif container := read_container(data):
        notes += [f"Took the table under {container.table_key!r}"] * bool(container.table_key)
        table = _read_rows(container.table, task, notes)
    else:
        table = read_text_table(data, task, notes)

    # The states may have several axes, such as a grid's rows and columns.
    if table.shape[-1:] != (action_count,) or math.prod(table.shape[:-1]) != state_count:
        raise InputError(
            f"its shape is {table.shape}, and this environment needs {shape}: a row for each "
            "state and a column for each action"
        )
    if table.ndim == 3 and model.columns > 1 and table.shape[1] != model.columns:
        raise InputError(f"its grid is {table.shape[:2]} instead of {(model.rows, model.columns)}")
    if not np.isfinite(table).all():
        raise InputError("it holds NaN or infinity")
    if not any(note.startswith(MATCHED_ACTIONS_NOTE) for note in notes):
        notes.append(f"Took its columns as {', '.join(task.action_names)}")
    return Parameters(model, {"q": table.reshape(shape)}), notes


def _read_npy(data: bytes) -> Floats:
    try:
        table: Floats = np.load(BytesIO(data), allow_pickle=False).astype(
            float, casting="same_kind"
        )
    except (ValueError, TypeError, EOFError, MemoryError):
        raise InputError("this .npy file is damaged, or holds objects instead of numbers") from None
    return table


def _read_rows(table: object, task: Task, notes: list[str]) -> Floats:
    """Read an array, a list of rows, a dict of rows by state, or a dict by state and action."""
    if isinstance(table, PickledArray):
        return table.values
    if not (isinstance(table, list | dict) and table):
        raise InputError("it holds neither an array nor a list or dict of rows")
    state_count, action_count = QTable.from_task(task).get_weight_shapes()["q"]
    if isinstance(table, list) and len(table) != state_count:
        with suppress(ValueError, TypeError, OverflowError):
            if (array := np.array(table, float)).ndim > 2:  # nested by the axes of the states
                return array
        raise InputError(
            f"it has {len(table):,} rows, and this environment has {state_count:,} states"
        )
    rows = dict(enumerate(table)) if isinstance(table, list) else _group_by_state(table)
    if all(isinstance(row, dict) for row in rows.values()):
        rows = _order_by_action(rows, task.action_names, notes)
    values = np.empty((len(rows), action_count))
    for index, (label, row) in enumerate(rows.items()):
        row = row.values.tolist() if isinstance(row, PickledArray) else row
        is_row = isinstance(row, list | tuple) and len(row) == action_count
        if not (
            is_row and all(isinstance(each, int | float) and abs(each) < 1e100 for each in row)
        ):
            raise InputError(f"the row of state {label!r} is not {action_count} finite numbers")
        values[index] = row
    if isinstance(table, list):
        return values
    return arrange_rows(values, find_states(list(map(str, rows)), task, notes), task, notes)


def _group_by_state(table: dict[Any, Any]) -> dict[Any, Any]:
    """Return `table` as {state: {action: value}} if it is {(state, action): value}."""
    if not all(
        isinstance(key, tuple) and len(key) > 1 and isinstance(value, int | float)
        for key, value in table.items()
    ):
        return table
    rows: dict[Any, dict[Any, float]] = {}
    for key, value in table.items():
        rows.setdefault(key[:-1] if len(key) > 2 else key[0], {})[key[-1]] = value
    return rows


def _order_by_action(
    rows: dict[Any, dict[Any, Any]], action_names: tuple[str, ...], notes: list[str]
) -> dict[Any, list[Any]]:
    """Return each of `rows`, a dict by action, as a list in the order of `action_names`."""
    keys = list(dict.fromkeys(key for row in rows.values() for key in row))
    headings = [f"{key:g}" if isinstance(key, float) else str(key) for key in keys]
    indices = None
    with suppress(InputError):  # its message is about columns
        indices = match_actions(headings, action_names, notes)
    if not indices or len(keys) != len(action_names):
        raise InputError(
            f"its keys for actions are {', '.join(headings[:10])}; expected "
            f"{', '.join(action_names)}, or the numbers 0 to {len(action_names) - 1}"
        )
    if missing_count := sum(len(keys) - len(row) for row in rows.values()):
        notes.append(f"Its rows lack {missing_count:,} action values; assumed 0 for those")
    return {label: [row.get(keys[index], 0) for index in indices] for label, row in rows.items()}
