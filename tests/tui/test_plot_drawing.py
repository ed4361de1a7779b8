"""Sweeps and figures on a `Canvas`, from data that is written out here."""

import numpy as np
import pytest

from policies.core.plot import Plot, PlotPanel, PlotSeries, ValueTable
from tui.drawing.canvas import Canvas
from tui.drawing.plot_lines import create_x_scale, create_y_scale, draw_line_panels
from tui.drawing.plot_tables import draw_value_tables
from tui.theme import DARK, get_palette

RETURN, STEPS = PlotPanel("Return", "Episode"), PlotPanel("Steps", "Episode")


def create_series(y, label="only", panel=RETURN, x=None, margin=0.0):
    """A learning curve, or with `x` a parameter study."""
    y, final = np.array(y, float), None if x else (0, 0)
    x = np.array(x or range(1, len(y) + 1), float)
    return PlotSeries(panel.name, label, x, y, np.full(len(y), margin), 10, final)


def render(draw, content, size=(76, 16), page_index=0):
    canvas = Canvas(*size, get_palette(DARK))
    page_count = draw(canvas, content, page_index)
    return ["".join(segment.text for segment in row) for row in canvas.get_rows()], page_count


def render_lines(*series, panels=(RETURN,), **options):
    return render(draw_line_panels, Plot("", "", panels, series), **options)


def get_dot_columns(line):
    return [x for x, character in enumerate(line) if "⠀" < character <= "⣿"]


def test_a_line_is_at_the_height_of_its_tick_and_its_band_spans_the_margin():
    panel = RETURN._replace(y_limits=(0, 100))
    lines, _ = render_lines(create_series([40] * 50, margin=20), panels=(panel,), size=(76, 24))
    rows = {int(line[:5]): y for y, line in enumerate(lines) if "┤" in line}
    assert [y for y, line in enumerate(lines) if get_dot_columns(line)] == [rows[40]]
    shaded = [y for y, line in enumerate(lines) if "···" in line]
    assert abs(shaded[0] - rows[60]) <= 1
    assert abs(shaded[-1] - rows[20]) <= 1
    assert lines[0].split() == ["A", "only"]
    assert lines[rows[40]].endswith("A")


def test_logarithmic_axes_space_equal_ratios_equally():
    panel = PlotPanel("Return", "α", log_x=True, log_y=True)
    series = [create_series([100, 1000, 10_000], x=[1 / 16, 1 / 2, 4])]
    x_scale, y_scale = create_x_scale(panel, series, 8), create_y_scale(panel, series, 8)
    assert x_scale.normalize_values([1 / 16, 1 / 2, 4]) == pytest.approx([0, 0.5, 1])
    assert y_scale.normalize_values([100, 1000, 10_000]) == pytest.approx([0, 0.5, 1])
    assert " ".join(map(x_scale.label, x_scale.ticks)) == "1/16 1/8 1/4 1/2 1 2 4"


@pytest.mark.parametrize("middle", [np.nan, 5000])
def test_a_value_that_is_unknown_or_beyond_the_limits_leaves_a_gap(middle):
    panel = RETURN._replace(y_limits=(0, 10))
    lines, _ = render_lines(create_series([5] * 20 + [middle] * 20 + [5] * 20), panels=(panel,))
    columns = {x for line in lines for x in get_dot_columns(line)}
    assert {15, 65} <= columns
    assert 41 not in columns


@pytest.mark.parametrize(
    "y",
    [[3], [0, 0, 0], [np.nan] * 3, [1, np.inf, 2], [1e-12, 2e-12], [1e30, -1e30], [1e6, 1e6 + 1]],
)
@pytest.mark.parametrize("log_y", [False, True])
def test_degenerate_data_still_has_axes(y, log_y):
    lines, _ = render_lines(create_series(y, margin=np.nan), panels=(RETURN._replace(log_y=log_y),))
    assert any("┤" in line for line in lines)
    assert lines[-1].strip() == "Episode"


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((76, 16), [["Return"], ["Steps"]]),
        ((110, 16), [["Return", "Steps"]]),
        ((76, 40), [["Return", "Steps"]]),
    ],
)
def test_panels_share_a_page_where_there_is_room(size, expected):
    series = create_series([1, 2]), create_series([3, 4], panel=STEPS)
    for page_index, names in enumerate(expected):
        lines, count = render_lines(
            *series, panels=(RETURN, STEPS), size=size, page_index=page_index
        )
        assert count == len(expected)
        assert [name for name in ("Return", "Steps") if name in "".join(lines)] == names


def test_a_long_curve_is_averaged_but_keeps_an_early_spike():
    y = [4, 6] * 500
    y[10] = 10
    lines, _ = render_lines(create_series(y), panels=(RETURN._replace(y_limits=(0, 10)),))
    assert get_dot_columns(lines[2])
    assert sum(50 in get_dot_columns(line) for line in lines) <= 2
    assert "smoothed over 13 points" in lines[1]


def test_a_long_legend_says_how_many_series_it_leaves_out():
    lines, _ = render_lines(*(create_series([n, n], f"epsilon={n}") for n in range(100)))
    text = " ".join(lines)
    assert f"… {100 - text.count('epsilon=')} more" in text


@pytest.mark.parametrize("size", [(76, 14), (110, 40)])
def test_every_number_and_action_of_every_table_is_on_some_page(size):
    labels, values = tuple(map(str, range(10))), -np.arange(100).reshape(10, 10) / 100
    actions = (("H",) * 10,) * 4 + (("S",) * 10,) * 6
    tables = [ValueTable(f"table {n}", values, labels, labels, actions=actions) for n in range(4)]
    page_count = render(draw_value_tables, tables, size)[1]
    pages = [render(draw_value_tables, tables, size, index)[0] for index in range(page_count)]
    text = " ".join(line for lines in pages for line in lines)
    assert all(text.count(f"table {n}") == 1 for n in range(4))
    assert all(text.count(f"-.{n:02}") == 4 for n in range(1, 100))
    assert (text.count("H"), text.count("S")) == (160, 240)
