"""The page of Tune and Debug challenges: settings, and the learning curves that they give."""

from textual.app import ComposeResult

from engine import InputError
from engine.settings import Value
from policies.core.plot import Plot, PlotStatus
from policies.course.challenges.challenge import Verdict
from policies.course.challenges.tuning import DebugChallenge, TrainingChallenge
from policies.training.sweep_runner import REPORT_INTERVAL_SECONDS
from tui.drawing.canvas import Canvas
from tui.drawing.plot_lines import draw_line_panels
from tui.formats import format_count
from tui.keys import bind_key
from tui.screens.course.challenge_page import ChallengePage, create_settings_form
from tui.screens.course.panels import draw_environment
from tui.screens.shared.plot_session import PlotSession
from tui.widgets.frame import user_action
from tui.widgets.interval_timer import IntervalTimer
from tui.widgets.panel import Panel


class TrialSession:
    """The user's settings in a challenge, and the runs that judge them."""

    def __init__(self, challenge: TrainingChallenge) -> None:
        self.challenge = challenge
        self.values = challenge.starting_values
        self.run_count = 0  # of the user's runs that have finished
        # By label: "start", then "previous" and "latest" of the user's.
        self._trials: dict[str, tuple[dict[str, Value], PlotSession]] = {}

    @property
    def running_session(self) -> PlotSession | None:
        return next((each for _, each in reversed(self._trials.values()) if each.is_running), None)

    @property
    def is_judged(self) -> bool:
        """Whether the last run had the present `values`."""
        return any(values == self.values for values, _ in [*self._trials.values()][-1:])

    def create_plot(self, star_count: int) -> Plot:
        """Plot every trial's curve, and the threshold of the star after `star_count`."""
        thresholds = self.challenge.thresholds
        index = min(star_count, len(thresholds) - 1)
        goal = f"goal for the {'end' if self.challenge.judges_end else 'mean'}", thresholds[index]
        series = tuple(
            series._replace(label=label)
            for label, (_, session) in self._trials.items()
            for series in (session.plot.series if session.plot else ())
        )
        return Plot("", "", (self.challenge.metric.panel._replace(reference=goal),), series)

    def start_trial(self) -> None:
        label = "latest" if self.challenge.list_changes(self.values) else "start"
        if label == "start" and self._trials:
            raise InputError("these are the starting settings; change one first")
        if latest := self._trials.pop("latest", None):
            latest[1].process.kill()
            if latest[1].is_complete:
                self._trials["previous"] = latest
        request = self.challenge.create_request(self.values)
        self._trials[label] = dict(self.values), PlotSession(request, self.challenge.id)

    def stop_trials(self) -> None:
        for label, (_, session) in list(self._trials.items()):
            if not session.is_complete:
                session.process.kill()
                del self._trials[label]

    def poll_trials(self) -> Verdict | None:
        """Return the verdict on the last run, at the moment when it finishes."""
        verdict = None
        for label, (values, session) in self._trials.items():
            is_last = label == [*self._trials][-1]
            if not session.process.poll():
                continue
            if error := session.process.error:
                raise error
            if session.plot and session.is_complete and is_last:
                self.run_count += label == "latest"
                verdict = self.challenge.judge_trial(values, session.plot, self.run_count)
        return verdict


class TrialScreen(ChallengePage[TrainingChallenge]):
    BINDINGS = [
        bind_key("space", "start_trial", "run", "Train with these settings, and judge the result"),
        bind_key("x", "stop_trial", "stop", "Cancel the run"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.session = TrialSession(self.challenge)
        self._form = create_settings_form(
            lambda: (self.session.challenge, self.session.values), self._set_value
        )
        self._timer = IntervalTimer(self, self._poll_trials)

    def compose_controls(self) -> ComposeResult:
        yield self._form
        yield Panel(self._draw_environment, "trial-environment")

    def start_challenge(self) -> None:
        self.session.stop_trials()
        self.session = TrialSession(self.challenge)
        self.session.start_trial()
        self._form.reset_fields()

    def on_unmount(self) -> None:
        self.session.stop_trials()

    def redraw_content(self) -> None:
        is_polling = self.session.running_session and self.is_active
        self._timer.set_rate(1 / REPORT_INTERVAL_SECONDS if is_polling else None)
        super().redraw_content()

    def _poll_trials(self) -> None:
        if verdict := self.session.poll_trials():
            self.report_verdict(verdict)

    def _set_value(self, name: str, value: Value) -> None:
        self.challenge.create_job(self.session.values | {name: value})
        self.session.values[name] = value
        self.redraw_content()

    def get_status(self) -> str:
        if running := self.session.running_session:
            plot = running.plot
            if not plot or plot.status == PlotStatus.COMPILING:
                return "Loading the learner…"
            return f"Training {self.challenge.seed_count} seeds: {plot.progress:.0%}"
        return "" if self.session.is_judged else "Space runs these settings."

    def _draw_environment(self, canvas: Canvas) -> None:
        draw_environment(canvas, self.challenge)
        canvas.title, canvas.subtitle = "The environment", ""

    def draw_board(self, canvas: Canvas) -> None:
        challenge = self.challenge
        plot = self.session.create_plot(self.verdict.stars if self.verdict else 0)
        canvas.title = f"{challenge.recipe} · {challenge.environment}"
        if challenge.recipe_choices:
            canvas.title = challenge.environment
        if isinstance(challenge, DebugChallenge):
            canvas.subtitle = f"{format_count(self.session.run_count, 'run')} used"
        if plot.series:
            draw_line_panels(canvas, plot, 0)
        elif self.session.running_session:
            canvas.write_notice(
                "The curve appears here. The first run of an algorithm is slow to start."
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "stop_trial":
            return self.session.running_session is not None
        return super().check_action(action, parameters)

    @user_action
    def action_start_trial(self) -> None:
        if self._form.commit_edits():
            self.session.start_trial()

    @user_action
    def action_stop_trial(self) -> None:
        self.session.stop_trials()
