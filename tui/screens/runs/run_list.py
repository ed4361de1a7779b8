"""The state of the Runs screen: the runs, their order, the cursor and the marks."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from engine import InputError, Maze
from engine.environments.maze import name_maze
from policies.core.metrics import Metrics
from policies.runs.comparison import get_experiment_key, list_measures
from policies.runs.maze_runs import get_mode
from policies.runs.run import RunInfo
from policies.storage.run_store import RunEntry, RunListing
from policies.training.messages import JobFinished
from policies.training.pool import JobHandle
from tui.state.training_manager import TrainingManager


def describe_maze(info: RunInfo) -> str:
    """Return the gallery name or size of the maze of `info`, or the mode that sampled it, or ""."""
    if info.layout:
        return _describe_maze_text(info.layout)
    return "book" if get_mode(info) in ("static", "player") else get_mode(info)


@lru_cache(maxsize=1024)
def _describe_maze_text(text: str) -> str:
    return name_maze(Maze.parse(text))


def describe_environment(info: RunInfo) -> str:
    return f"{info.environment_spec.label} {describe_maze(info)}".strip()


class RunListState:
    def __init__(self, training_manager: TrainingManager) -> None:
        self.entries: list[RunEntry] = []  # in display order
        self.hidden_entries: list[RunEntry] = []  # runs of the course
        self.shows_course_runs = False
        self.problems: list[str] = []
        self.is_loaded = False
        self.cursor_index = 0
        self.marked_paths: set[Path] = set()
        self.repeat_handles: list[JobHandle] = []  # the jobs of the last repeat over seeds
        self._selected_x_name = ""
        self._selected_measure = ""
        self._sort_key: Callable[[RunInfo], Any] = lambda info: info.created
        self._descending = True
        self._training_manager = training_manager
        self._metrics: dict[Path, Metrics | InputError] = {}

    @property
    def current_entry(self) -> RunEntry:
        if not self.entries:
            raise InputError("there are no runs yet")
        return self.entries[self.cursor_index]

    @property
    def plotted_entries(self) -> list[RunEntry]:
        """The marked runs, oldest first; or, if there are none, the one under the cursor."""
        marked = [entry for entry in self.entries if entry.path in self.marked_paths]
        marked.sort(key=lambda entry: entry.info.created)
        return marked or self.entries[self.cursor_index : self.cursor_index + 1]

    @property
    def is_repeating(self) -> bool:
        return any(not handle.result for handle in self.repeat_handles)

    @property
    def x_name(self) -> str:
        """The counter that the user has selected, or else the one that the runs' budgets count."""
        has_step_budget = any(info.settings.get("steps") for _, info in self.plotted_entries)
        return self._selected_x_name or ("steps" if has_step_budget else "episodes")

    def cycle_x_axis(self) -> None:
        runs = [self.get_metrics(entry.path) for entry in self.plotted_entries]
        has_steps = any(not isinstance(it, InputError) and (it["steps"] > 0).any() for it in runs)
        successors = {"episodes": "seconds", "seconds": "steps" if has_steps else "episodes"}
        self._selected_x_name = successors.get(self.x_name, "episodes")

    def _list_measures(self) -> list[str]:
        runs = [(info, self.get_metrics(path)) for path, info in self.plotted_entries]
        return list_measures(
            [(info, each) for info, each in runs if not isinstance(each, InputError)]
        )

    def get_measure(self) -> str:
        """Return the selected measure if a plotted run has it, or else the best for those runs."""
        names = self._list_measures() or ["score"]
        return self._selected_measure if self._selected_measure in names else names[0]

    def cycle_measure(self) -> None:
        if names := self._list_measures():
            self._selected_measure = names[(names.index(self.get_measure()) + 1) % len(names)]

    def group_experiments(self) -> list[list[RunEntry]]:
        """Return the plotted runs in groups, whose members differ only in their seed."""
        groups: dict[object, list[RunEntry]] = {}
        for entry in self.plotted_entries:
            groups.setdefault(get_experiment_key(entry.info), []).append(entry)
        return list(groups.values())

    def get_metrics(self, path: Path) -> Metrics | InputError:
        if path not in self._metrics:
            try:
                self._metrics[path] = self._training_manager.load_run(path).metrics
            except InputError as error:
                self._metrics[path] = error
        return self._metrics[path]

    def set_listing(self, listing: RunListing) -> None:
        previous_infos = dict(self.entries)
        unchanged = {path for path, info in listing.entries if previous_infos.get(path) == info}
        self._metrics = {path: self._metrics[path] for path in unchanged & self._metrics.keys()}
        self.marked_paths &= {entry.path for entry in listing.entries}
        self.problems, self.is_loaded = listing.problems, True
        self._set_entries(listing.entries)

    def sort_entries(self, key: Callable[[RunInfo], Any], *, descending: bool) -> None:
        self._sort_key, self._descending = key, descending
        self._set_entries(self.entries + self.hidden_entries)

    def toggle_course_runs(self) -> None:
        self.shows_course_runs = not self.shows_course_runs
        self._set_entries(self.entries + self.hidden_entries)

    def _set_entries(self, entries: list[RunEntry]) -> None:
        """Filter and sort `entries`. The cursor follows its run, unless it is in the first row."""
        cursor_path = self.current_entry.path if self.cursor_index else None
        requested_paths = self.marked_paths | {handle.path for handle in self.repeat_handles}
        self.entries, self.hidden_entries = [], []
        for entry in sorted(entries, key=lambda entry: entry.info.created, reverse=True):
            is_requested = self.shows_course_runs or entry.path in requested_paths
            is_hidden = entry.info.is_for_course and not is_requested
            (self.hidden_entries if is_hidden else self.entries).append(entry)
        self.entries.sort(key=lambda entry: self._sort_key(entry.info), reverse=self._descending)
        indexes = (index for index, entry in enumerate(self.entries) if entry.path == cursor_path)
        self.cursor_index = next(indexes, max(0, min(self.cursor_index, len(self.entries) - 1)))

    def toggle_mark(self, *, with_repeats: bool = False) -> None:
        path, info = self.current_entry
        paths = {path} | {
            entry.path
            for entry in self.entries
            if with_repeats and get_experiment_key(entry.info) == get_experiment_key(info)
        }
        if paths <= self.marked_paths:
            self.marked_paths -= paths
        else:
            self.marked_paths |= paths

    def add_finished_run(self, handle: JobHandle) -> None:
        """List the run of `handle`, if it has finished, without reading the data directory."""
        if isinstance(handle.result, JobFinished):
            others = [
                entry for entry in self.entries + self.hidden_entries if entry.path != handle.path
            ]
            self._set_entries([RunEntry(handle.path, handle.result.run.info), *others])
            self._metrics[handle.path] = handle.result.run.metrics
            if handle in self.repeat_handles:
                self.marked_paths.add(handle.path)
