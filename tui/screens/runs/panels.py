"""The drawing functions of the Runs screen's panels."""

import math
from collections.abc import Mapping
from dataclasses import replace
from statistics import median

from engine import InputError
from engine.settings import SettingSpec, Value, format_value
from policies.core.checkpoint import CheckpointInfo
from policies.core.gym_arguments import format_env_value
from policies.core.metrics import find_position, is_score_at_odds
from policies.recipes import Recipe, list_recipes
from policies.runs.comparison import find_differing_settings, get_measure_label, summarize_curves
from policies.runs.run import RunInfo
from policies.storage.run_store import RunEntry
from tui.drawing.canvas import Canvas, truncate_text, wrap_text
from tui.drawing.chart import PERCENT_SCALE, Scale, Series, draw_chart, fit_scale
from tui.drawing.plot_lines import get_series_badge
from tui.evaluation_text import describe_ending, describe_evaluation, format_return
from tui.formats import format_change, format_percent, format_sentence, format_setting
from tui.screens.runs.run_list import RunListState, describe_maze


def draw_curves(state: RunListState, canvas: Canvas) -> None:
    by_time, measure = state.x_name == "seconds", state.get_measure()
    name = get_measure_label(measure)
    unit = "step" if state.x_name == "steps" else _get_episode_unit(state.plotted_entries)
    canvas.title = f"{name[0].upper()}{name[1:]} by {'time' if by_time else unit}"
    if not state.entries:
        empty_message = "No runs yet. Whatever you train is saved here. Press w for a sweep."
        canvas.write_notice(empty_message if state.is_loaded else "Reading the runs…")
        return
    series = []
    for index, group in enumerate(state.group_experiments()):
        runs = [state.get_metrics(entry.path) for entry in _deduplicate_seeds(group)]
        readable = [each for each in runs if not isinstance(each, InputError)]
        if line := summarize_curves(readable, state.x_name, measure):
            label, foreground = get_series_badge(index, canvas.palette)
            band = (line.low, line.high) if len(readable) > 1 else None
            series.append(Series(line.x, line.median, foreground, label, band))
            if band:
                canvas.subtitle = "median and range"
    if not series:
        canvas.write_notice("No curve was recorded.")
        return
    is_fraction = measure in ("score", "win_rate")
    scale = PERCENT_SCALE if is_fraction else replace(fit_scale(series), clips=True)
    if measure == "log_loss":
        low = math.floor(min(min(each.band[0] if each.band else each.y) for each in series))
        high = math.ceil(max(max(each.band[1] if each.band else each.y) for each in series))
        scale = Scale(
            low, high + (high - low) % 2 + 2 * (high == low), lambda power: f"1e{power:.0f}"
        )
    marks = [
        (
            find_position(metrics, state.x_name, change.episodes),
            format_change(change.setting, change.value, _get_specs(info)),
        )
        for path, info in state.plotted_entries
        for change in info.changes
        if not isinstance(metrics := state.get_metrics(path), InputError)
    ]
    draw_chart(canvas, series, "seconds" if by_time else f"{unit}s", scale, marks)


def _find_recipe(info: RunInfo) -> Recipe | None:
    return list_recipes(info.environment_spec).get(info.recipe)


def _get_specs(info: RunInfo) -> Mapping[str, SettingSpec]:
    return recipe.specs if (recipe := _find_recipe(info)) else {}


def _get_episode_unit(entries: list[RunEntry]) -> str:
    """Return "sweep" if all `entries` are of dynamic programming, and otherwise "episode"."""
    recipes = [_find_recipe(info) for _, info in entries]
    is_planning = all(recipe and not recipe.algorithm.samples_episodes for recipe in recipes)
    return "sweep" if recipes and is_planning else "episode"


