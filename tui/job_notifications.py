"""Telling the user of a run that failed, diverged or could not be saved."""

from policies.runs.run import StopReason
from policies.training.messages import CANCELLED_BEFORE_START, JobFailed
from policies.training.pool import JobHandle
from tui.formats import DIVERGED, format_sentence
from tui.screens.shared.page import Page
from tui.services import AppServices


def report_job_problem(app: AppServices, handle: JobHandle) -> None:
    result = handle.result
    if isinstance(result, JobFailed):
        if isinstance(app.screen, Page) and app.screen.shows_failure(handle):
            return
        # An agent's failure can start with a name, whose case must stay.
        cause = result.cause if handle.job.recipe.agent else format_sentence(result.cause)
        app.show_notification(cause, is_error=result.cause != CANCELLED_BEFORE_START)
    elif result and result.save_error:
        app.show_notification(
            f"{format_sentence(result.save_error)} It is in memory; ctrl+s saves it elsewhere.",
            is_error=True,
        )
    elif result and result.run.info.stop_reason == StopReason.DIVERGED:
        app.show_notification(DIVERGED, is_error=True)
