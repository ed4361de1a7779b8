"""Draws a `Plot` with matplotlib. It avoids pyplot, so the caller's backend stays as it is."""

import io
import textwrap
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from numpy.typing import NDArray

from policies.core.plot import Plot, PlotPanel, PlotSeries, ValueTable
from policies.storage.plot_fonts import select_fonts
from policies.storage.plot_options import PlotOptions

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
LINE_STYLES = ("-", "--", ":", "-.")  # one for each pass through `COLORS`
MARKERS = "osD^v<>PX*"
MAX_LEGEND_ROWS_INSIDE = 5
MAX_SMALL_TABLE_CELLS = 25
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "legend.fontsize": 9,
    "svg.hashsalt": "fixed",  # the same plot gives the same bytes
    "text.parse_math": False,
}


def render_image(
    plot: Plot, options: PlotOptions, image_format: str, creator: str
) -> tuple[bytes, str | None]:
    """Return `plot` as a "png" or "svg" `image_format`, with `creator` in its metadata.

    Also return the warning that is written under the plot if some characters have no font.
    """
    plot = options.adjust_plot(plot)
    metadata = (
        {"Software": creator} if image_format == "png" else {"Creator": creator, "Date": None}
    )
    with matplotlib.style.context(["default", _STYLE]):
        figure = _draw_tables(plot.tables) if plot.tables else _draw_panels(plot)
        for axes in figure.axes if plot.panels else ():
            axes.set(xlim=options.xlim, ylim=options.ylim)  # None keeps an end as it is
        title = figure.suptitle(plot.title)
        artists, paragraphs = figure.findobj(Text), [plot.caption, *plot.notes]
        fonts = select_fonts([*(artist.get_text() for artist in artists), *paragraphs])
        for artist in artists:
            artist.set(text=fonts.escape_text(artist.get_text()), fontfamily=fonts.families)
        if len(fonts.families) == 1:  # matplotlib logs a warning for a fallback with no bold face
            title.set_fontweight("bold")
        width = int(figure.get_figwidth() * 14)
        lines = [
            line
            for paragraph in (*paragraphs, fonts.warning or "")
            for line in textwrap.wrap(fonts.escape_text(paragraph), width)
        ]
        figure.supxlabel("\n".join(lines), fontsize=8.5, color="0.3", fontfamily=fonts.families)
        image = io.BytesIO()
        figure.savefig(image, format=image_format, dpi=150, metadata=metadata)
    return image.getvalue(), fonts.warning


def _draw_panels(plot: Plot) -> Figure:
    count = len(plot.panels)
    height = max(2.2 + 2.8 * count, 1.5 + 0.19 * len(plot.series))  # room for a long legend
    figure = Figure((8.5, height), layout="constrained")
    for index, panel in enumerate(plot.panels):
        _draw_panel(figure.add_subplot(count, 1, index + 1), panel, plot.get_series(panel))
    return figure


def _draw_panel(axes: Axes, panel: PlotPanel, all_series: list[PlotSeries]) -> None:
    styles = cycle((color, style) for style in LINE_STYLES for color in COLORS)
    for series, (color, style), marker in zip(all_series, styles, cycle(MARKERS)):
        x, y, margin = series.x, series.y, series.margin
        axes.plot(
            x,
            y,
            color=color,
            linestyle=style,
            linewidth=1.2,
            marker=marker if series.final is None or len(x) == 1 else "",
            markersize=3.5,
        )
        axes.fill_between(x, y - margin, y + margin, color=color, alpha=0.18, linewidth=0)
    labels = [series.label for series in all_series]
    if panel.reference:
        label, height = panel.reference
        axes.axhline(height, color="0.4", linestyle="--", linewidth=1)
        labels.append(label)
    if panel.log_x:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_locator(LogLocator(2, numticks=20))
        axes.xaxis.set_major_formatter(lambda x, _: f"1/{1 / x:g}" if x < 1 else f"{x:g}")
    else:
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.10g}"))
    if panel.log_y:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 4)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:,g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    if panel.y_limits:
        axes.set_ylim(panel.y_limits)
    axes.set(xlabel=panel.x_label, ylabel=panel.name)
    axes.grid(alpha=0.25)
    if all_series:
        _draw_legend(axes, labels, is_outside=len(all_series) > MAX_LEGEND_ROWS_INSIDE)


def _draw_legend(axes: Axes, labels: list[str], *, is_outside: bool) -> None:
    """Draw a legend that names the lines of `axes`, in order, with `labels`."""
    position: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    # The labels are set afterwards, since matplotlib would omit one that starts with "_".
    legend = axes.legend(axes.get_lines(), [""] * len(labels), **(position if is_outside else {}))
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _draw_tables(tables: tuple[ValueTable, ...]) -> Figure:
    is_small = tables[0].values.size <= MAX_SMALL_TABLE_CELLS
    columns = min(3 if is_small else 2, len(tables))
    rows = -(-len(tables) // columns)
    width = max(7.5 / columns, 3.3 if is_small else 5)
    height = width * (0.75 if tables[0].actions else 0.6) + 0.3
    figure = Figure((width * columns, height * rows + 1), layout="constrained")
    values = np.array([table.values for table in tables])
    for index, table in enumerate(tables):
        axes = figure.add_subplot(rows, columns, index + 1)
        _draw_table(axes, table, values.min(), values.max())
    return figure


def _draw_table(axes: Axes, table: ValueTable, low: float, high: float) -> None:
    axes.imshow(table.values, cmap="viridis", vmin=low, vmax=high, aspect="auto")
    for (row, column), value in np.ndenumerate(table.values):
        actions = table.actions[row][column] if table.actions else ""
        axes.text(
            column,
            row,
            f"{value:z.2f}\n{actions}".strip(),
            color="black" if value > 0.45 * low + 0.55 * high else "white",
            fontsize=10 if table.values.size <= MAX_SMALL_TABLE_CELLS else 7.5,
            horizontalalignment="center",
            verticalalignment="center",
        )
    if table.actions and table.values.size > MAX_SMALL_TABLE_CELLS:
        _draw_policy_boundary(axes, np.array(table.actions))
    axes.set_xticks(range(len(table.column_labels)), table.column_labels)
    axes.set_yticks(range(len(table.row_labels)), table.row_labels)
    axes.set(title=table.name, xlabel=table.column_title, ylabel=table.row_title)
    axes.spines[:].set_visible(False)


def _draw_policy_boundary(axes: Axes, actions: NDArray[np.str_]) -> None:
    """Draw a line on `axes` between neighboring cells whose `actions` differ."""
    rows, columns = np.nonzero(actions[1:] != actions[:-1])
    axes.hlines(rows + 0.5, columns - 0.5, columns + 0.5, color="white", linewidth=2)
    rows, columns = np.nonzero(actions[:, 1:] != actions[:, :-1])
    axes.vlines(columns + 0.5, rows - 0.5, rows + 0.5, color="white", linewidth=2)
