"""Reading a Q-table, [state, action], from .npy, CSV or a pickle."""

import math
from io import BytesIO
from typing import Any

import numpy as np

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Task
from policies.models import Parameters
from policies.models.q_table import QTable
from policies.storage.importers.q_table_text import read_text_table
from policies.storage.importers.safe_pickle import PickledArray, is_pickle, load_pickle


def read_q_table(data: bytes, task: Task) -> tuple[Parameters, list[str]]:
    """Also returns sentences on what was assumed."""
    model = QTable.from_task(task)
    state_count, action_count = shape = model.get_weight_shapes()["q"]
    notes: list[str] = []
    if data.startswith(b"\x93NUMPY"):
        table = _read_npy(data)
    elif data.startswith(b"PK"):
        raise InputError("this is a zip archive, such as .npz; save the one table with numpy.save")
    elif is_pickle(data):
        table = _read_pickle(data, shape, notes)
    else:
        table = read_text_table(data, state_count, task.action_names, notes)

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
    notes = notes or [f"Took its columns as {', '.join(task.action_names)}"]
    return Parameters(model, {"q": table.reshape(shape)}), notes


def _read_npy(data: bytes) -> Floats:
    try:
        table: Floats = np.load(BytesIO(data), allow_pickle=False).astype(
            float, casting="same_kind"
        )
    except (ValueError, TypeError, EOFError, MemoryError):
        raise InputError("this .npy file is damaged, or holds objects instead of numbers") from None
    return table


def _read_pickle(data: bytes, shape: tuple[int, ...], notes: list[str]) -> Floats:
    """An array, a list of rows, or a dict of rows by state."""
    table = load_pickle(data)
    if isinstance(table, PickledArray):
        return table.values
    rows: Any = dict(enumerate(table)) if isinstance(table, list) else table
    if not (isinstance(rows, dict) and rows and rows.keys() <= set(range(shape[0]))):
        raise InputError(f"it holds neither an array nor rows for the states 0 to {shape[0] - 1}")
    if isinstance(table, list) and len(rows) < shape[0]:
        raise InputError(f"it has {len(rows):,} rows, and this environment has {shape[0]:,} states")
    values = np.zeros(shape)
    for state, row in rows.items():
        row = row.values.tolist() if isinstance(row, PickledArray) else row
        is_row = isinstance(row, list | tuple) and len(row) == shape[1]
        if not (
            is_row and all(isinstance(each, int | float) and abs(each) < 1e100 for each in row)
        ):
            raise InputError(f"the row of state {state:g} is not {shape[1]} finite numbers")
        values[int(state)] = row
    if len(rows) < shape[0]:
        notes.append(f"It has {len(rows):,} of the {shape[0]:,} states; assumed 0 for the rest")
    return values
