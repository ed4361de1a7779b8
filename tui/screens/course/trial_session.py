"""The state of a Tune or Debug challenge: the user's settings, and the runs that judge them."""

from engine import InputError
from engine.settings import Value
from policies.core.plot import Plot
from policies.course.challenges.challenge import Verdict
from policies.course.challenges.tuning import TrainingChallenge
from tui.screens.shared.plot_session import PlotSession


class TrialSession:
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
