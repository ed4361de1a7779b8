"""The commands that import other programs' files, and export curves."""

from pathlib import Path

import click

from engine import InputError
from policies.core.gym_arguments import EnvKwargs
from policies.policy_file import read_run, write_run
from policies.storage.csv_export import CURVE_EXPORT, export_csv
from policies.storage.importers import import_files
from policies.storage.output_paths import check_output_path, resolve_output_path
from policies.storage.plot_export import (
    IMAGE_SUFFIXES,
    check_plot_options,
    check_plot_path,
    export_plot,
)
from policies.storage.plot_options import PlotOptions
from policies.storage.run_plot import X_LABELS, create_run_plot
from policies.storage.run_store import POLICY_FILE, create_run_name, create_run_path, find_run_path
from policies.training.sweep import split_list
from tui.cli.options import (
    add_image_options,
    env_arg_option,
    force_option,
    format_examples,
    json_option,
    policy_output_option,
)
from tui.cli.output import print_message, print_result
from tui.evaluation_text import describe_evaluation
from tui.formats import format_percent


@click.command(
    "import",
    epilog=format_examples(
        "import gridworld.pt --mode static --out mine.safetensors",
        "import policy_first.bin policy_second.bin --out table.safetensors",
        "import q.npy --environment gym:FrozenLake-v1 --out q.safetensors",
        "import q.csv --environment gym:FrozenLake-v1 --env-arg is_slippery=False",
        "import ppo.zip --environment lunar-lander",
    ),
)
@click.argument("files", nargs=-1, required=True, type=Path, metavar="FILE...")
@policy_output_option
@force_option
@click.option(
    "--mode",
    type=click.Choice(("static", "player", "random")),
    default="random",
    show_default=True,
    help="The boards that a network was trained on, which give its saved score.",
)
@click.option("--environment", metavar="ID", help="The environment of a Q-table or network.")
@env_arg_option
@json_option
def import_policy(
    files: tuple[Path, ...],
    out: str | None,
    force: bool,
    mode: str,
    environment: str | None,
    env_kwargs: EnvKwargs,
    as_json: bool,
) -> None:
    """Make a policy of a Q-table, a network, or tic-tac-toe tables."""
    path = None if out is None else resolve_output_path(out, create_run_name("imported"))
    replaces_file = path and check_output_path(path, POLICY_FILE, files, force=force)
    run, notes, mode_scores = import_files(files, mode, environment, env_kwargs)
    info = run.info
    if path is None:
        variant = info.create_task().variant if info.gym else ""
        path = create_run_path(f"{(variant or info.environment).replace('/', '-')}-imported")
    if replaces_file:
        print_message(f"Replacing {path}")
    write_run(run, path)

    score = "" if info.score is None else f" with score {format_percent(info.score)}"
    lines = [
        f"A {info.environment_spec.label} policy{score}" + f" in mode {mode}" * bool(mode_scores)
    ]
    data: dict[str, object] = {
        "policy": str(path),
        "game": info.environment,
        "score": info.score,
        "notes": notes,
    }
    if mode_scores:
        scores = ", ".join(f"{name} {format_percent(each)}" for name, each in mode_scores.items())
        lines.append(f"Scores by mode: {scores}; --mode says which it was trained on")
        data["scores"] = mode_scores
    elif info.environment != "tictactoe":
        lines.append(f"Greedy policy: {describe_evaluation(info.evaluation)}")
    data |= info.evaluation
    lines += notes
    print_result(as_json, data, [*lines, f"Saved {path}"])


@click.command(
    "export",
    epilog=format_examples(
        "export a.safetensors b.safetensors --out curves.csv",
        "export a.safetensors --out curve.png",
        "export a b --out curves.svg --x-axis steps --smooth 10 --ylim -500,0",
        "export a --out health.png --metric entropy,explained_variance",
    ),
)
@click.argument("policies", nargs=-1, required=True, metavar="POLICY...")
@click.option(
    "--out",
    required=True,
    metavar="PATH",
    help="A .csv, .png or .svg file, or a directory for curves.csv.",
)
@click.option(
    "--metric",
    "metrics",
    metavar="A,B",
    multiple=True,
    help="The columns of the CSV to draw, each in a panel. Default: the return or the score.",
)
@click.option(
    "--x-axis",
    type=click.Choice(tuple(X_LABELS)),
    help="What the image's x axis counts. Default: the unit of the runs' budget.",
)
@add_image_options
@force_option
def export_curves(
    policies: tuple[str, ...],
    out: str,
    metrics: tuple[str, ...],
    x_axis: str | None,
    smooth: str,
    xlim: str,
    ylim: str,
    force: bool,
) -> None:
    """Write the training curves of policies as CSV or as an image."""
    input_paths = [find_run_path(name) for name in policies]
    runs = [read_run(input_path) for input_path in input_paths]
    path = resolve_output_path(out, "curves.csv")
    check_plot_options(options := PlotOptions.parse(smooth, xlim, ylim), path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        plot = create_run_plot(runs, split_list(",".join(metrics).replace("-", "_")), x_axis or "")
        if check_plot_path(path, input_paths, force=force):
            print_message(f"Replacing {path}")
        if warning := export_plot(plot, path, options, force=force):
            print_message(warning)
    elif metrics or x_axis:
        raise InputError("--metric and --x-axis apply to .png and .svg; a CSV has every column")
    else:
        if check_output_path(path, CURVE_EXPORT, input_paths, force=force):
            print_message(f"Replacing {path}")
        export_csv(runs, path)
    print_result(False, {}, [f"Saved {path}"])
