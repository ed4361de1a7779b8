"""The `figure` command."""

import click

from engine.settings import format_value
from policies.course.figures import FigureRequest, find_figure
from policies.course.figures.catalog import FIGURES
from policies.storage.plot_options import PlotOptions
from tui.cli.options import add_image_options, force_option, format_examples, json_option
from tui.cli.output import print_result
from tui.cli.plots import plot_output_option, run_plot_command, x_axis_option
from tui.cli.setting_options import create_options, parse_settings


@click.command(
    "figure",
    epilog=format_examples(
        "figure 2.2",
        "figure example-6.6 --epsilon 0.05 --runs 500 --out cliff.png",
        "figure 8.5 --settings",
    ),
)
@click.argument("id")
@plot_output_option
@add_image_options
@x_axis_option
@force_option
@json_option
@click.option(
    "--settings", "list_settings", is_flag=True, help="List the figure's settings and stop."
)
@create_options(spec for figure in FIGURES.values() for spec in figure.specs.values())
def reproduce_figure(
    id: str,
    out: str | None,
    smooth: str,
    xlim: str,
    ylim: str,
    x_axis: str | None,
    force: bool,
    as_json: bool,
    list_settings: bool,
    **setting_arguments: str | bool | None,
) -> None:
    """Reproduce a figure of Sutton and Barto's book.

    ID is one of those that `rlbook-tui list` shows, such as 2.2 or example-6.6. A figure takes the
    settings of its algorithms, except those that it compares.
    """
    figure = find_figure(id)
    request = FigureRequest(figure.id, parse_settings(figure.specs, setting_arguments))
    if list_settings:
        values = {name: spec.default for name, spec in figure.specs.items()}
        values |= request.changed_settings
        lines = [
            f"  {spec.label}: {format_value(values[name])} [{spec.limits}]"
            for name, spec in figure.specs.items()
        ]
        print_result(as_json, {"settings": values}, [figure.full_title, *lines])
    else:
        stem, options = f"figure-{figure.id}", PlotOptions.parse(smooth, xlim, ylim)
        run_plot_command(request, out, stem, options, x_axis, force=force, as_json=as_json)
