"""What passes between a worker process and the program that started it. All plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from engine.arrays import Floats
from engine.environments.interfaces import Observation
from engine.settings import Value
from policies.core.metrics import Metrics, Row, get_row
from policies.core.update_trace import UpdateTrace
from policies.runs.run import Change, Run

CANCELLED_BEFORE_START = "stopped before it began"


@dataclass(frozen=True)
class SetSpeed:
    steps_per_second: float | None  # 0 pauses, and None is full speed


@dataclass(frozen=True)
class SetHyperparameter:
    name: str
    value: float


@dataclass(frozen=True)
class EditTask:
    values: Mapping[str, Value]  # as for `EditableTask.apply_edit`


class StepOnce:
    """Make exactly one more update."""


class Stop:
    """Save and finish."""


WorkerCommand = SetSpeed | SetHyperparameter | EditTask | StepOnce | Stop


@dataclass(frozen=True)
class ProgressReport:
    """The whole state of a run, so that a newer report replaces an older one."""

    metrics: Metrics  # the logged rows, then the present moment
    changes: list[Change]
    step_count: int
    progress: float  # the fraction of this job's episodes that have ended
    preview: object  # from `Policy.create_preview`
    trace: UpdateTrace | None
    is_compiling: bool = False
    state: Observation | None = None  # the agent's, if it follows one episode at a time
    command_errors: tuple[str, ...] = ()  # why each refused command so far was refused
    diagnostics: dict[str, Floats] = field(default_factory=dict)  # from `Agent.get_diagnostics`
    evaluated_episodes: tuple[int, ...] = ()  # only if evaluations are too sparse for a line

    @property
    def now(self) -> Row:
        return get_row(self.metrics, -1)


@dataclass(frozen=True)
class JobFinished:
    run: Run
    save_error: str | None
    hints: Sequence[str] = ()  # on why the run has not learned


@dataclass(frozen=True)
class JobFailed:
    cause: str
    traceback: str = ""  # if a user's agent raised an exception


class WorkerReady:
    """The process is waiting for a job."""


class WorkerWarm:
    """The process has finished loading libraries in advance."""
