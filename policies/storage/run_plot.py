"""The training curves of saved runs as a `Plot`, with a line for each run."""

from collections.abc import Sequence

import numpy as np

from engine import InputError
from policies.core.plot import Plot, PlotPanel, PlotSeries
from policies.runs.comparison import get_measure, get_measure_label, list_measures
from policies.runs.run import Run

X_LABELS = {"episodes": "Episode", "steps": "Environment step", "seconds": "Seconds"}


def create_run_plot(runs: Sequence[Run], metrics: Sequence[str] = (), x_name: str = "") -> Plot:
    """Plot each of `metrics` in a panel, by the counter `x_name`. Both have defaults."""
    has_step_budget = all(run.info.settings.get("steps") for run in runs)
    x_name = x_name or ("steps" if has_step_budget else "episodes")
    for run in runs:
        if not np.nan_to_num(get_measure(run.metrics, x_name)).any():
            raise InputError(f"{run.info.name} has recorded no {x_name} to plot by")
    measures = list_measures([(run.info, run.metrics) for run in runs])
    if has_step_budget and "episode_return" in measures:  # these scores soon stay at 100%
        measures.insert(0, "episode_return")
    columns = (
        name for run in runs for name, each in run.metrics.items() if np.isfinite(each).any()
    )
    choices = [name for name in dict.fromkeys([*measures, *columns]) if name not in X_LABELS]
    panels, series, notes = [], [], []
    for metric in dict.fromkeys(metrics or choices[:1]):
        if metric not in choices:
            raise InputError(f"no run has the metric {metric!r}; choose from {', '.join(choices)}")
        label = "log₁₀ of the loss" if metric == "log_loss" else get_measure_label(metric)
        panels.append(panel := PlotPanel(label[0].upper() + label[1:], X_LABELS[x_name]))
        for run in runs:
            x, y = run.metrics[x_name], get_measure(run.metrics, metric)
            is_known = np.isfinite(x + y)
            if is_known.any():
                x, y = x[is_known], y[is_known]
                final = float(y[x >= 0.9 * x[-1]].mean()), np.nan
                series.append(PlotSeries(panel.name, run.info.name, x, y, y * np.nan, 1, final))
            else:
                notes.append(f"{run.info.name} has no {label}.")
    titles = dict.fromkeys(f"{it.info.recipe} on {it.info.environment_spec.label}" for it in runs)
    title = ", ".join(titles) if len(titles) < 3 else "Training curves"
    return Plot(title, "", tuple(panels), tuple(series), notes=tuple(notes))