def draw_legend(state: RunListState, canvas: Canvas) -> None:
    """Draw each line's runs with the settings that differ, or all settings of a single line."""
    palette, groups = canvas.palette, state.group_experiments()
    canvas.title = "What differs" if len(groups) > 1 else "Settings"
    tables = _list_legend_settings(groups)
    rows_per_group, y = max(2, canvas.height // max(1, len(groups))), 0
    for index, (group, settings) in enumerate(zip(groups, tables, strict=True)):
        if y >= canvas.height:
            break
        label, foreground = get_series_badge(index, canvas.palette)
        canvas.write_text(0, y, label, palette.background, foreground, bold=True)
        text = canvas.create_window(2, y, height=rows_per_group)
        text.write_text(
            0, 0, truncate_text(_format_heading(group), text.width), foreground, bold=True
        )
        curve = state.get_metrics(group[0].path)
        if isinstance(curve, InputError):
            row_count = text.write_paragraph(1, format_sentence(curve), palette.error)
        else:
            top = text.write_paragraph(1, group[0].info.origin)
            result = _describe_group(group)
            # The result is left out where it would hide a difference between runs.
            if (
                len(groups) == 1
                or top + len(settings) + len(wrap_text(result, text.width)) <= text.height
            ):
                top = text.write_paragraph(top, result, palette.accent)
            if len(groups) > 1 and top + len(settings) > text.height:
                specs = _get_specs(group[0].info)
                labels = [format_setting(name, value, specs) for name, value in settings.items()]
                row_count = _draw_abbreviated_settings(text, top, labels)
            else:
                row_count = _draw_settings(text, top, settings)
        if row_count > text.height:
            text.write_text(0, text.height - 1, " " * text.width * (text.height > 2))
            text.write_right(
                text.height - 1,
                f" … {row_count - text.height + (text.height > 2)} more",
                palette.muted,
            )
        y += min(row_count, rows_per_group)


def _list_legend_settings(groups: list[list[RunEntry]]) -> list[dict[str, Value]]:
    """Return the maze and settings that differ among `groups`; for a single group, all of them."""
    infos = [group[0].info for group in groups]
    if len(groups) == 1:
        arguments = {name: format_env_value(value) for name, value in infos[0].env_kwargs.items()}
        tables: list[dict[str, Value]] = [{**arguments, **infos[0].settings}]
        if len(groups[0]) > 1:
            tables[0].pop("seed", None)
    else:
        tables = find_differing_settings(infos)
    mazes = {(info.layout, describe_maze(info)) for info in infos if describe_maze(info)}
    shows_maze = len(mazes) > 1 or len(groups) == 1
    return [
        {"maze": maze, **table} if shows_maze and (maze := describe_maze(info)) else table
        for info, table in zip(infos, tables, strict=True)
    ]


def _draw_settings(canvas: Canvas, top: int, settings: dict[str, Value]) -> int:
    for y, (name, value) in enumerate(settings.items(), top):
        end = canvas.write_text(0, y, name.replace("_", " "), canvas.palette.muted)
        canvas.write_right(y, truncate_text(format_value(value), canvas.width - end - 1))
    return top + len(settings)


def _draw_abbreviated_settings(canvas: Canvas, top: int, labels: list[str]) -> int:
    """Write `labels` as one list in the rows from `top`, and return the row after it."""
    row_count = max(1, canvas.height - top)
    lines = wrap_text(", ".join(labels), canvas.width)
    lines[row_count - 1 :] = [truncate_text(" ".join(lines[row_count - 1 :]), canvas.width)]
    return canvas.write_paragraph(top, " ".join(lines))


def _deduplicate_seeds(group: list[RunEntry]) -> list[RunEntry]:
    """Return one run of `group` for each seed, since a repeated seed repeats its curve."""
    return list({entry.info.seed: entry for entry in group}.values())


def _get_median_result(group: list[RunEntry]) -> CheckpointInfo:
    """Return the final evaluation of the run in `group`, or of the median one of its seeds."""
    results = [entry.info.final_checkpoint for entry in _deduplicate_seeds(group)]
    return sorted(results, key=lambda result: result.rank)[len(results) // 2]


def _describe_group(group: list[RunEntry]) -> str:
    """Describe the median result of `group`, without a return that its heading gives."""
    metrics = _get_median_result(group).metrics
    has_return_heading = len(_deduplicate_seeds(group)) > 1 and is_score_at_odds(metrics)
    return describe_ending(metrics) if has_return_heading else describe_evaluation(metrics)


def _format_heading(group: list[RunEntry]) -> str:
    infos = [entry.info for entry in _deduplicate_seeds(group)]
    if len(infos) == 1:
        return infos[0].name
    if is_score_at_odds(metrics := _get_median_result(group).metrics):
        return f"{len(infos)} seeds, return {format_return(metrics['mean_return'])}"
    scores = [info.score for info in infos if info.score is not None]
    return f"{len(infos)} seeds" + (f", median {format_percent(median(scores))}" if scores else "")
