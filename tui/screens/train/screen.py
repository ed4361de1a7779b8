"""The Train screen: choose settings, then start, slow, step and stop a run."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.reactive import var

from engine import InputError
from engine.environments.maze import MazeTask
from engine.settings import Value
from policies.core.gym_arguments import EnvKwargs
from policies.core.metrics import list_learner_metrics
from policies.core.specs import EnvironmentSpec
from policies.recipes import find_recipe
from policies.storage.run_store import list_runs
from policies.training.job import Job
from policies.training.pool import JobHandle
from policies.user_code.recipe import fits_user_agent
from tui.dialogs.dialog import QuestionDialog
from tui.dialogs.forms import ask_seeds
from tui.dialogs.gym import ask_env_kwargs, ask_gym_id
from tui.dialogs.pickers import ask_agent_file, pick_maze
from tui.drawing.canvas import Canvas
from tui.keys import bind_key, bind_minus_plus
from tui.navigation import NamedMaze, NavigationRequest
from tui.screens.shared.page import LayoutGroup, Page
from tui.screens.train import panels
from tui.screens.train.agent import AgentControls
from tui.screens.train.maze_experiment import (
    EXPERIMENT_RECIPE,
    MazeExperiment,
    create_experiment_job,
    is_editable,
)
from tui.screens.train.run_controller import RunController
from tui.screens.train.setup import AGENT_CHOICE, OTHER_GYM_CHOICE, PROBLEM_CHOICES, TrainingSetup
from tui.state.background_task import BackgroundTask
from tui.widgets.form import Form
from tui.widgets.form_field import ENV_KWARGS_FIELD, Field
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel

if TYPE_CHECKING:
    from tui.screens.train.editor import TrainEditor

_EDITOR_ACTIONS = ("start_run", "pause_run", "resume_run", "stop_run", "change_speed")


class TrainScreen(Page):
    BINDINGS = [
        bind_key("space", "start_run", "train", "Start a run; then pause and resume it"),
        bind_key("space", "pause_run", "pause"),
        bind_key("space", "resume_run", "resume"),
        bind_key("x", "stop_run", "stop+save", "Stop the run and keep what it has learned"),
        bind_key("escape", "show_charts", "charts", "", "esc"),
        bind_key("g", "open_run('watch')", "watch it", "Open the finished run in Watch or Play"),
        bind_key("g", "open_run('play')", "play it"),
        bind_key("h", "show_hints", "hints", "Why the finished run may not have learned"),
        bind_key("r", "reload_agent", "reload", "Read your agent's file again, and train it"),
        bind_key("l", "toggle_log", "log", "What your agent printed, and its errors"),
        bind_key("a", "choose_agent", "agent", "Train your own agent, from a .py file"),
        bind_key("n", "step_once", "one update", "Pause, make one update, and see its arithmetic"),
        bind_key("o", "open_maze", "maze", "Choose a maze: from the gallery, generated or a file"),
        bind_key("m", "repeat_run", "seeds", "Repeat these settings over seeds, and compare"),
        *bind_minus_plus("change_speed", "speed", "Slow a run enough to follow it"),
        bind_key("v", "toggle_policy_size", "enlarge", "Enlarge the policy panel, or go back"),
        bind_key("e", "edit_maze", "edit", "Edit walls and rewards during a slow run"),
        bind_key("y", "cycle_measure", "curve", "Plot the score, the return or a logged metric"),
    ]

    is_stepping = var(False, toggle_class="-stepping")  # whether the update trace is shown
    is_enlarged = var(False, toggle_class="-enlarged")  # whether the policy fills the body
    shows_log = var(False, toggle_class="-logging")  # whether the log fills the body
    measure_index = var(0)

    def __init__(self) -> None:
        super().__init__()
        self.setup = TrainingSetup(self)
        self.controller = RunController(self.app.training_manager)
        self._agent = AgentControls(self, self.setup, self.controller, self._show_log)
        self._form = Form(self._list_fields, self._set_value, title="Settings")
        self._editor: TrainEditor | None = None  # mounted only while the maze is being edited
        self._started_job: Job | None = None  # `setup.job` when the last run started

    def compose_body(self) -> ComposeResult:
        def create_panel(draw: panels.DrawFunction, id: str, *, framed: bool = True) -> Panel:
            return Panel(partial(draw, self.setup, self.controller), id, framed=framed)

        charts = LayoutGroup(
            Panel(self._draw_curve_or_notice, "curve"),
            create_panel(panels.draw_policy, "policy"),
            create_panel(panels.draw_loss, "loss"),
            create_panel(panels.draw_outcomes, "outcomes"),
            id="charts",
        )
        yield LayoutGroup(self._form, charts, id="dashboard")
        yield LayoutGroup(
            create_panel(panels.draw_update_trace, "update-trace"), self._agent.log, id="details"
        )
        yield create_panel(panels.draw_progress, "progress", framed=False)

    def on_mount(self) -> None:
        self._form.restore_focus()
        # After the first frame: load torch and numba in a worker, so that Space starts at once.
        jobs = [self.setup.job, Job.from_names("maze", "q-learning")]
        self.call_after_refresh(self.app.training_manager.pool.warm_up_worker, jobs)
        # Fill the cache of listings too, so that no screen waits for hundreds of files.
        self.call_after_refresh(BackgroundTask(self).submit, list_runs, lambda listing: None)

    @property
    def measure(self) -> str:
        default = self.setup.view.default_measure
        other = "score" if default == "return" else "return"
        measures = [default, other, *list_learner_metrics(self.controller.metrics or {})]
        return measures[self.measure_index % len(measures)]

    def _draw_curve_or_notice(self, canvas: Canvas) -> None:
        setup, is_idle = self.setup, not self.controller.is_running
        is_trained = self.controller.handle and setup.job is self._started_job
        if self._agent.is_loading:
            canvas.write_notice("Loading your agent… x cancels.")
        elif is_idle and setup.status:
            canvas.write_notice(setup.status)
        elif is_idle and setup.warnings and not is_trained:
            canvas.title, canvas.subtitle = "Warning", "space trains anyway"
            text_area = canvas.create_window(1, 0, canvas.width - 2)
            text_area.write_paragraph(0, " ".join(setup.warnings), canvas.palette.warning)
        else:
            panels.draw_curve(setup, self.controller, self.measure, canvas)

    def redraw_content(self) -> None:
        if self.is_attached and self.is_current:
            self.set_class(self.setup.view.is_wide, "-wide-policy")
            self.set_class(self.setup.view.is_tall, "-tall-policy")
            self.set_class(bool(self._agent.path), "-own-agent")
            self._form.update_fields()
        super().redraw_content()

    def redraw_progress(self) -> None:
        """Redraw everything or, at full speed, the curve and the panel that has waited longest.

        Redrawing all for every report delays keys, and their numbers change too fast to read.
        """
        if self._editor or not self.controller.is_streaming:
            self.redraw_content()
            return
        self._top_bar.update_status()
        visible = [panel for panel in self.walk_children(Panel) if panel.size]
        visible.sort(key=lambda panel: (panel.id != "curve", panel.redraw_time))
        for panel in visible[:2]:
            panel.redraw_content()
            if panel.id == "progress":
                self._form.update_fields()

    def on_form_changed(self) -> None:
        self.redraw_content()

    def handle_request(self, request: NavigationRequest) -> None:
        if self.controller.is_running:
            raise InputError("a run is in progress; x stops it")
        self.controller.clear_run()
        self._agent.cancel_loading()
        self.action_show_charts()
        self.controller.restore_speed()
        if request.recipe:
            self.setup.select_recipe(request.recipe)
        for job in request.jobs[:1]:
            self.setup.load_job(job)
            self.controller.start_run(job)

    def shows_failure(self, handle: JobHandle) -> bool:
        return handle is self.controller.handle and bool(handle.job.recipe.agent)

    def track_job(self, handle: JobHandle) -> bool:
        if handle is self.controller.handle:
            self.controller.record_progress()
            self._agent.update_log(handle)
            try:
                self.controller.raise_command_error()
            except InputError as error:
                self.show_error(f"The change was refused: {error}.")
        return handle is self.controller.handle

    def _list_fields(self) -> list[Field]:
        handle = self.controller.handle
        if not (handle and self.controller.is_running):
            return self.setup.list_fields(self.setup.job)
        fields = self.setup.list_fields(handle.job)
        live_values = self.controller.get_live_values()
        labels = " and ".join(
            field.spec.label for field in fields if field.spec.name in live_values
        )
        lock_reason = f"{f'only {labels}' if labels else 'no setting'} can change during a run"
        return [
            field._replace(value=live_values[field.spec.name])
            if field.spec.name in live_values
            else field._replace(lock_reason=lock_reason)
            for field in fields
        ]

    def _set_value(self, name: str, value: Value) -> None:
        if self.controller.is_running:
            assert isinstance(value, float)  # the other fields are locked
            self.controller.set_hyperparameter(name, value)
        elif value == OTHER_GYM_CHOICE and name == "environment":
            ask_gym_id(self.app, lambda *choice: partial(self._select_gym_id, *choice))
        elif name == ENV_KWARGS_FIELD:
            ask_env_kwargs(self.app, self.setup.job.recipe.environment, self._replace_environment)
        elif value == AGENT_CHOICE and name == "recipe":
            self.action_choose_agent()
        else:
            self.setup.set_value(name, value)
            if name in PROBLEM_CHOICES:
                self._clear_problem()

    def _select_gym_id(self, id: str, env_kwargs: EnvKwargs) -> None:
        self.setup.select_environment(id, env_kwargs)
        self._clear_problem()

    def _replace_environment(self, environment: EnvironmentSpec) -> None:
        if environment != self.setup.job.recipe.environment:
            self.setup.replace_environment(environment)
            self._clear_problem()

    def _clear_problem(self) -> None:
        """Discard the run and any agent being loaded, which belong to the previous problem."""
        self._agent.cancel_loading()
        self.controller.clear_run()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        controller, result = self.controller, self.controller.result
        is_running = controller.is_running
        if self._editor and action not in _EDITOR_ACTIONS:
            return False
        return {
            "edit_maze": isinstance(self.setup.job.task, MazeTask),
            "start_run": not is_running,
            "pause_run": is_running and not controller.is_paused,
            "resume_run": is_running and controller.is_paused,
            "stop_run": is_running or self._agent.is_loading,
            "choose_agent": not is_running and fits_user_agent(self.setup.job.recipe.environment),
            "show_hints": bool(result and result.hints),
            "reload_agent": bool(self._agent.path),
            "toggle_log": bool(self._agent.path),
            "open_run": bool(
                result
                and result.run.info.can_be_watched
                and (self.app.get_tab_name(self.setup.view.screen),) == parameters
            ),
            "show_charts": self.is_enlarged
            or self.shows_log
            or (self.is_stepping and not {"-tall", "-wide"} <= self.classes),
            "repeat_run": not is_running,
            "open_maze": not is_running and self.setup.takes_maze,
        }.get(action, True)

    def action_show_hints(self) -> None:
        if result := self.controller.result:
            self.app.push_screen(
                QuestionDialog("Why doesn't it learn?", "\n\n".join(result.hints), [])
            )

    @user_action
    def action_start_run(self) -> None:
        if self._editor:
            self._editor.experiment.start_run()
        else:
            self._hide_update_trace()
            self._call_after_warnings(self._start_run)

    def _start_run(self, *, paused: bool = False) -> None:
        self._started_job = self.setup.job
        self.controller.restore_speed()
        self.controller.start_run(self.setup.job, paused=paused)

    def _call_after_warnings(self, start: Callable[[], object]) -> None:
        """Commit the form and call `start`, unless there is a warning that is yet to be seen."""
        seen_warnings = self.setup.warnings if not self.is_enlarged else []

        def start_if_seen() -> None:
            if self.setup.warnings in ([], seen_warnings):
                start()
            else:
                self.action_show_charts()

        if not self._form.commit_edits():
            return
        start_when_ready = partial(self.setup.call_when_ready, start_if_seen)
        if (path := self._agent.path) and (self._agent.unloaded_path or self._agent.is_outdated):
            self._agent.load_file(path, start_when_ready)  # old code must never run unnoticed
        else:
            start_when_ready()

    @user_action
    def action_choose_agent(self) -> None:
        ask_agent_file(self.app, self._agent.load_file)

    @user_action
    def action_reload_agent(self) -> None:
        if (path := self._agent.path) and self._form.commit_edits():
            self._agent.load_file(path, self.action_start_run)
            self._hide_update_trace()

    @user_action
    def action_toggle_log(self) -> None:
        if self.shows_log:
            self.action_show_charts()
        elif self._form.commit_edits():
            self._show_log()

    def _show_log(self) -> None:
        self.action_show_charts()
        self.shows_log = True
        self._agent.log.focus()

    @user_action
    def action_pause_run(self) -> None:
        self.controller.set_paused(True)

    @user_action
    def action_resume_run(self) -> None:
        self._form.commit_edits()
        self._hide_update_trace()
        self.controller.set_paused(False)

    @user_action
    def action_stop_run(self) -> None:
        self._hide_update_trace()
        if self._agent.is_loading:
            self._agent.cancel_loading()
        self.controller.stop_run()

    @user_action
    def action_cycle_measure(self) -> None:
        self.measure_index += 1

    @user_action
    def action_change_speed(self, offset: int) -> None:
        self.controller.change_speed(offset)

    @user_action
    def action_step_once(self) -> None:
        def step_once() -> None:
            # When stepping, a held key must not start another run after the last update.
            if not self.controller.is_running and not self.is_stepping:
                self._start_run(paused=True)
            report = self.controller.report
            trace = report.trace if report and self.is_stepping else None
            if not (trace and self.setup.view.advance_within_trace(trace)):
                self.controller.step_once()
            self.is_stepping, self.shows_log = True, False

        if not (self.controller.is_running or self.is_stepping):
            self._call_after_warnings(step_once)
        elif self._form.commit_edits():
            step_once()

    @user_action
    def action_edit_maze(self) -> None:
        handle = self.controller.handle
        if not (handle and self.controller.is_running):
            self._call_after_warnings(self._start_experiment)
        elif is_editable(handle.job):
            self._open_editor(handle.job).limit_speed()
        else:
            raise InputError(
                f"the maze cannot change during a run of {handle.job.recipe.name}; "
                f"stop it with x, and e starts {EXPERIMENT_RECIPE}"
            )

    def _start_experiment(self) -> None:
        if not is_editable(job := self.setup.job):
            self.setup.select_recipe(find_recipe(job.recipe.environment, EXPERIMENT_RECIPE))
            self.app.show_notification(
                f"The recipe is now {EXPERIMENT_RECIPE}, since {job.recipe.name} cannot follow "
                "an edit."
            )
        self._started_job = self.setup.job
        self.controller.clear_run()
        self._open_editor(create_experiment_job(self.setup.job)).start_run()

    def _open_editor(self, job: Job) -> MazeExperiment:
        from tui.screens.train.editor import TrainEditor  # not needed for the first frame

        self.is_enlarged = self.is_stepping = self.shows_log = False
        experiment = MazeExperiment(self.controller, job)
        self._editor = TrainEditor(experiment, self.controller, self.action_show_charts)
        self.add_class("-editing")
        self.query_one("#body").mount(self._editor.create_layout(), before="#progress")
        return experiment

    @user_action
    def action_toggle_policy_size(self) -> None:
        if self.is_enlarged:
            self.action_show_charts()
        elif self._form.commit_edits():
            self.is_enlarged, self.is_stepping, self.shows_log = True, False, False
            self.set_focus(None)

    @user_action
    def action_show_charts(self) -> None:
        if self.is_enlarged or self.is_stepping or self.shows_log or self._editor:
            self.is_enlarged = self.is_stepping = self.shows_log = False
            self._editor = None
            self.remove_class("-editing")
            self.query("#editing").remove()
            self._form.restore_focus()

    def _hide_update_trace(self) -> None:
        if self.is_enlarged or self._editor:
            self.is_stepping = False
        else:
            self.action_show_charts()

    @user_action
    def action_open_run(self, tab_name: str) -> None:
        if result := self.controller.result:
            self.app.open_request(NavigationRequest.from_run(result.run))

    @user_action
    def action_repeat_run(self) -> None:
        def start_jobs(jobs: tuple[Job, ...]) -> None:
            self.app.open_request(NavigationRequest("runs", jobs=jobs))

        self._call_after_warnings(lambda: ask_seeds(self.app, self.setup.job, start_jobs))

    @user_action
    def action_open_maze(self) -> None:
        def select_maze(source: NamedMaze) -> None:
            self.setup.select_maze(source.name, source.maze)
            self.controller.clear_run()

        pick_maze(self.app, select_maze)
