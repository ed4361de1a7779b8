"""Runs exported as images, and the smoothing, limits and step axis of every exported plot."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from policies.storage.plot_options import compute_moving_average
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import save_run

SWEEP = "sweep cliff-walking --recipe q-learning --episodes 8 --seeds 1 --json"


@pytest.fixture(scope="module")
def finished_run():
    trainer = Trainer(Job.from_names("cliff-walking", "q-learning", episodes=8))
    while not trainer.stop_reason:
        trainer.advance()
    return trainer.get_run()


@pytest.fixture
def metrics(finished_run):
    save_run(finished_run, Path("a.safetensors"))
    return {name: values[1:] for name, values in finished_run.metrics.items()}


@pytest.fixture
def figures(monkeypatch):
    """The figures that would have been saved."""
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    return figures


def test_a_moving_average_is_centered_and_skips_unknown_values():
    means = compute_moving_average(np.array([1, 3, 8, np.nan, 6]), 3)
    np.testing.assert_array_equal(means, [2, 4, 5.5, np.nan, 6])
    assert compute_moving_average(np.array([1.0, 3]), 10**30).tolist() == [2, 2]


def test_a_run_is_exported_as_an_image_that_the_next_export_replaces(metrics, run_command):
    run_command("export a.safetensors --out curve.png")
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")
    run_command("export a.safetensors --out curve.png --smooth 2")
    assert "Replacing" in run_command.stderr


def test_the_options_reach_every_panel(metrics, figures, run_command):
    run_command(
        "export a.safetensors --out a.svg --metric episode-return,episode_steps --x-axis steps "
        "--smooth 3 --xlim 0, --ylim -5000,900"
    )
    returns, lengths = figures[0].axes
    x, y = lengths.lines[0].get_data()
    assert x.tolist() == np.cumsum(metrics["episode_steps"]).tolist()
    assert y[1] == pytest.approx(metrics["episode_steps"][:3].mean())
    assert returns.get_ylim() == lengths.get_ylim() == (-5000, 900)
    assert returns.get_xlim()[0] == 0
    assert returns.get_xlim()[1] >= x[-1]


def test_a_sweeps_step_axis_sums_the_lengths_of_its_episodes(metrics, figures, run_command):
    (series,) = run_command(f"{SWEEP} --x-axis steps --out a.png --xlim 0,5000")["series"]
    assert series["x"] == metrics["steps"].tolist()
    assert series["y"] == metrics["episode_return"].tolist()
    assert figures[0].axes[0].get_xlim() == (0, 5000)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--smooth 0", "smooth must be a whole number of at least 1, not 0"),
        ("--smooth 0.9", "smooth must be a whole number of points, not '0.9'"),
        ("--xlim 5", "xlim takes LOW,HIGH"),
        ("--ylim 3,3", "ylim must have LOW below HIGH"),
        ("--ylim nan,1", "ylim must be finite"),
        ("--xlim 9,", "xlim leaves out every point; they lie from"),
        ("--metric entropy", "no run has the metric 'entropy'; choose from"),
        ("--smooth 2 --out a.csv", "only to a plot saved as .png or .svg"),
        ("--x-axis steps --out a.csv", "a CSV has every column"),
        ("--out a.pdf", ".png or .svg"),
    ],
)
def test_a_bad_option_of_export_is_refused(metrics, run_command, arguments, message):
    assert message in run_command(f"export a.safetensors --out a.png {arguments}", status=2)
    assert not Path("a.png").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("figure 2.6 --smooth 5 --out a.png", "x axis is a setting"),
        ("figure 2.6 --xlim 0,1 --out a.png", "logarithmic"),
        ("figure 2.6 --x-axis steps", "needs learning curves"),
        ("figure 4.1 --ylim 0,1 --out a.png", "only tables"),
        ("figure 2.2 --smooth 5", "only to a plot saved as .png or .svg"),
        ("sweep pendulum --x-axis episodes", "budget is a number of episodes"),
        ("sweep gridworld --recipe value-iteration --x-axis steps", "counts no environment steps"),
        ("export table --x-axis steps --out a.png", "has recorded no steps"),
    ],
)
def test_an_option_that_does_not_suit_the_plot_is_refused(table, run_command, line, message):
    assert message in run_command(line, status=2)
