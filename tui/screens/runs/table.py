"""The sortable table of the Runs screen."""

from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from rich.style import Style
from rich.text import Text
from textual.coordinate import Coordinate
from textual.widgets import DataTable

from policies.runs.maze_runs import get_mode
from policies.runs.run import RunInfo
from policies.storage.run_store import RunEntry
from tui.drawing.plot_lines import get_series_badge
from tui.evaluation_text import format_return, format_score
from tui.formats import format_compact, format_count, format_duration, sanitize_text
from tui.keys import bind_key
from tui.screens.runs.run_list import RunListState, describe_environment
from tui.theme import get_palette

_WIDE_WIDTH = 118
_MIN_NAME_WIDTH = 20  # in a wide table, whose extra columns give way to the name
_MARK_WIDTH = 2
_BATCH_SIZE = 50  # rows added per frame, since `DataTable` measures every cell that it is given
_FIRST_BATCH_SIZE = 20  # enough to fill the table


class RunColumn(NamedTuple):
    label: str
    width: int  # without the gap; 0 takes the remaining width
    get_value: Callable[[RunInfo], Any]  # None if it is unknown
    format_value: Callable[[Any], str] = str
    numeric: bool = False  # aligned right, and sorted in descending order first
    wide_only: bool = False  # such a column is also left out if no run has a value for it
    max_widths: tuple[int, int] = (0, 0)  # that long text may take: in a narrow table, a wide one

    def get_sort_key(self, info: RunInfo) -> Any:
        value = self.get_value(info)
        return value is not None, 0 if value is None else value


def _get_score(info: RunInfo) -> tuple[float, str] | None:
    """Return the score of `info` as a number to sort by and as text."""
    return None if info.score is None else (info.score, format_score(info.final_checkpoint.metrics))


COLUMNS = (
    RunColumn("name", 0, lambda info: info.name),
    RunColumn("environment", 15, describe_environment, max_widths=(15, 32)),
    RunColumn("recipe", 11, lambda info: info.recipe, max_widths=(16, 24)),
    RunColumn("mode", 9, lambda info: get_mode(info) or None, wide_only=True),
    RunColumn("seed", 10, lambda info: info.seed, numeric=True, wide_only=True),
    RunColumn("score", 6, _get_score, itemgetter(1), numeric=True),
    RunColumn("return", 7, lambda info: info.evaluation.get("mean_return"), format_return, True),
    RunColumn(
        "RMS error", 10, lambda info: info.evaluation.get("rms_error"), "{:.3g}".format, True, True
    ),
    RunColumn("episodes", 10, lambda info: info.episodes, format_compact, True, wide_only=True),
    RunColumn("time", 8, lambda info: info.seconds, format_duration, True, wide_only=True),
    RunColumn(
        "date", 12, lambda info: info.created, lambda time: f"{time.astimezone():%b %d %H:%M}", True
    ),
)


class _Cell(NamedTuple):
    """A cell that is formatted only when it is displayed, and is never parsed as markup."""

    column: RunColumn
    path: Path
    info: RunInfo

    def __rich__(self) -> Text:
        column, value = self.column, self.column.get_value(self.info)
        text = "–" if value is None else column.format_value(value)
        if len(text) > column.width > 0:  # the end tells monte-carlo-es from its relatives
            text = f"{text[: column.width // 2]}…{text[1 - (column.width + 1) // 2 :]}"
        return _create_text(column, text)


def _create_text(column: RunColumn, text: str) -> Text:
    justify: Any = "right" if column.numeric else "left"
    return Text(f" {sanitize_text(text)}", justify=justify, no_wrap=True, overflow="ellipsis")


def _fit_columns(infos: list[RunInfo], table_width: int) -> list[RunColumn]:
    columns, is_wide = [], table_width >= _WIDE_WIDTH
    for column in COLUMNS:
        values = map(column.get_value, infos)
        if max_width := column.max_widths[is_wide]:
            width = min(max_width, max([column.width, *map(len, values)]))
            columns.append(column._replace(width=width))
        elif not column.wide_only or (is_wide and any(each is not None for each in values)):
            columns.append(column)
    for column in [each for each in columns if each.wide_only]:
        if sum(each.width + 1 for each in columns) + _MARK_WIDTH + _MIN_NAME_WIDTH > table_width:
            columns.remove(column)
    return columns


