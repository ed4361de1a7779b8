"""Takes a user's agent through the probes, from the simplest, and explains the first that fails."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from time import process_time
from typing import NamedTuple

import numpy as np

from policies.core.code_errors import UserCodeError
from policies.core.specs import AgentSource
from policies.diagnosis import probes
from policies.diagnosis.probes import Probe
from policies.diagnosis.trial import MAX_STEPS, Subject, Trial
from policies.user_code.definition import list_parameters

TOTAL_SECONDS, PROBE_SECONDS = 50.0, 10.0  # of CPU time
MIN_FAILING_STEPS = 1500  # with fewer, a correct agent may not have learned yet
_TRIALS_PER_LONG_EPISODE = 10


class Diagnosis(NamedTuple):
    """The state of a diagnosis, of which the last is final."""

    passed_probes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # on the probes that gave no answer
    failure: str = ""  # the probe, the numbers and the likely cause, in several lines
    is_final: bool = False


def diagnose_agent(
    source: AgentSource, probe_seconds: float = PROBE_SECONDS
) -> Iterator[Diagnosis]:
    """Run the code of `source` in this process, and yield the diagnosis after each probe."""
    ladder = _Ladder(source, probe_seconds)
    diagnosis = Diagnosis()
    for probe in ladder.list_probes():
        failure, note = ladder.run_probe(probe)
        if failure:
            diagnosis = diagnosis._replace(failure=failure)
            break
        if note:
            diagnosis = diagnosis._replace(notes=(*diagnosis.notes, f"{probe.name}: {note}"))
        elif probe is not probes.REWARDED_ACTIONS[0]:  # its twin follows
            diagnosis = diagnosis._replace(passed_probes=(*diagnosis.passed_probes, probe.name))
        yield diagnosis
    yield diagnosis._replace(is_final=True)


class _Ladder:
    def __init__(self, source: AgentSource, probe_seconds: float) -> None:
        self._subject, self._probe_seconds = _choose_observations(source), probe_seconds
        self._deadline = process_time() + TOTAL_SECONDS * probe_seconds / PROBE_SECONDS
        names = {each.name for each in list_parameters(source.load_class())}
        self._discount_name = next(iter(names & {"discount", "gamma"}), "")
        self._most_steps = 0  # that any probe has needed

    def list_probes(self) -> Iterator[Probe]:
        yield from (*probes.REWARDED_ACTIONS, probes.OBSERVATION, probes.DELAYED_REWARD)
        yield from (probes.TERMINATION, probes.BEST_NEXT_ACTION, probes.DISCOUNT, probes.TRUNCATION)

    def run_probe(self, probe: Probe) -> tuple[str, str]:
        """Return why the agent fails `probe`, or else why that gives no answer; or two ""."""
        if probe is probes.DISCOUNT and not self._discount_name:
            return "", "the agent has no keyword argument discount or gamma to set"
        if probe.control_values and self._subject.trial_count > 1:
            return "", "the agent cannot learn from episodes as short as this probe's"
        if (seconds := min(self._probe_seconds, self._deadline - process_time())) <= 0:
            return "", "no time was left"
        if probe in probes.REWARDED_ACTIONS and self._subject.trial_count == 1:
            trial, has_passed = self._train_on_either_length(probe, seconds)
        else:
            has_passed = (trial := self._create_trial(probe)).train_until_passed(seconds)
        if has_passed:
            self._most_steps = max(self._most_steps, trial.step_count)
            return "", ""
        needed = min(max(MIN_FAILING_STEPS, 2 * self._most_steps), MAX_STEPS)
        if trial.step_count < needed or trial.count_errors(probe.control_values):
            return "", f"{trial.step_count:,} steps were too few to tell"
        # Only a method that bootstraps can use the state in which an episode is truncated.
        if probe in (probes.TRUNCATION, probes.BEST_NEXT_ACTION) and trial.get_values(0) is None:
            return "", "it fails, as a correct Monte Carlo method may; get_action_values would tell"
        if probe is probes.TRUNCATION and not self._updates_within_episodes():
            return "", "the agent learns only when an episode ends, so it need not bootstrap"
        return self._describe_failure(trial), ""

    def _create_trial(self, probe: Probe, subject: Subject | None = None) -> Trial:
        settings = {self._discount_name: probes.PROBE_DISCOUNT} if probe is probes.DISCOUNT else {}
        return Trial(subject or self._subject, probe, settings, seed=0)

    def _train_on_either_length(self, probe: Probe, seconds: float) -> tuple[Trial, bool]:
        """Train on episodes of one step and, if an agent without values fails, on long ones."""
        trial, error = self._create_trial(probe), None
        try:
            if (has_passed := trial.train_until_passed(seconds)) or trial.get_values(0) is not None:
                return trial, has_passed
        except UserCodeError as caught:  # such as a NaN from the deviation of a single return
            error = caught
        subject = self._subject._replace(trial_count=_TRIALS_PER_LONG_EPISODE)
        long_trial = self._create_trial(probe, subject)
        if (has_passed := long_trial.train_until_passed(seconds)) or error:
            self._subject = subject
            return long_trial, has_passed
        return trial, False

    def _updates_within_episodes(self) -> bool:
        """Return whether the agent's values change during an episode that never ends."""
        trial = self._create_trial(
            probes.OBSERVATION, self._subject._replace(trial_count=MAX_STEPS)
        )
        before = trial.get_values(0)
        trial.take_steps(self._most_steps)
        return not np.array_equal(before, trial.get_values(0))  # type: ignore[arg-type]

    def _describe_failure(self, trial: Trial) -> str:
        probe = trial.probe
        lines = [
            f"It fails the probe of {probe.name}, after {trial.step_count:,} steps.",
            probe.description,
        ]
        for state, expected in probe.values.items():
            action = trial.get_greedy_action(state)
            line = f"  state {state}: expected action {np.argmax(expected)}, actual {action}"
            if (values := trial.get_values(state)) is not None:
                line += (
                    f"; values {_format_values(expected)} expected, {_format_values(values)} actual"
                )
            else:
                share = (
                    trial.action_counts[state, np.argmax(expected)]
                    / trial.action_counts[state].sum()
                )
                line += f"; taken in {share:.0%} of its training steps"
            lines.append(line)
        return "\n".join([*lines, f"Likely cause: {self._find_cause(trial)}."])

    def _find_cause(self, trial: Trial) -> str:
        probe, evidence = trial.probe, None
        if "torch" in sys.modules:
            from policies.diagnosis.torch_evidence import TorchEvidence

            evidence = TorchEvidence()
        with evidence or nullcontext():
            trial.take_steps(min(trial.step_count // 4, 5000))
        if evidence and (cause := evidence.find_cause()):
            return cause
        if probe.control_values:
            return probe.cause
        if probe is probes.DELAYED_REWARD:
            return f"{probe.cause}: " + (
                "the returns are not summed backwards from the end, or the critic does not learn"
                if trial.get_values(0) is None
                else "a target network is never copied, or the target lacks the next state's value"
            )
        return _explain_wrong_actions(trial, self._create_trial(probe)) or probe.cause


def _explain_wrong_actions(trial: Trial, untrained: Trial) -> str:
    """Return the cause for which `trial` has not learned a reward that comes at once, if known."""
    expected = np.array(list(trial.probe.values.values()))
    states, best = list(trial.probe.values), expected.argmax(axis=1)
    shares = trial.action_counts[states, best] / trial.action_counts[states].sum(axis=1)
    values, initial = ([each.get_values(state) for state in states] for each in (trial, untrained))
    if values[0] is not None:
        actual = np.array(values)
        if np.allclose(actual, expected, atol=0.2):
            return (
                "the values are right, but select_action does not take the highest: is it argmin?"
            )
        if not shares.min() and np.allclose(actual[expected == 0], 0, atol=0.2):
            return "no exploration: with greedy=False, it never tries the other action"
        if np.array_equal(actual, np.array(initial)):
            return "no update: its values never change"
        if actual[expected == 1].max() < -0.5:
            return "a flipped sign: its values move away from the rewards"
    elif shares.max() < 0.25:
        return "a flipped sign: the loss must be minus the log probability times the advantage"
    return ""


def _choose_observations(source: AgentSource) -> Subject:
    """Return a subject with vectors if the agent takes a few steps so, or else with integers."""
    errors = []
    for has_vectors in (True, False):
        subject = Subject(source, has_vectors, _TRIALS_PER_LONG_EPISODE)
        try:
            Trial(subject, probes.OBSERVATION, {}, seed=0).take_steps(3)
        except UserCodeError as error:
            errors.append(error)
        else:
            return subject._replace(trial_count=1)
    raise UserCodeError(
        f"it must size itself from its spaces, and take Discrete actions. With vectors as "
        f"observations: {errors[0]}. With integers: {errors[1]}",
        errors[0].traceback,
    )


def _format_values(values: object) -> str:
    return "[" + ", ".join(f"{each:z.3g}" for each in np.round(np.array(values, float), 2)) + "]"
