"""Edits to a task during a run: their validation, and what the run records of them."""

from collections.abc import Mapping

from engine import InputError
from engine.environments.interfaces import LAYOUT_KEY, BaseTask, EditableTask
from engine.settings import Value
from policies.training.job import Job


def create_edited_task(job: Job, task: BaseTask, values: Mapping[str, Value]) -> BaseTask:
    """Return `task`, which `job` is running, with `values` in place of its `editable_values`."""
    if not isinstance(task, EditableTask):
        raise InputError(f"{job.recipe.environment.label} cannot be edited during a run")
    edited = task.apply_edit(values)
    edited.check_solvable()
    settings = {name: value for name, value in edited.editable_values.items() if name != LAYOUT_KEY}
    job.with_settings(**job.settings | settings)  # the recipe may refuse a value
    return edited


def find_edits(before: BaseTask, after: BaseTask) -> dict[str, tuple[Value, Value]]:
    """Return the old and the new value of each of the `editable_values` that differ."""
    if before is after or not (
        isinstance(before, EditableTask) and isinstance(after, EditableTask)
    ):
        return {}
    old, new = before.editable_values, after.editable_values
    return {name: (old[name], new[name]) for name in new if new[name] != old[name]}


def measure_edit(old: Value, new: Value) -> float:
    """Return the value of a `Change`: `new` itself or, for a layout, how many cells differ."""
    if isinstance(old, str) and isinstance(new, str):
        return sum(first != second for first, second in zip(old, new, strict=True))
    return float(new or 0)
