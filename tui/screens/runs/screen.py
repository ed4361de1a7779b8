"""The Runs screen: the saved runs, their curves side by side, and the actions on them."""

from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Static

from engine import InputError
from policies.runs.run import Run
from policies.storage import run_store
from policies.storage.csv_export import export_csv
from policies.storage.plot_export import IMAGE_SUFFIXES
from policies.storage.plot_options import PlotOptions
from policies.storage.run_plot import create_run_plot
from policies.training.job import Job
from policies.training.pool import JobHandle
from policies.training.sweep import SweepRequest
from tui.dialogs.dialog import Answer, Callback, Prompt, QuestionDialog
from tui.dialogs.forms import ask_seeds
from tui.drawing.canvas import Canvas
from tui.keys import bind_key
from tui.navigation import NavigationRequest
from tui.screens.runs import panels
from tui.screens.runs.run_list import RunListState
from tui.screens.runs.sweep_dialog import SweepDialog
from tui.screens.runs.sweep_setup import SweepSetup
from tui.screens.runs.table import RunsTable
from tui.screens.shared.plot_page import PLOT_BINDINGS, PlotPage
from tui.screens.shared.plot_session import PlotSession, draw_plot
from tui.state.background_task import BackgroundTask
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel

_SWEEP_ACTIONS = ("stop_plot", "change_page", "export_plot")


