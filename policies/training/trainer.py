"""The trainer: steps a learner, logs and evaluates it on the way, and decides when to stop.

The command line, the app's worker processes, the benchmarks and the tests all drive this class.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from time import perf_counter
from typing import TYPE_CHECKING, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from engine import InputError
from engine.environments.interfaces import LAYOUT_KEY, BaseTask, Task
from engine.settings import Value
from policies.components.neural_learner import NeuralLearner
from policies.components.vector_environments import compile_vector_environment
from policies.core.checkpoint import Checkpoint, CheckpointInfo
from policies.core.interfaces import (
    CompilableEvaluator,
    CompilableLearner,
    EarlyStoppingConfig,
    EditableLearner,
    Evaluator,
    ParallelLearner,
    PreviewingLearner,
    Progress,
    SamplingEvaluator,
    ScreeningEvaluator,
)
from policies.core.metrics import OUTCOME_METRICS, Row, stack_rows, to_optional
from policies.core.policy import Policy
from policies.core.update_trace import UpdateTrace
from policies.runs.run import Change, Run, RunInfo, StopReason
from policies.runs.stored_models import AnyModel
from policies.training.early_stopping import EarlyStopping
from policies.training.history import History, Totals, thin_checkpoints
from policies.training.job import Job, get_metric_name
from policies.training.schedule import EpisodeSchedule, StepSchedule
from policies.training.task_edits import (
    create_edited_task,
    find_edits,
    measure_edit,
)
from policies.user_code.agent_state import collect_state
from policies.user_code.global_generators import preserve_global_generators

if TYPE_CHECKING:
    from policies.user_code.learner import UserLearner

MAX_SQUARED_ERROR = 1e30  # beyond any task's returns, and well within the range of a float
FULL_EVALUATION_RATIO = 2  # of the positions of two evaluations that cannot be skipped


class Trainer:
    def __init__(self, job: Job) -> None:
        job.task.check_solvable()
        # Imports and compilation are not part of `seconds`.
        if issubclass(job.recipe.algorithm.load_class(), NeuralLearner):
            compile_vector_environment(job.agent_task)
        self.job = job
        self.task = job.task  # with every edit so far
        self._scheduled_change = job.task.get_scheduled_change()
        self.stop_reason: StopReason | None = None
        self.step_count = 0
        self.episode_count = job.start_episode
        self.update_count = 0
        self.seconds = 0.0  # spent on training and evaluation
        self.trace: UpdateTrace | None = None
        self.history = History(job.parent)
        self.changes = list(job.parent.info.changes) if job.parent else []
        self._created = datetime.now(UTC)
        self._thread_pools = ThreadpoolController()
        # Where the counters stood when this run took over from its parent.
        last_row = self.history.rows[-1] if self.history.rows else {}
        self._origin = {name: value for name, value in last_row.items() if not math.isnan(value)}
        self._origin["episodes"] = self._origin.get("episodes", 0) - job.start_episode
        self._outcome_counts = np.zeros(len(OUTCOME_METRICS))
        self._totals = Totals()
        self._is_abandoned = False
        self._saved_checkpoint: Checkpoint | None = None  # from the last call of `get_run`
        self._is_saved_checkpoint_final = False
        with self._measure_time():
            self.learner = job.create_learner()
            with self._isolate_evaluation():
                self._evaluator = job.create_evaluator(job.task, self.learner)
        if isinstance(self._evaluator, CompilableEvaluator):
            self._evaluator.compile_rollouts(self.get_policy())
        self._early_stopping = None
        if isinstance(job.config, EarlyStoppingConfig) and job.config.early_stopping:
            self._early_stopping = EarlyStopping(self._evaluator)
            self._evaluator = self._early_stopping.validator
        learner, interval = self.learner, self._evaluator.episode_interval
        self._environment_count = (
            learner.environment_count if isinstance(learner, ParallelLearner) else 1
        )
        self._schedule = (
            StepSchedule(job.config.steps, can_stop_early=self._can_stop_early)
            if job.config.steps
            else EpisodeSchedule(job.config.episodes, interval, job.start_episode)
        )
        self._evaluated_step = self._evaluated_position = -1
        with self._measure_time():
            self._log_row()

    @property
    def _position(self) -> int:
        """How much of the budget is spent, in environment steps or in episodes."""
        if self.job.config.steps:
            return self.step_count * self._environment_count
        return self.episode_count

    @property
    def _can_stop_early(self) -> bool:
        return bool(self.job.config.until or self._early_stopping)

    @property
    def progress(self) -> float:
        return min(1.0, self._position / self._schedule.total)

    @property
    def score(self) -> float | None:
        """The score at the last evaluation."""
        return self.history.checkpoints[-1].info.score

    @property
    def can_compile(self) -> bool:
        return isinstance(self.learner, CompilableLearner) and self.learner.can_compile

    def compile_loop(self) -> None:
        """Make later steps faster, if that is possible. It takes seconds on first use."""
        if isinstance(self.learner, CompilableLearner) and self.learner.can_compile:
            self.learner.compile_loop()

    def advance(self, step_count: int | None = None, *, explain: bool = False) -> None:
        """Train for a few milliseconds, or for `step_count` steps if they are fewer.

        With `explain`, take one step and record its update, if it makes one, in `trace`. However
        a run is divided into calls, it learns the same policy.
        """
        if self.stop_reason:
            return
        learner = self.learner
        with self._measure_time():
            if explain:
                progress = learner.advance_with_trace()
                self.trace = progress.trace or self.trace
            else:
                step_count = min(step_count or learner.steps_per_call, learner.steps_per_call)
                if self._scheduled_change:
                    step_count = min(step_count, self._scheduled_change[0] - self.step_count)
                remaining = self._schedule.count_to_next_row(self._position)
                if self.job.config.steps:
                    step_count = min(step_count, math.ceil(remaining / self._environment_count))
                progress = learner.advance(step_count, remaining)
            self._record_progress(progress)
            self._apply_scheduled_change()

    def run_to_end(self) -> Run:
        self.compile_loop()
        while not self.stop_reason:
            self.advance()
        return self.get_run()

    def stop_run(self) -> None:
        self.stop_reason = self.stop_reason or StopReason.STOPPED

    def set_hyperparameter(self, name: str, value: float) -> None:
        """Change a live setting from the next step on."""
        self.job.with_settings(**{name: value})  # refuses a value outside its limits
        if name not in self.learner.hyperparameters:
            raise InputError(f"{name} cannot change during a run")
        self.learner.set_hyperparameter(name, float(value))
        self._record_change(name, value)

    def edit_task(self, values: Mapping[str, Value]) -> None:
        """Apply `values` to an `EditableTask` from the next step on, or raise `InputError`."""
        if self.stop_reason:
            raise InputError("the run has ended")
        task = create_edited_task(self.job, self.task, values)
        if not isinstance(self.learner, EditableLearner):
            raise InputError(f"{self.job.recipe.name} cannot follow an edit during its run")
        with self._measure_time():
            self._replace_task(task)
            self._apply_scheduled_change()

    def _apply_scheduled_change(self) -> None:
        if self._scheduled_change and not self.stop_reason:
            change_step, task = self._scheduled_change
            if self.step_count >= change_step:
                self._replace_task(task)

    def _replace_task(self, task: BaseTask) -> None:
        assert isinstance(self.learner, EditableLearner) and isinstance(task, Task)
        edits = find_edits(self.task, task)
        self._record_progress(self.learner.replace_task(task))
        self.task, self._scheduled_change = task, task.get_scheduled_change()
        for name, (old, new) in edits.items():
            self._record_change(name, measure_edit(old, new))
        self._evaluator = self.job.create_evaluator(task, self.learner)
        checkpoint = self._evaluate_policy()
        if self.history.checkpoints[-1].info.updates == checkpoint.info.updates:
            self.history.checkpoints.pop()  # the same policy, evaluated on the previous task
        self.history.add_checkpoint(checkpoint)
        self._evaluated_step = -1  # no row holds this evaluation yet

    def _record_change(self, name: str, value: float) -> None:
        row = self.get_row()
        self.changes.append(Change(int(row["episodes"]), row["seconds"], name, value))

    def get_row(self, evaluated: CheckpointInfo | None = None) -> dict[str, float]:
        """Return the present metrics, with those of `evaluated` or of the last evaluation."""
        evaluated = evaluated or self.history.checkpoints[-1].info
        counters = {
            "episodes": self.episode_count,
            "updates": self.update_count,
            "seconds": self.seconds,
            **dict(zip(OUTCOME_METRICS, self._outcome_counts.tolist(), strict=True)),
        }
        if self.job.recipe.counts_steps:
            counters["steps"] = self.step_count * self._environment_count
        return {
            "loss": math.nan if self.job.recipe.agent else 0.0,  # a user's may report no errors
            **(self.history.rows[-1] if self.history.rows else {}),
            **{name: self._origin.get(name, 0.0) + value for name, value in counters.items()},
            **{
                get_metric_name(name): value for name, value in self.learner.hyperparameters.items()
            },
            **self._totals.get_means(),
            **evaluated.metrics,
        }

    def get_policy(self) -> Policy:
        """Return what has been learned so far, without the cost of evaluating it."""
        if self.stop_reason == StopReason.DIVERGED:
            return self.get_run().policy
        return self.job.recipe.environment.create_policy(self.learner.get_parameters(), self.task)

    def create_preview(self) -> object:
        """Create what the view of the task draws."""
        learner = self.learner
        own_preview = learner.create_preview() if isinstance(learner, PreviewingLearner) else None
        return own_preview or self.get_policy().create_preview(self.task)

    def abandon_run(self) -> None:
        """Stop without calling the learner again. The last evaluated policy becomes the final."""
        self.stop_reason, self._is_abandoned = StopReason.STOPPED, True

    def get_run(self) -> Run:
        """Return the run as it stands, freshly evaluated; if it diverged, as it was at its best."""
        job, checkpoints, rows = self.job, self.history.checkpoints, self.history.rows
        if self.stop_reason == StopReason.DIVERGED:
            last = max(reversed(checkpoints), key=lambda checkpoint: checkpoint.info.rank)
            rows = [row for row in rows if row["updates"] <= last.info.updates] or rows[:1]
        elif (stopping := self._early_stopping) and stopping.best:
            last = self._evaluate_for_saving(stopping.best.policy, stopping.evaluator)
            rows = [*rows, self.get_row(last.info)]
        elif self.step_count == self._evaluated_step:
            last = checkpoints[-1]
        elif self._is_abandoned:
            evaluated = [*checkpoints, self._saved_checkpoint or checkpoints[-1]]
            last = max(evaluated, key=lambda checkpoint: checkpoint.info.updates)
        else:
            last = self._evaluate_for_saving(self.get_policy(), self._evaluator)
            rows = [*rows, self.get_row(last.info)]
        earlier = tuple(each for each in checkpoints if each.info.updates < last.info.updates)
        earlier = tuple(thin_checkpoints([*earlier, last])[:-1])
        edits = find_edits(job.task, self.task)
        initial_values = {name: old for name, (old, _) in edits.items()}
        final_values = {name: new for name, (_, new) in edits.items()}
        if LAYOUT_KEY in edits:
            initial_values[LAYOUT_KEY] = str(job.layout or "")
        layout = final_values.pop(LAYOUT_KEY, job.layout)
        info = RunInfo(
            environment=job.recipe.environment.id,
            gym=job.recipe.environment.gym,
            recipe=job.recipe.name,
            agent_digest=job.recipe.agent.source.digest if job.recipe.agent else "",
            settings=job.settings | final_values,
            seed=job.config.seed,
            layout=str(layout or ""),
            model=cast(AnyModel, last.policy.model),
            score=last.info.score,
            evaluation=last.info.evaluation,
            episodes=last.info.episodes,
            updates=last.info.updates,
            seconds=self.get_row()["seconds"],
            created=self._created,
            origin=job.origin,
            is_for_course=job.is_for_course,
            stop_reason=self.stop_reason or StopReason.STOPPED,  # true if this save is the last
            checkpoints=[checkpoint.info for checkpoint in earlier],
            changes=list(self.changes),
            initial_values=initial_values,
        )
        agent_state = None
        # Otherwise the agent is ahead of the policy that is saved.
        if job.recipe.agent and last.info.updates == self.get_row()["updates"]:
            agent_state = collect_state(cast("UserLearner", self.learner).instance)
        return Run(info, last.policy, stack_rows(rows), earlier, agent_state=agent_state)

    def _record_progress(self, progress: Progress) -> None:
        next_row = self._position + self._schedule.count_to_next_row(self._position)
        self.step_count += progress.step_count
        self.update_count += progress.update_count
        if progress.diverged or not progress.squared_error < MAX_SQUARED_ERROR:  # or NaN
            self.trace, self.stop_reason = None, StopReason.DIVERGED
            return
        self._totals.add_updates(progress)
        self.episode_count += progress.sweep_count
        start, end = 0, len(progress.returns)
        # One step of parallel episodes can end enough of them for several rows.
        while not self.stop_reason:
            stop = end if self.job.config.steps else min(end, start + next_row - self._position)
            self._add_episodes(progress, slice(start, stop))
            if self._position < next_row and not progress.converged:
                return
            self._log_row(has_converged=progress.converged)
            start = stop
            next_row = self._position + self._schedule.count_to_next_row(self._position)

    def _add_episodes(self, progress: Progress, episodes: slice) -> None:
        if not len(outcomes := progress.outcomes[episodes]):
            return
        self._totals.add_episodes(progress, episodes)
        self._outcome_counts += np.bincount(outcomes, minlength=len(OUTCOME_METRICS))
        self.episode_count += len(outcomes)

    def _log_row(self, *, has_converged: bool = False) -> None:
        history, until = self.history, self.job.config.until
        if self._schedule.claim_evaluation(self._position) or has_converged:
            if self.step_count == self._evaluated_step:  # the same policy, at a later episode
                last = history.checkpoints.pop()
                history.add_checkpoint(self._create_checkpoint(last.policy, last.info.metrics))
            elif checkpoint := self._evaluate_unless_skipped():
                history.add_checkpoint(checkpoint)
                self._evaluated_step, self._evaluated_position = self.step_count, self._position
            has_stalled = self._early_stopping and self._early_stopping.add_checkpoint(
                history.checkpoints[-1], self.progress
            )
            if has_converged:
                self.stop_reason = StopReason.CONVERGED
            elif until and self._has_reached(until):
                self.stop_reason = StopReason.REACHED_SCORE
            elif self._position >= self._schedule.total:
                self.stop_reason = StopReason.COMPLETED
            elif has_stalled:
                self.stop_reason = StopReason.STOPPED_IMPROVING
        history.rows.append(self.get_row())
        self._totals = Totals()

    def _has_reached(self, score: float) -> bool:
        """Return whether the last evaluation reached `score`; with early stopping, the last two.

        Such a run is judged on fresh episodes, on which a policy that only just passed may fail.
        """
        scores = [self.score or 0]
        if self._early_stopping:
            scores.append(self.history.rows[-1]["score"] if self.history.rows else 0)
        return bool(self.update_count) and min(scores) >= score

    def _evaluate_unless_skipped(self) -> Checkpoint | None:
        """Evaluate the policy, or return None if a cheap check shows that the run must go on."""
        config, evaluator = self.job.config, self._evaluator
        is_only_plotted = config.steps and self.progress < 1 and not self._can_stop_early
        if is_only_plotted and isinstance(evaluator, SamplingEvaluator):
            policy = self.get_policy()
            return self._create_checkpoint(policy, evaluator.estimate_policy(policy))
        is_due = self._position >= min(
            FULL_EVALUATION_RATIO * self._evaluated_position, self._schedule.total
        )
        if (
            is_due
            or self._early_stopping
            or not (config.until and isinstance(evaluator, ScreeningEvaluator))
        ):
            return self._evaluate_policy()
        metrics = evaluator.evaluate_unless_below(policy := self.get_policy(), config.until)
        return None if metrics is None else self._create_checkpoint(policy, metrics)

    def _evaluate_policy(self) -> Checkpoint:
        policy = self.get_policy()
        with self._isolate_evaluation():
            return self._create_checkpoint(policy, self._evaluator.evaluate_policy(policy))

    def _evaluate_for_saving(self, policy: Policy, evaluator: Evaluator) -> Checkpoint:
        """Evaluate `policy` in full once the run has ended. An autosave must not cost seconds."""
        if self._saved_checkpoint and self._is_saved_checkpoint_final:
            return self._saved_checkpoint
        self._is_saved_checkpoint_final = has_ended = self.stop_reason is not None
        with self._isolate_evaluation(), self._measure_time() if has_ended else nullcontext():
            if not has_ended and self.job.config.steps and isinstance(evaluator, SamplingEvaluator):
                metrics = evaluator.estimate_policy(policy)
            else:
                metrics = evaluator.evaluate_policy(policy)
        self._saved_checkpoint = self._create_checkpoint(policy, metrics)
        return self._saved_checkpoint

    def _isolate_evaluation(self) -> AbstractContextManager[None]:
        """Keep an environment under evaluation off the global generators of a user's agent."""
        return preserve_global_generators() if self.job.recipe.agent else nullcontext()

    def _create_checkpoint(self, policy: Policy, metrics: Row) -> Checkpoint:
        score = to_optional(metrics.get("score"))
        evaluation = {name: value for name, value in metrics.items() if name != "score"}
        episodes = int(self._origin.get("episodes", 0)) + self.episode_count
        updates = int(self._origin.get("updates", 0)) + self.update_count
        return Checkpoint(CheckpointInfo(episodes, updates, score, evaluation), policy)

    @contextmanager
    def _measure_time(self) -> Iterator[None]:
        started = perf_counter()
        if self.job.recipe.agent:  # a user's agent keeps numpy's defaults, as in their own loop
            yield
        else:
            # One thread is faster on matrices this small. Divergence is reported, not warned of.
            with (
                self._thread_pools.limit(limits=1, user_api="blas"),
                np.errstate(over="ignore", invalid="ignore"),
            ):
                yield
        self.seconds += perf_counter() - started
