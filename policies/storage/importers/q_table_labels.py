"""Matching the labels of a Q-table to the states and actions of an environment."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Task
from policies.core.gym_description import FiniteObservations
from policies.gym.task import GymTask
from policies.models.q_table import QTable

MATCHED_ACTIONS_NOTE = "Matched its columns to the actions"

_COMPASS_POINTS = {"up": "north", "down": "south", "left": "west", "right": "east"}
_SYNONYMS = (
    _COMPASS_POINTS | {point: name for name, point in _COMPASS_POINTS.items()} | {"stick": "stand"}
)
_ARROWS = str.maketrans({"↑": "up", "↓": "down", "←": "left", "→": "right"})
_VALUE_AFFIX = re.compile(r"(q|s|a|state|action|values?)*")  # as in Q_up or action_value_up
_LABEL_NUMBER = re.compile(r"(?:(?<![\w)])-)?\d+(?:\.\d+)?|true|false")  # s-3 is not negative

Columns = dict[tuple[str, ...], list[tuple[int, int]]]  # a prefix and suffix -> (action, column)


def match_actions(
    headings: Sequence[str], action_names: Sequence[str], notes: list[str]
) -> list[int] | None:
    """Return the index in `headings` of each of `action_names`, or None if they name no actions.

    A heading has the action's name, a synonym, an initial or its number. The headings of all the
    actions must share the text around that, which tells Q_up from a column such as visits_up.
    """
    names = [_keep_letters(name) for name in action_names]
    synonyms = [_SYNONYMS.get(name, name) for name in names]
    letters = list(map(_keep_letters, headings))
    for spellings in (names, synonyms, [it[:1] for it in names], [it[:1] for it in synonyms]):
        is_distinct = len(set(spellings)) == len(names)
        if is_distinct and (columns := _select_columns(_group_names(letters, spellings), names)):
            notes.append(f"{MATCHED_ACTIONS_NOTE} by their names")
            return columns
    # Most of the names without the rest is a mistake, and no reason to try numbers instead.
    groups = _group_names(letters, names) if len(set(names)) == len(names) else {}
    for group in groups.values():
        missing = set(range(len(names))) - {action for action, _ in group}
        if 2 * len(missing) < len(names):
            missing_names = ", ".join(action_names[action] for action in sorted(missing))
            raise InputError(f"names no column for {missing_names}")
    if columns := _select_columns(_group_numbers(headings), names):
        notes.append(f"{MATCHED_ACTIONS_NOTE} by their numbers, as {', '.join(action_names)}")
    return columns


def _keep_letters(text: str) -> str:
    return re.sub(r"[\W\d_]", "", text.translate(_ARROWS).lower())


def _group_names(headings: Sequence[str], spellings: Sequence[str]) -> Columns:
    groups: Columns = defaultdict(list)
    for column, heading in enumerate(headings):
        for action, spelling in enumerate(spellings):
            for match in re.finditer(re.escape(spelling), heading):
                groups[heading[: match.start()], heading[match.end() :]].append((action, column))
    return groups


def _group_numbers(headings: Sequence[str]) -> Columns:
    """Group `headings` by the text around their numbers, which count from the group's lowest."""
    groups: Columns = defaultdict(list)
    for column, heading in enumerate(headings):
        if match := re.fullmatch(r"(\D*)(\d{1,4})(\D*)", heading):
            groups[_keep_letters(match[1]), _keep_letters(match[3])].append((int(match[2]), column))
    return {
        affixes: [(number - min(group)[0], column) for number, column in group]
        for affixes, group in groups.items()
    }


def _select_columns(groups: Columns, names: Sequence[str]) -> list[int] | None:
    """Return the columns of the one of `groups` that has each action of `names`, if any has."""
    complete = {
        "".join(affixes): sorted(group)
        for affixes, group in groups.items()
        if {action for action, _ in group} == set(range(len(names)))
    }
    if not complete:
        return None
    preferred = [group for affix, group in complete.items() if _VALUE_AFFIX.fullmatch(affix)]
    group, *other_groups = preferred or complete.values()
    if other_groups or len(group) > len(names):
        raise InputError("has several columns for one action; keep only those of the values")
    return [column for _, column in group]


