"""The drawing functions of the Train screen's panels."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from textual.color import Color

from engine.settings import format_value
from policies.core.metrics import (
    OUTCOME_METRICS,
    get_outcome_counts,
    get_recent_outcomes,
    get_row,
    is_score_at_odds,
    to_fractions,
)
from policies.core.update_trace import UpdateTrace
from policies.recipes import Recipe
from policies.runs.run import StopReason
from policies.training.messages import JobFailed
from tui.drawing.bars import draw_bar, draw_log_sparkline
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.chart import PERCENT_SCALE, Scale, draw_chart
from tui.drawing.learning_curve import draw_learning_curve
from tui.evaluation_text import describe_ending, describe_error, describe_return
from tui.formats import (
    format_compact,
    format_count,
    format_duration,
    format_percent,
    format_sentence,
    sanitize_text,
)
from tui.screens.train.run_controller import FULL_SPEED, RunController
from tui.screens.train.setup import TrainingSetup

DrawFunction = Callable[[TrainingSetup, RunController, Canvas], None]


_CURVE_TITLES = {
    "rms_error": "RMS error",
    "approximate_kl": "Approximate KL",
    "episode_steps": "Steps per episode",
}
_CURVE_SUBJECTS = {
    "episode_steps": "the length of each training episode",
    "return": "the sum of an episode's rewards",
    "rms_error": "how far its values are from the true ones",
}
_HEALTHY_METRICS = {
    "entropy": "How random the policy is. Healthy: it falls slowly, and not at once.",
    "approximate_kl": "How far an update moves the policy. Healthy: mostly below 0.03.",
    "clip_fraction": "The share of ratios beyond the clip. Healthy: about 0.05 to 0.3.",
    "explained_variance": "How much of the returns the critic predicts. Healthy: it nears 1.",
    "temperature": "The weight of entropy against reward. Healthy: it falls, then levels off.",
}


def _get_episode_unit(setup: TrainingSetup) -> str:
    return setup.view.episode_unit if setup.job.recipe.algorithm.samples_episodes else "sweep"


def draw_curve(
    setup: TrainingSetup, controller: RunController, measure: str, canvas: Canvas
) -> None:
    metrics, recipe, unit = controller.metrics, setup.job.recipe, _get_episode_unit(setup)
    unit = "step" if setup.job.config.steps else unit
    meaning = recipe.environment.describe_score(setup.job.task)
    if "prediction" in recipe.algorithm.requires:  # its policy is fixed, so it has no score
        measure = "rms_error" if measure == setup.view.default_measure else "return"
    elif measure == "episode_steps" and not recipe.algorithm.samples_episodes:
        measure = "return"
    canvas.title = _CURVE_TITLES.get(measure, measure.replace("_", " ").capitalize())
    if not (metrics and controller.report):
        subject = _CURVE_SUBJECTS.get(measure, f"its score: {meaning}")
        message = (
            "Starting…"
            if controller.is_running
            else f"Press space to train. The curve is {subject}."
        )
        scale = PERCENT_SCALE if measure == "score" else Scale(label=lambda _: "")
        draw_chart(canvas, [], f"{unit}s", scale)
        canvas.create_window(7, 0, height=canvas.height - 1).write_notice(message)
        return
    row = get_row(metrics, -1)
    if measure == "rms_error":
        canvas.title = describe_error(row)
    elif measure == "episode_steps":
        canvas.subtitle = describe_ending(row)
    elif measure == "score" and math.isnan(row["score"]):
        canvas.write_notice("This task has no score. y plots the return.")
        return
    elif measure == "score":
        canvas.title = f"Score {format_percent(row['score'])} · {meaning}"
        canvas.subtitle = describe_return(row)
        if is_score_at_odds(row):
            canvas.subtitle = f"the curve: {meaning}, {format_percent(row['score'])}"
            canvas.title = describe_return(row).capitalize()
        elif row.get("truncation_rate") == 1 or row["goal_rate"] == 0:
            canvas.subtitle = describe_ending(row)
    elif measure != "return":  # the learner's own
        canvas.title += f" {row[measure]:.3g}"
        if advice := _HEALTHY_METRICS.get(measure):
            canvas = canvas.create_window(
                0, canvas.write_paragraph(0, advice, canvas.palette.muted)
            )
    else:
        canvas.title = describe_return(row).capitalize() or canvas.title
        score = "" if math.isnan(row["score"]) else f"score {format_percent(row['score'])}"
        canvas.subtitle = describe_ending(row) or score
    marks, evaluated_episodes = controller.list_change_marks(), controller.report.evaluated_episodes
    draw_learning_curve(canvas, metrics, measure, marks, unit, evaluated_episodes)


def draw_loss(setup: TrainingSetup, controller: RunController, canvas: Canvas) -> None:
    name, metrics = setup.job.recipe.algorithm.loss_name, controller.metrics
    losses = metrics["loss"][metrics["loss"] > 0].tolist() if metrics else []
    canvas.title = f"{name} {losses[-1]:.2g}" if losses else name
    canvas.subtitle = "log scale"
    if losses:
        draw_log_sparkline(canvas, losses, canvas.palette.secondary)
    else:
        has_no_errors = setup.job.recipe.agent and metrics and metrics["updates"][-1]
        canvas.write_notice(
            "Return the TD error from update to see it"
            if has_no_errors
            else "How far predictions miss their targets"
        )


def _draw_sweeps(controller: RunController, canvas: Canvas) -> None:
    """Draw the counts of sweeps and backups, since dynamic programming has no episodes."""
    canvas.title, y = "Sweeps of the model", 0
    if metrics := controller.metrics:
        row, y = get_row(metrics, -1), 1
        canvas.write_text(0, 0, format_count(int(row["episodes"]), "sweep"), bold=True)
        canvas.write_right(0, f"{format_compact(row['updates'])} backups")
    hint = "To see values spread, press - three times before space, and v."
    canvas.write_paragraph(y, hint, canvas.palette.muted)


def draw_outcomes(setup: TrainingSetup, controller: RunController, canvas: Canvas) -> None:
    if not setup.job.recipe.algorithm.samples_episodes:
        _draw_sweeps(controller, canvas)
        return
    canvas.title, metrics = f"Training {setup.view.episode_unit}s", controller.metrics
    recent = total = [0] * len(OUTCOME_METRICS)
    if metrics:
        recent, total = get_recent_outcomes(metrics), get_outcome_counts(get_row(metrics, -1))
        if (step_count := metrics["episode_steps"][-1]) > 1:  # it may be NaN
            canvas.subtitle = f"lately {format_compact(step_count)} steps"
    colors = setup.view.get_outcome_colors(canvas.palette)
    draw_counters(canvas, setup.job.task.outcome_names, colors, recent, total)


def draw_policy(setup: TrainingSetup, controller: RunController, canvas: Canvas) -> None:
    canvas.title, report = "Policy", controller.report
    is_slow = controller.is_running and not controller.is_at_full_speed
    if report and not is_slow:
        report = replace(report, state=None, trace=None)
    if controller.is_running:
        setup.view.draw_training(canvas, report, controller.is_paused)
    else:
        setup.view.draw_preview(canvas, report)


def adapt_trace(trace: UpdateTrace, recipe: Recipe) -> UpdateTrace:
    """Remove from `trace` what `recipe` lacks: a sweep's action, and exploration without ε."""
    if not trace.step or "epsilon" in recipe.specs:
        return trace
    action = trace.step.action if recipe.algorithm.samples_episodes else ""
    return replace(trace, step=trace.step._replace(action=action, explored=None))


