"""What the `sweep` and `figure` commands share: progress, the text summary, JSON and `--out`."""

import atexit
import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import Any

import click
import numpy as np

from engine import InputError
from engine.arrays import Floats
from policies.core.plot import Plot, PlotSeries, PlotStatus, ValueTable
from policies.storage.output_paths import resolve_output_path
from policies.storage.plot_export import check_plot_options, check_plot_path, export_plot
from policies.storage.plot_options import PlotOptions
from policies.training.step_axis import StepAxisRequest
from policies.training.sweep_runner import PlotRequest, iterate_plots, start_plot_process
from tui.cli.agent_output import OutputRelay
from tui.cli.output import open_progress_bar, print_message, print_result, show_status
from tui.cli.terminal import handle_stop_signals, raise_interrupt
from tui.formats import format_duration

plot_output_option = click.option(
    "--out", metavar="FILE", help="Save the plot. FILE ends in .png, .svg or .csv."
)
x_axis_option = click.option(
    "--x-axis",
    type=click.Choice(("episodes", "steps")),
    help="Plot by episodes or by environment steps. Default: the unit of the runs' budget.",
)


def run_plot_command(
    request: PlotRequest,
    out: str | None,
    default_stem: str,
    options: PlotOptions,
    x_axis: str | None,
    *,
    force: bool,
    as_json: bool,
    input_paths: Iterable[Path] = (),
) -> None:
    path = None if out is None else resolve_output_path(out, f"{default_stem}.png")
    check_plot_options(options, path)
    if x_axis or not options.is_default:
        empty_plot = next(iterate_plots(request))  # this one precedes any work
        options.check_plot(empty_plot)
        request = _select_x_axis(request, empty_plot, x_axis)
    if path and check_plot_path(path, input_paths, force=force):
        print_message(f"Replacing {path}")
    atexit.register(gc.freeze)  # collecting numba's objects would delay the exit by 0.3 s
    has_user_agent = any(experiment.job.recipe.agent for experiment in request.experiments)
    plot = (_compute_in_process if has_user_agent else _compute_with_progress)(request)
    if path and (warning := export_plot(plot, path, options, force=force)):
        print_message(warning)
    lines = [*format_plot(plot), *[f"Saved {path}"] * bool(path)]
    print_result(as_json, _summarize_plot(plot) if as_json else {}, lines)


def _select_x_axis(request: PlotRequest, plot: Plot, x_axis: str | None) -> PlotRequest:
    """Return `request`, whose own axes are those of `plot`, with the unit `x_axis`."""
    label = plot.panels[0].x_label if plot.panels else "absent"
    if x_axis in (None, f"{label.lower()}s"):
        return request
    if label == "Episode":
        return StepAxisRequest(request)
    if label == "Step":
        raise InputError("--x-axis episodes needs runs whose budget is a number of episodes")
    raise InputError(f"--x-axis needs learning curves, and this plot's x axis is {label}")


def _compute_with_progress(request: PlotRequest) -> Plot:
    interrupted = Event()

    def record_interrupt() -> None:
        interrupted.set()  # LLVM's callbacks can swallow the exception
        raise KeyboardInterrupt

    with handle_stop_signals(record_interrupt), closing(iterate_plots(request)) as plots:
        next(plots)
        with show_status(
            "Loading and compiling, which is slow only on first use", delay_seconds=1.5
        ):
            plot = next(plots)
        with open_progress_bar() as show_progress:
            while plot.status != PlotStatus.FINISHED:
                if interrupted.is_set():
                    raise KeyboardInterrupt
                show_progress(plot.progress, f"{plot.progress:.0%} of the runs done".__str__)
                plot = next(plots)
    return plot


def _compute_in_process(request: PlotRequest) -> Plot:
    """Compute `request` in a child process, which can be stopped even in an endless loop."""
    process = start_plot_process(request)
    try:
        with (
            handle_stop_signals(raise_interrupt),
            open_progress_bar() as show_progress,
            closing(OutputRelay(process.output)) as relay,
        ):
            while not process.is_finished:
                process.poll(0.02)
                relay.print_new_lines()
                progress = process.result.progress if process.result else 0.0
                show_progress(progress, f"{progress:.0%} of the runs done".__str__)
    finally:
        process.kill()
    if process.error:
        raise process.error
    assert process.result
    return process.result


def _summarize_plot(plot: Plot) -> dict[str, Any]:
    data: dict[str, Any] = {
        "title": plot.title,
        "caption": plot.caption,
        "notes": plot.notes,
        "seconds": plot.seconds,
        "series": [
            {
                "panel": panel,
                "label": label,
                "x": [int(each) if each.is_integer() else each for each in x.tolist()],
                "y": _to_json(y),
                "low": _to_json(y - margin),
                "high": _to_json(y + margin),
                "runs": run_count,
            }
            for panel, label, x, y, margin, run_count, _ in plot.series
        ],
    }
    if plot.tables:
        data["values"] = _to_json(
            np.vstack([each.values for each in plot.tables if each.is_result])
        )
        data["tables"] = [
            {
                "panel": table.name,
                "rows": table.row_labels,
                "columns": table.column_labels,
                "values": _to_json(table.values),
                "greedy_actions": table.actions or None,
            }
            for table in plot.tables
        ]
    return data


def _to_json(values: Floats) -> Any:
    """Convert `values` to lists, with None for NaN and infinity, which JSON lacks."""
    return np.where(np.isfinite(values), values.astype(object), None).tolist()  # type: ignore[call-overload]


def format_plot(plot: Plot) -> Iterator[str]:
    yield plot.title
    yield from click.wrap_text(plot.caption).splitlines()
    for table in plot.tables:
        yield from ("", table.name, *_format_value_table(table))
    for panel in plot.panels:
        all_series = plot.get_series(panel)
        is_curve = all(series.final for series in all_series)
        header = (
            ["first", "lowest", "highest", "last tenth"]
            if is_curve
            else ["lowest", "at", "highest", "at"]
        )
        rows = [[each.label, *_format_series(each)] for each in all_series]
        yield from ("", panel.name, *_align_columns([["", *header], *rows]))
    yield ""
    for note in plot.notes:
        yield from click.wrap_text(note).splitlines()
    yield f"Computed in {format_duration(plot.seconds)}"


def _format_series(series: PlotSeries) -> list[str]:
    x, y = series.x, series.y
    if np.isnan(y).all():
        return ["-"] * 4
    lowest, highest = np.nanargmin(y), np.nanargmax(y)
    if series.final is None:
        return [_format_number(each) for each in (y[lowest], x[lowest], y[highest], x[highest])]
    mean, margin = series.final
    final = _format_number(mean) + f" ± {_format_number(margin, 2)}" * bool(np.isfinite(margin))
    return [*map(_format_number, (y[0], y[lowest], y[highest])), final]


def _format_number(value: float, digits: int = 3) -> str:
    if np.isnan(value):
        return "-"
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value:z.{digits}g}"


def _format_value_table(table: ValueTable) -> list[str]:
    """Return the lines of the values of `table`, followed by its greedy actions, if any."""
    values = [[f"{value:z.2f}" for value in row] for row in table.values]
    rows = [
        [label, *cells]
        for block in (values, table.actions)
        for label, cells in zip(table.row_labels, block, strict=False)
    ]
    if table.actions:
        rows.insert(len(values), [""] * len(rows[0]))
    return _align_columns([["", *table.column_labels], *rows])


def _align_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return `rows` as lines, with the first column left-aligned and the rest right-aligned."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", label.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for label, *cells in rows
    ]