def find_states(
    labels: Sequence[str],
    task: Task,
    notes: list[str],
    heading: str = "",
    *,
    needs_every_number: bool = False,
) -> list[int]:
    """Return the state of `task` that each of `labels` names, or raise `InputError`.

    A label has a state's number, a cell's row and column, or the parts of a Gymnasium observation.
    `heading` can name the coordinates. With `needs_every_number`, labels that are single numbers
    must cover all the states, since those of a smaller grid would pass for its first rows.
    """
    state_count = _count_states(task)
    # numpy writes a number as np.int64(3).
    texts = [re.sub(r"np\.\w+\(", "(", label.lower()) for label in labels]
    points = [tuple(map(_parse_label_number, _LABEL_NUMBER.findall(text))) for text in texts]
    dimension_count = Counter(map(len, points)).most_common(1)[0][0]
    if not (axes := _get_axes(task, dimension_count)):
        states = _find_named_states(labels, task)
    else:
        if dimension_count == 2 and axes.columns > 1 and _is_column_first(texts[0], heading):
            points = [point[::-1] for point in points]
        states = _encode_points(labels, points, axes, notes)
        if dimension_count == 2 and axes.columns > 1:
            notes.append("Read its labels as cells, by row and column from the top left")
    for state, count in Counter(states).most_common(1):
        if count > 1:
            raise InputError(f"{count} rows are for the state {labels[states.index(state)]!r}")
    if needs_every_number and dimension_count == 1 and len(states) < state_count:
        raise InputError(f"it has {len(states):,} of this environment's {state_count:,} states")
    return states


def _count_states(task: Task) -> int:
    return QTable.from_task(task).get_weight_shapes()["q"][0]


def _parse_label_number(text: str) -> float:
    return float(text == "true") if text.isalpha() else float(text)


def _get_axes(task: Task, dimension_count: int) -> FiniteObservations | None:
    """Return the ranges of the `dimension_count` numbers that identify a state, if so many can."""
    own = task.gym.observations if isinstance(task, GymTask) else None
    if isinstance(own, FiniteObservations) and len(own.sizes) == dimension_count:
        return own
    model = QTable.from_task(task)
    if dimension_count == 2 and model.columns > 1:
        return FiniteObservations((model.rows, model.columns), (0, 0), model.columns)
    return FiniteObservations((_count_states(task),), (0,)) if dimension_count == 1 else None


def _is_column_first(label: str, heading: str) -> bool:
    """Return whether `label`, or else `heading`, names a cell's column before its row."""
    for text in (label, heading.lower()):
        names = re.findall(r"(?<![a-z])(r|row|c|col|column|x|y)(?![a-z])", text)
        if {"x", "y"} <= set(names):
            raise InputError(
                "x and y can each be the row; name them row and column, counted from the top left"
            )
        if len(names) == 2:
            return bool(names[0].startswith("c"))
    return False


def _encode_points(
    labels: Sequence[str],
    points: Sequence[tuple[float, ...]],
    axes: FiniteObservations,
    notes: list[str],
) -> list[int]:
    """Return the states of `points`, which count as `axes` do, or else all from 0 or all from 1."""

    def find_outlier(starts: tuple[int, ...]) -> str | None:
        for label, point in zip(labels, points, strict=True):
            ranges = [range(start, start + n) for start, n in zip(starts, axes.sizes, strict=True)]
            if len(point) != len(ranges) or not all(
                value.is_integer() and int(value) in valid
                for value, valid in zip(point, ranges, strict=True)
            ):
                return label
        return None

    for starts in (axes.starts, (0,) * len(axes.sizes), (1,) * len(axes.sizes)):
        if find_outlier(starts) is None:
            if starts != axes.starts:
                notes.append(f"Counted its labels from {starts[0]}")
            indices = (np.array(points, int) - starts).T
            return list(map(int, np.ravel_multi_index(tuple(indices), axes.sizes)))
    raise InputError(
        f"the label {find_outlier(axes.starts)!r} is not among the states from "
        f"{axes.decode_state(0)} to {axes.decode_state(axes.space.n - 1)}"
    )


def _find_named_states(labels: Sequence[str], task: Task) -> list[int]:
    """Return the states of `labels` that are written as `task` displays its states."""
    states = {task.format_observation(state).lower(): state for state in range(_count_states(task))}
    for label in labels:
        if label.lower() not in states:
            raise InputError(
                f"the label {label!r} names no state; number the states from 0 to "
                f"{_count_states(task) - 1}, or leave out the labels if the rows are in that order"
            )
    return [states[label.lower()] for label in labels]


def arrange_rows(rows: Floats, states: Sequence[int], task: Task, notes: list[str]) -> Floats:
    """Return the table of `task` that has `rows` at `states`, and 0 at any other state."""
    table = np.zeros((_count_states(task), rows.shape[1]))
    table[states] = rows
    if len(states) < len(table):
        notes.append(f"It has {len(states):,} of the {len(table):,} states; assumed 0 for the rest")
    return table