def draw_update_trace(setup: TrainingSetup, controller: RunController, canvas: Canvas) -> None:
    report, unit = controller.report, setup.view.trace_unit
    if report and report.trace:
        number = int(report.now["updates" if unit == "update" else "episodes"])
        canvas.title = (
            f"{unit.capitalize()} {number:,}" if controller.is_paused else f"A recent {unit}"
        )
        setup.view.draw_trace(canvas, adapt_trace(report.trace, setup.job.recipe))
    else:
        canvas.title = "One update"
        canvas.write_notice(
            "Starting…"
            if controller.is_running
            else "Press n to make one update at a time, and see its arithmetic."
        )


def draw_progress(setup: TrainingSetup, controller: RunController, canvas: Canvas) -> None:
    palette, canvas = canvas.palette, canvas.create_window(1, 0, canvas.width - 2)
    handle, metrics = controller.handle, controller.metrics
    update_rate, time_left = controller.estimate_rate_and_time_left()
    gauge = "▰" * (controller.speed + 1) + "▱" * (FULL_SPEED - controller.speed)
    canvas.write_right(
        1, f"speed {gauge}", palette.muted if controller.speed == FULL_SPEED else palette.warning
    )

    if handle and isinstance(handle.result, JobFailed):
        cause = handle.result.cause  # an agent's can start with a name, whose case must stay
        cause = f"✗ {cause}" if handle.job.recipe.agent else format_sentence(cause)
        canvas.write_text(0, 0, truncate_text(sanitize_text(cause), canvas.width), palette.error)
    elif result := controller.result:
        info = result.run.info
        location = "Kept in memory" if result.save_error else f"Saved as {info.name}"
        message = (
            f"{info.stop_reason.capitalize()} after {format_duration(info.seconds)}. {location}."
        )
        has_error = result.save_error or info.stop_reason == StopReason.DIVERGED
        icon, foreground = ("✗", palette.error) if has_error else ("✓", palette.success)
        if result.hints and not has_error:
            icon, foreground = "!", palette.warning
            message = f"It did not learn; h says why. {location}."
        canvas.write_text(
            0, 0, truncate_text(f"{icon} {message}", canvas.width), foreground, bold=True
        )
        update_rate = info.updates / max(info.seconds, 1e-3)
    else:
        state = "Loading" if handle else "Ready"
        if handle and handle.has_started:
            state = "Paused" if controller.is_paused else "Training"
        elif metrics:
            state = "Compiling"
        canvas.write_text(0, 0, state, palette.warning if state == "Paused" else None, bold=True)
        progress = handle.progress if handle else 0
        draw_bar(canvas.create_window(10, 0, canvas.width - 31, 1), progress, palette.primary)
        prefix = "at most " if setup.job.config.until else ""
        if not setup.job.recipe.algorithm.samples_episodes:
            canvas.write_right(0, "until it converges", palette.muted)
        elif time_left:
            canvas.write_right(0, f"{prefix}{format_duration(time_left)} left", palette.muted)
    if metrics:
        row = get_row(metrics, -1)
        statistics = [format_count(int(row["episodes"]), _get_episode_unit(setup))]
        if not math.isnan(row["epsilon"]):
            statistics.append(f"epsilon {format_value(round(row['epsilon'], 3))}")
        canvas.write_text(
            0, 1, " · ".join([*statistics, f"{format_compact(update_rate)} updates/s"])
        )


def draw_counters(
    canvas: Canvas,
    names: Mapping[int, str],
    colors: Sequence[Color],
    recent: Sequence[int],
    total: Sequence[int],
) -> None:
    """Draw each outcome's share of `recent` and `total`; if there is room, a bar and a count."""
    palette, is_wide = canvas.palette, canvas.width >= 48
    numbers = canvas.create_window(0, 0, canvas.width - 12 * is_wide)
    numbers.write_right(0, "recent    all", palette.muted)
    if is_wide:
        canvas.write_right(0, "count", palette.muted)
    for y, (index, name) in enumerate(names.items(), 1):
        foreground, count = colors[index], total[index]
        recent_fraction, total_fraction = to_fractions(recent)[index], to_fractions(total)[index]
        canvas.write_text(0, y, name, foreground)
        numbers.write_right(
            y, f"{recent_fraction:6.1%} {total_fraction:6.1%}" if sum(total) else "–      –"
        )
        if is_wide:
            draw_bar(
                numbers.create_window(14, y, numbers.width - 29, 1), recent_fraction, foreground
            )
            canvas.write_right(y, f"{count:,}")