class RunsScreen(PlotPage):
    AUTO_FOCUS = "RunsTable"
    BINDINGS = [
        bind_key("enter", "open_run", "open", "Open the run in Watch or Play"),
        bind_key("space", "toggle_mark(False)", "mark", "Mark the run, to compare its curve"),
        bind_key("escape", "clear_marks", "unmark", "Clear the marks", "esc"),
        bind_key("escape", "show_sweep(False)", "runs", "Return from a sweep to the runs", "esc"),
        bind_key("x", "stop_repeats", "stop", "Stop the repeats"),
        bind_key("v", "show_sweep(True)", "last sweep", "Show the last sweep again"),
        bind_key("y", "cycle_measure", "measure", "Plot the next measure that these runs have"),
        bind_key("w", "edit_sweep", "sweep", "Compare recipes and settings over seeds"),
        bind_key("m", "repeat_run", "seeds", "Repeat the run over seeds, for a median and range"),
        bind_key("r", "rename_run", "rename", "Rename the run"),
        bind_key("d,delete", "delete_run", "delete", "Delete the run, after asking"),
        bind_key("a", "toggle_mark(True)", "mark all", "Mark the run and all of its repeats"),
        bind_key("s", "sort_runs", "sort", "Sort by the next column; or click a heading"),
        bind_key("S", "reverse_order", "", "Reverse the order"),
        bind_key("t", "toggle_x_axis", "time", "Plot by time or by episode"),
        bind_key("f", "resume_training", "train further", "Train the run further, as a new run"),
        bind_key("e", "export_curves", "export", "Export the plotted curves as CSV, PNG or SVG"),
        bind_key("c", "toggle_course_runs", "course runs", "Show or hide the course's runs"),
        *PLOT_BINDINGS,
        bind_key("exclamation_mark", "show_problems", "", "Why some files cannot be read", "!"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.state = RunListState(self.app.training_manager)
        self._listing_task = BackgroundTask(self)
        self._question = Static(id="question", markup=False)
        self._table = RunsTable(self.state)
        self._sweep_panel = Panel(self._draw_sweep, "sweep")
        self._sweep_panel.can_focus = True  # in place of the table, while that is hidden
        self._sweep_setup: SweepSetup | None = None
        self._sweep_session: PlotSession | None = None

    def compose_body(self) -> ComposeResult:
        yield self._question
        yield self._table
        yield Container(
            Panel(partial(panels.draw_curves, self.state), "curves"),
            Panel(partial(panels.draw_legend, self.state), "legend"),
            id="comparison",
        )
        yield self._sweep_panel

    @property
    def visible_session(self) -> PlotSession | None:
        return self._sweep_session if self.has_class("-sweep") else None

    def _draw_sweep(self, canvas: Canvas) -> None:
        if session := self.visible_session:
            draw_plot(session, canvas)

    def redraw_content(self) -> None:
        if self.is_attached and self.is_current:
            self._table.update_rows()
        super().redraw_content()

    def handle_request(self, request: NavigationRequest) -> None:
        self._load_runs()
        self.action_show_sweep(False)
        if request.question:  # only its own runs answer it
            self.state.marked_paths.clear()
        self._show_question(request.question)
        self._start_repeats(request.jobs)

    def _show_question(self, question: str) -> None:
        self._question.update(question)
        self.set_class(bool(question), "-question")

    def handle_resume(self) -> None:
        self._load_runs()

    def track_job(self, handle: JobHandle) -> bool:
        self.state.add_finished_run(handle)
        if handle.result and self._listing_task.is_pending:
            self._load_runs()  # the listing in progress may lack this run
        return handle in self.state.repeat_handles

    def _load_runs(self) -> None:
        self._listing_task.submit(run_store.list_runs, self._set_listing)

    def _set_listing(self, listing: run_store.RunListing) -> None:
        self.state.set_listing(self.app.training_manager.add_unsaved_runs(listing))

    @on(RunsTable.RowHighlighted)
    @on(RunsTable.HeaderSelected)
    def _follow_table(self) -> None:
        self.redraw_content()

    def on_data_table_row_selected(self) -> None:
        """Open the run under the cursor, after a click on its row."""
        self.action_open_run()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show_sweep":
            return self._sweep_session is not None and parameters[0] != self.has_class("-sweep")
        if action in _SWEEP_ACTIONS:
            return self.has_class("-sweep") and super().check_action(action, parameters)
        if action == "edit_sweep" or self.has_class("-sweep"):
            return action == "edit_sweep"
        return {
            "stop_repeats": self.state.is_repeating,
            "clear_marks": bool(self.state.marked_paths),
            "show_problems": bool(self.state.problems),
            "toggle_course_runs": bool(self.state.hidden_entries) or self.state.shows_course_runs,
        }.get(action, bool(self.state.entries))

    def _start_repeats(self, jobs: tuple[Job, ...]) -> None:
        unfinished = [handle for handle in self.state.repeat_handles if not handle.result]
        started = [self.app.training_manager.start_job(job, urgent=False) for job in jobs]
        self.state.repeat_handles = unfinished + started

    def _get_modifiable_entry(self) -> run_store.RunEntry:
        """Return the run under the cursor, or raise `InputError` if a save would undo a change."""
        entry = self.state.current_entry
        if any(handle.path == entry.path for handle in self.app.training_manager.handles):
            raise InputError("this run is still training")
        if entry.path in self.app.training_manager.unsaved:
            raise InputError("this run is only in memory; ctrl+s saves it")
        return entry

    def _read_current_run(self) -> Run:
        return self.app.training_manager.load_run(self.state.current_entry.path)

    @user_action
    def action_toggle_mark(self, with_repeats: bool) -> None:
        self.state.toggle_mark(with_repeats=with_repeats)

    @user_action
    def action_clear_marks(self) -> None:
        self.state.marked_paths.clear()
        self._show_question("")

    @user_action
    def action_toggle_course_runs(self) -> None:
        self.state.toggle_course_runs()

    @user_action
    def action_sort_runs(self) -> None:
        self._table.sort_by_next_column()

    @user_action
    def action_reverse_order(self) -> None:
        self._table.reverse_order()

    @user_action
    def action_toggle_x_axis(self) -> None:
        self.state.cycle_x_axis()

    @user_action
    def action_cycle_measure(self) -> None:
        self.state.cycle_measure()

    @user_action
    def action_edit_sweep(self) -> None:
        setup = copy(self._sweep_setup) or SweepSetup()
        if not self.visible_session:
            with suppress(InputError):  # there is no run, or its recipe is not registered here
                setup = SweepSetup(Job.from_run_info(self.state.current_entry.info))
        self.app.push_screen(SweepDialog(setup, partial(self._start_sweep, setup)))

    def _start_sweep(self, setup: SweepSetup, request: SweepRequest) -> None:
        self._sweep_setup, self._sweep_session = setup, self.start_session(request, "sweep")
        self.action_show_sweep(True)

    @user_action
    def action_show_sweep(self, is_shown: bool) -> None:
        self.set_class(is_shown, "-sweep")
        self.set_focus(self._sweep_panel if is_shown else self._table)

    @user_action
    def action_open_run(self) -> None:
        self.app.open_request(NavigationRequest.from_run(self._read_current_run()))

    @user_action
    def action_resume_training(self) -> None:
        self.app.open_request(
            NavigationRequest("train", jobs=(Job.from_parent(self._read_current_run()),))
        )

    @user_action
    def action_repeat_run(self) -> None:
        ask_seeds(self.app, Job.from_run_info(self.state.current_entry.info), self._start_repeats)

    @user_action
    def action_stop_repeats(self) -> None:
        for handle in self.state.repeat_handles:
            self.app.training_manager.pool.stop_job(handle)

    @user_action
    def action_rename_run(self) -> None:
        path, info = self._get_modifiable_entry()
        rename = partial(run_store.rename_run, path)
        self.app.push_screen(Prompt("Rename", "A new name for this run", info.name, rename))

    @user_action
    def action_delete_run(self) -> None:
        path, info = self._get_modifiable_entry()
        answers = [Answer("y", "delete it", partial(run_store.delete_run, path))]
        self.app.push_screen(
            QuestionDialog("Delete", f"Delete {info.name}? This cannot be undone.", answers)
        )

    @user_action
    def action_export_curves(self) -> None:
        runs = [
            self.app.training_manager.load_run(entry.path) for entry in self.state.plotted_entries
        ]

        def submit_path(path: Path, options: PlotOptions) -> Callback:
            if path.suffix.lower() in IMAGE_SUFFIXES:
                plot = create_run_plot(runs, [self.state.get_measure()], self.state.x_name)
                return self.prepare_export(plot, path, options)
            export_csv(runs, path)
            return partial(self.app.show_notification, f"Saved {path}")

        self.ask_export_path("curves.csv", submit_path)

    @user_action
    def action_show_problems(self) -> None:
        self.app.push_screen(
            QuestionDialog("Files that cannot be read", "\n".join(self.state.problems[:5]), [])
        )