class RunsTable(DataTable[_Cell | Text]):
    BINDINGS = [
        bind_key("up", "cursor_up", "", "Choose a run; also page up and down, home, end", "↑↓"),
        bind_key("home", "scroll_top"),
        bind_key("end", "scroll_bottom"),
    ]

    def __init__(self, state: RunListState) -> None:
        super().__init__(id="list", classes="framed", cursor_type="row", cell_padding=0)
        self.cursor_foreground_priority = "renderable"  # a badge keeps its contrast
        self._state = state
        self._sort_column, self._descending = COLUMNS[-1], True
        self._visible_columns: list[RunColumn] = []
        self._layout_width = 0
        self._fitted_entries: list[RunEntry] = []  # those that `_visible_columns` was fitted to
        self._row_limit = _FIRST_BATCH_SIZE
        self._infos: dict[Path, RunInfo] = {}  # the rows as they are displayed, in order
        self._marks: dict[Path, Text] = {}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "select_cursor"  # Enter is the screen's

    def watch_cursor_coordinate(self, old: Coordinate, new: Coordinate) -> None:
        """Update the state at once: a `RowHighlighted` message could arrive after the next key."""
        super().watch_cursor_coordinate(old, new)
        self._state.cursor_index = max(0, min(new.row, len(self._state.entries) - 1))

    def on_resize(self) -> None:
        self.update_rows()

    def on_data_table_header_selected(self, event: DataTable.HeaderSelected) -> None:
        for column in COLUMNS:
            if column.label == event.column_key:
                self._sort_by(column)

    def sort_by_next_column(self) -> None:
        columns = self._visible_columns or COLUMNS
        labels = [column.label for column in columns]
        index = labels.index(self._sort_column.label) if self._sort_column.label in labels else -1
        self._sort_by(columns[(index + 1) % len(columns)])

    def reverse_order(self) -> None:
        self._sort_by(self._sort_column)

    def _sort_by(self, column: RunColumn) -> None:
        is_repeated = column.label == self._sort_column.label
        self._descending = not self._descending if is_repeated else column.numeric
        self._sort_column = column
        self._state.sort_entries(column.get_sort_key, descending=self._descending)
        self.update_rows(header_changed=True)

    def _format_header(self, column: RunColumn) -> Text:
        arrow = ("▼" if self._descending else "▲") * (column.label == self._sort_column.label)
        return _create_text(column, column.label + arrow)

    def _update_columns(self) -> None:
        self._fitted_entries = self._state.entries
        infos = [entry.info for entry in self._fitted_entries]
        columns = _fit_columns(infos, self.size.width)
        if (columns, self.size.width) == (self._visible_columns, self._layout_width):
            return
        self._visible_columns = columns
        self.clear(columns=True)
        self._infos, self._marks, self._layout_width = {}, {}, self.size.width
        used_width = _MARK_WIDTH + sum(column.width + 1 for column in columns)
        remaining_width = max(8, self.size.width - used_width - self.styles.scrollbar_size_vertical)
        self.add_column("", width=_MARK_WIDTH, key="mark")
        for column in columns:
            width = (column.width or remaining_width) + 1
            self.add_column(self._format_header(column), width=width, key=column.label)

    def update_rows(self, *, header_changed: bool = False) -> None:
        """Apply the differences between the state and the table."""
        if not self.size.width:
            return
        cursor_index = self._state.cursor_index
        self._row_limit = max(self._row_limit, cursor_index + 1)
        infos = dict(self._state.entries[: self._row_limit])
        if self.size.width != self._layout_width or self._state.entries is not self._fitted_entries:
            self._update_columns()
        if header_changed:
            for table_column, column in zip(
                self.ordered_columns[1:], self._visible_columns, strict=True
            ):
                table_column.label = self._format_header(column)
        if header_changed or list(infos.items()) != list(self._infos.items()):
            self._replace_rows(infos)
        if len(infos) < len(self._state.entries):
            self.call_after_refresh(self._raise_row_limit, len(infos) + _BATCH_SIZE)
        self._update_marks()
        self._state.cursor_index = cursor_index  # removing rows moves the cursor
        if self.cursor_row != cursor_index:
            self.move_cursor(row=cursor_index)
        self._update_titles()

    def _raise_row_limit(self, row_limit: int) -> None:
        if row_limit > self._row_limit:
            self._row_limit = row_limit
            self.update_rows()

    def _replace_rows(self, infos: dict[Path, RunInfo]) -> None:
        for path, info in self._infos.items():
            if infos.get(path) != info:
                self.remove_row(str(path))
                self._marks.pop(path, None)
        for path, info in infos.items():
            if self._infos.get(path) != info:
                cells = (_Cell(column, path, info) for column in self._visible_columns)
                self.add_row(Text(), *cells, key=str(path))
        ranks = {path: rank for rank, path in enumerate(infos)}
        self.sort("name", key=lambda cell: ranks[cell.path])
        self._infos = infos

    def _update_marks(self) -> None:
        palette, marks = get_palette(self.app.current_theme), {}
        for index, group in enumerate(self._state.group_experiments()):
            letter, color = get_series_badge(index, palette)
            style = Style(color=palette.background.rich_color, bgcolor=color.rich_color, bold=True)
            for path in (
                self._state.marked_paths & {entry.path for entry in group} & self._infos.keys()
            ):
                marks[path] = Text.assemble(" ", (letter, style))
        if self._state.entries:
            cursor_path = self._state.current_entry.path
            marks[cursor_path] = Text("›") + marks.get(cursor_path, Text(" "))[1:]
        for path in marks.keys() | self._marks.keys():
            if marks.get(path) != self._marks.get(path):
                self.update_cell(str(path), "mark", marks.get(path, Text()))
        self._marks = marks

    def _update_titles(self) -> None:
        state = self._state
        position = f" · {state.cursor_index + 1} of {len(state.entries)}" if state.entries else ""
        subtitle = ""
        if state.is_repeating:
            handles = state.repeat_handles
            progress = sum(handle.progress for handle in handles) / len(handles)
            subtitle = f"training {format_count(len(handles), 'seed')}: {progress:.0%}"
        elif state.problems:
            subtitle = f"{format_count(len(state.problems), 'file')} cannot be read; ! says why"
        elif state.hidden_entries:
            subtitle = f"c shows {format_count(len(state.hidden_entries), 'run')} of the course"
        if (self.border_title, self.border_subtitle or "") != (f"Runs{position}", subtitle):
            self.border_title, self.border_subtitle = f"Runs{position}", subtitle
