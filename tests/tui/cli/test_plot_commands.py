"""The `sweep` and `figure` commands, and the files that they write."""

import csv
import io
import re
import signal
import subprocess
from pathlib import Path

import matplotlib
import pytest
from matplotlib.figure import Figure

from policies.course.figures import run_figure
from policies.course.figures.catalog import FIGURES
from policies.storage.plot_export import export_plot
from policies.training.sweep import run_sweep
from tests.support import COMMAND, TIMEOUT_SECONDS

SHORT_SWEEP = "sweep tictactoe --episodes 5 --seeds 2"
ENDLESS_SWEEP = "sweep tictactoe --episodes 100000000"


def read_rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_sweep_gives_the_same_series_as_json_csv_and_from_python(run_command):
    data = run_command(
        f"{SHORT_SWEEP} --recipe book,fast --json --out a.csv --vary", "step-size = 0.1, 1"
    )
    plot = run_sweep("tictactoe", "book,fast", {"step_size": [0.1, 1]}, seeds=2, episodes=5)
    assert data["seconds"] > 0
    assert [series["label"] for series in data["series"]] == [
        f"{recipe} step_size={value}" for recipe in ("book", "fast") for value in (0.1, 1)
    ]
    for actual, expected in zip(data["series"], plot.series, strict=True):
        assert (actual["panel"], actual["x"]) == ("Return per training episode", [1, 2, 3, 4, 5])
        assert actual["y"] == expected.y.tolist()
        rows = [row for row in read_rows("a.csv") if row["label"] == actual["label"]]
        for column in ("x", "y", "low", "high"):
            assert [float(row[column]) for row in rows] == actual[column]


def test_a_figure_gives_its_series_in_the_books_order(run_command):
    data = run_command("figure 2.2 --runs 3 --episodes 20 --seed 1 --json --out .")
    assert [(series["panel"], series["label"]) for series in data["series"]] == [
        (panel, f"ε = {epsilon}")
        for panel in ("Average reward", "Optimal action (%)")
        for epsilon in (0, 0.01, 0.1)
    ]
    expected = run_figure("2.2", runs=3, episodes=20, seed=1).series
    assert [each["y"] for each in data["series"]] == [each.y.tolist() for each in expected]
    assert Path("figure-2.2.png").read_bytes().startswith(b"\x89PNG")


def test_a_value_table_is_given_as_json_csv_image_and_text(run_command):
    values = run_command("figure 4.1 --json --out a.csv")["values"]
    assert [round(value) for value in values[0]] == [0, -14, -20, -22]
    last_table = read_rows("a.csv")[-16:]
    assert [float(row["value"]) for row in last_table] == [each for row in values for each in row]
    assert last_table[1]["greedy_actions"] == "←"
    assert "0.00  -14.00  -20.00  -22.00" in run_command("figure 4.1 --out a.svg")
    assert "-14.00" in Path("a.svg").read_text(encoding="utf-8")


def test_a_parameter_study_is_summarized_by_its_best_settings(run_command):
    text = run_command("figure 2.6 --runs 2 --episodes 10 --out a.png")
    assert re.search(r"lowest +at +highest +at\n  ε-greedy", text)


def test_figures_and_their_settings_are_listed(run_command):
    assert [each["id"] for each in run_command("list --json")["figures"]] == list(FIGURES)
    assert "example-6.6  SARSA and Q-learning on the cliff" in run_command("list")
    settings = run_command("figure 8.5 --steps 100 --settings --json")["settings"]
    assert (settings["steps"], settings["planning_steps"]) == (100, 50)


def test_one_seed_has_no_band(run_command):
    [series] = run_command("sweep tictactoe --episodes 2 --seeds 1 --json")["series"]
    assert series["low"] == series["high"] == [None, None]


def test_a_sweep_prints_a_summary(run_command):
    text = run_command("sweep maze --maze spiral --recipe q-learning --episodes 20 --metric score")
    assert "Sweep on spiral" in text
    assert all(word in text for word in ("Score", "last tenth", "q-learning"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--vary epsilon", "--vary takes NAME=X,Y"),
        ("--vary epsilon=0.1,many", "epsilon must be a number from 0 to 1, not 'many'"),
        ("--vary colour=red", "has no setting 'colour'"),
        ("--recipe fast,slow", "has no recipe 'slow'"),
        ("--seeds 0", "seeds must be a whole number from 1 to 100,000"),
        ("--out a.pdf --force", "must end in .png, .svg or .csv"),
    ],
)
def test_bad_input_is_refused_before_any_work(run_command, arguments, message):
    assert message in run_command(f"{ENDLESS_SWEEP} {arguments}", status=2)


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.CSV"])
def test_only_our_own_file_is_replaced_without_force(run_command, name):
    path, image = Path(name), io.BytesIO()
    if path.suffix == ".CSV":
        image.write(b"panel,label,x,y\r\n")
    else:
        Figure().savefig(image, format=path.suffix[1:])
    path.write_bytes(image.getvalue())
    assert "is not a plot of rlbook-tui" in run_command(f"{ENDLESS_SWEEP} --out {name}", status=2)
    assert path.read_bytes() == image.getvalue()
    run_command(f"{SHORT_SWEEP} --out {name} --force")
    first = path.read_bytes()
    run_command(f"{SHORT_SWEEP} --out {name} --seed 9")
    assert f"Replacing {name}" in run_command.stderr
    assert image.getvalue() != first != path.read_bytes()


def test_an_export_neither_uses_nor_changes_the_callers_matplotlib_settings():
    plot = run_sweep("tictactoe", seeds=2, episodes=5)
    export_plot(plot, "default.svg")
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        before = dict.copy(matplotlib.rcParams)
        export_plot(plot, "custom.svg")
        assert dict.copy(matplotlib.rcParams) == before
    assert Path("custom.svg").read_bytes() == Path("default.svg").read_bytes()


def test_ctrl_c_stops_a_sweep_within_a_run_and_writes_nothing():
    command = [COMMAND, *ENDLESS_SWEEP.split(), "--out", "a.png"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("of the runs done" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT_SECONDS) == 130
        assert "Traceback" not in process.stderr.read()
    assert not Path("a.png").exists()
