"""Running the jobs of the `train` command, and reporting their results."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from statistics import median
from threading import Event
from typing import Any, NamedTuple

from engine.environments.interfaces import BaseTask
from policies.core.code_errors import UserCodeError
from policies.core.metrics import (
    Row,
    get_outcome_counts,
    get_row,
    is_score_at_odds,
    to_fractions,
    to_optional,
)
from policies.runs.run import Run, StopReason
from policies.storage.locks import lock_file
from policies.training.autosave import Autosave
from policies.training.hints import find_hints
from policies.training.job import Job
from policies.training.messages import CANCELLED_BEFORE_START, JobFailed, JobFinished
from policies.training.pool import AGENT_KILLED, WORKER_DIED, WorkerPool
from policies.training.trainer import Trainer
from tui.cli.agent_output import MAX_CHARACTERS, OutputRelay
from tui.cli.destinations import Destination, SaveResult, commit_run, reserve_destination
from tui.cli.output import (
    ExitStatus,
    open_progress_bar,
    print_error,
    print_message,
    print_result,
    print_text,
    show_status,
)
from tui.cli.terminal import handle_stop_signals
from tui.evaluation_text import (
    ENDING_METRICS,
    describe_ending,
    describe_policy,
    describe_return,
    describe_score,
)
from tui.formats import DIVERGED, format_count, format_duration, format_percent


class _JobResult(NamedTuple):
    run: Run
    destination: Destination
    save: SaveResult
    hints: Sequence[str]


class _Outcome(NamedTuple):
    results: list[_JobResult]
    failures: Sequence[JobFailed]
    was_interrupted: bool


def train_one(job: Job, destination: Destination, as_json: bool) -> ExitStatus:
    if job.recipe.agent:
        outcome = _train_in_workers([job], [destination])
    else:
        with redirect_stdout(sys.stderr):  # for what a user's environment prints
            outcome = _train_in_this_process(job, destination)
    status = _report_problems(outcome)
    for result in outcome.results:
        if result.save.path:
            lines = [
                f"{_format_status(job, get_row(result.run.metrics, -1))}, "
                f"in {format_duration(result.run.info.seconds)}",
                describe_policy(result.run.info.evaluation),
                *(f"Hint: {hint}" for hint in result.hints),
                f"Saved {result.save.path}",
            ]
            print_result(as_json, _summarize_result(result), lines)
    return status


def train_over_seeds(
    jobs: Sequence[Job], destinations: Sequence[Destination], as_json: bool
) -> ExitStatus:
    outcome = _train_in_workers(jobs, destinations)
    status = _report_problems(outcome)
    if summaries := [_summarize_result(each) for each in outcome.results if each.save.path]:
        _print_seed_summaries(summaries, as_json)
    return status


def _train_in_this_process(job: Job, destination: Destination) -> _Outcome:
    interrupted = Event()
    with reserve_destination(destination), ExitStack() as autosave_lock:
        autosave_lock.enter_context(lock_file(destination.autosave_path))
        trainer = Trainer(job)
        autosave = Autosave(trainer, destination.autosave_path)
        if trainer.can_compile:
            with show_status("Compiling, once for each algorithm"):
                trainer.compile_loop()
        with handle_stop_signals(interrupted.set):
            try:
                with open_progress_bar() as show_progress:
                    while not (trainer.stop_reason or interrupted.is_set()):
                        # Before the update, so that the final status is only in the result.
                        show_progress(
                            trainer.progress, lambda: _format_status(job, trainer.get_row())
                        )
                        trainer.advance()
                        autosave.save_if_due()
            finally:
                finished = JobFinished(autosave.save_run(), autosave.error)
                autosave_lock.close()  # `commit_run` may delete the autosave
                save = commit_run(finished, destination)
    result = _JobResult(finished.run, destination, save, find_hints(trainer, finished.run))
    return _Outcome([result], [], interrupted.is_set())


def _train_in_workers(jobs: Sequence[Job], destinations: Sequence[Destination]) -> _Outcome:
    pool, interrupted = WorkerPool(), Event()
    with ExitStack() as reservations, handle_stop_signals(interrupted.set):
        for destination in destinations:
            reservations.enter_context(reserve_destination(destination))
        handles = [
            pool.submit_job(job, destination.autosave_path)
            for job, destination in zip(jobs, destinations, strict=True)
        ]
        relays = [OutputRelay(handle.output, MAX_CHARACTERS // len(jobs)) for handle in handles]

        def describe_progress() -> str:
            if len(jobs) > 1:
                return f"{len(jobs) - len(pool.handles)} of {len(jobs)} seeds done"
            report = handles[0].report
            return _format_status(jobs[0], report.now) if report else "starting"

        try:
            with open_progress_bar() as show_progress:
                while pool.handles and not interrupted.is_set():
                    pool.poll(0.05)
                    for relay in relays:
                        relay.print_new_lines()
                    progress = sum(handle.progress for handle in handles) / len(jobs)
                    show_progress(progress, describe_progress)
        finally:
            pool.close()
            results = [
                _JobResult(result.run, destination, commit_run(result, destination), result.hints)
                for handle, destination in zip(handles, destinations, strict=True)
                if isinstance(result := handle.result, JobFinished)
            ]

    for relay in relays:
        relay.close()
    failures = [each.result for each in handles if isinstance(each.result, JobFailed)]
    failures = [each for each in dict.fromkeys(failures) if each.cause != CANCELLED_BEFORE_START]
    return _Outcome(results, failures, interrupted.is_set())


def _print_seed_summaries(summaries: list[dict[str, Any]], as_json: bool) -> None:
    keys = ("episodes", "steps", "updates", "score", "seconds", "mean_return", "optimal_return")
    medians: dict[str, Any] = {
        key: None if summaries[0][key] is None else median(each[key] for each in summaries)
        for key in (*keys, *(key for key in ENDING_METRICS if key in summaries[0]))
    }
    ranked = sorted(summaries, key=lambda each: (each["score"] or 0, each["mean_return"] or 0))
    worst, best = ranked[0], ranked[-1]
    lines = [
        f"seed {summary['seed']}: {_format_result(summary)} "
        f"in {format_duration(summary['seconds'])}, {summary['policy']}"
        for summary in summaries
    ]
    lines.append(f"Median {_format_result(medians)}")
    if best["score"] is not None:
        lines[-1] += f"; scores {format_percent(worst['score'])} to {format_percent(best['score'])}"
    hints = [f"Seed {each['seed']}: {hint}" for each in summaries for hint in each["hints"]]
    lines += hints
    score_range = {"score_min": worst["score"], "score_max": best["score"]}
    data = {"policy": best["policy"], **medians, **score_range, "hints": hints, "runs": summaries}
    print_result(as_json, data, lines)


def _format_result(summary: dict[str, Any]) -> str:
    return_text = "" if is_score_at_odds(summary) else describe_return(summary)
    return ", ".join(filter(None, (describe_score(summary), return_text, describe_ending(summary))))


def _get_outcome_rates(task: BaseTask, row: Row) -> dict[str, float]:
    fractions = to_fractions(get_outcome_counts(row))
    return {name: fractions[index] for index, name in task.outcome_names.items()}


def _format_status(job: Job, row: Row) -> str:
    rates = _get_outcome_rates(job.task, row).items()
    outcomes = ", ".join(f"{name} {rate:.2f}" for name, rate in rates)
    prefix = f"{score.capitalize()}, " if (score := describe_score(row)) else ""
    if not job.recipe.algorithm.samples_episodes:
        return prefix + format_count(int(row["episodes"]), "sweep")
    return f"{prefix}{format_count(int(row['episodes']), 'episode')} ({outcomes})"


def _summarize_result(result: _JobResult) -> dict[str, Any]:
    info, last_row = result.run.info, get_row(result.run.metrics, -1)
    rates = _get_outcome_rates(info.create_task(), last_row)
    return {
        "policy": str(result.save.path),
        "episodes": info.episodes,
        "steps": None if (steps := to_optional(last_row["steps"])) is None else int(steps),
        "updates": info.updates,
        "score": info.score,
        "mean_return": None,
        "optimal_return": None,
        **info.evaluation,
        "episode_return": to_optional(last_row["episode_return"]),
        "episode_steps": to_optional(last_row["episode_steps"]),
        "seconds": info.seconds,
        "seed": info.seed,
        "ending": info.stop_reason.value,
        "hints": list(result.hints),
        "rates": {name.lower().replace(" ", "_"): rate for name, rate in rates.items()},
    }


def _report_problems(outcome: _Outcome) -> ExitStatus:
    """Print failures, divergence and files that were not replaced, and return the status."""
    results, failures, was_interrupted = outcome
    has_died = any(each.cause.startswith((WORKER_DIED, AGENT_KILLED)) for each in failures)
    if failures and not results and not has_died:  # every worker refused its job
        raise UserCodeError(failures[0].cause, failures[0].traceback)
    for failure in failures:
        print_text(failure.traceback)
        print_error(failure.cause)
    for _, destination, save, _ in results:
        if save.error:
            print_error(save.error)
        if destination.replaces_file and save.path != destination.output_path:
            print_message(f"{destination.output_path} was not replaced")
    if has_diverged := any(each.run.info.stop_reason == StopReason.DIVERGED for each in results):
        print_message(f"Diverged. {DIVERGED}")
    if was_interrupted and all(each.save.path for each in results):
        return ExitStatus.INTERRUPTED
    has_failed = failures or has_diverged or any(each.save.error for each in results)
    return ExitStatus.FAILED if has_failed else ExitStatus.SUCCESS
