"""The app, in a real pseudo-terminal."""

import os
import shutil
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil

from benchmarks.measuring import BenchmarkRow, format_spread, measure_alternately, run_command
from benchmarks.stopwatch import time_key_to_repaint, time_until_text
from engine.mazes.generators import generate_maze
from policies.core.files import get_data_directory
from policies.mazes.files import write_maze
from policies.storage.run_store import list_runs
from tests.support import COMMAND
from tests.tui.terminal import Terminal

UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")
TRAIN, WATCH, PLAY, RACE, RUNS = "\x1bOQ", "\x1bOR", "\x1bOS", "\x1b[15~", "\x1b[17~"
LARGE = (160, 48)
WARM_UP_SECONDS = 10  # the app's worker loads torch and numba meanwhile
FALL_SECONDS = 0.4  # after which a Connect Four agent starts to search
AGENTS = ("maze", "maze --recipe planner", "tictactoe")  # so that no screen trains its own
SCREENS = (  # how to get there, its landmark, keys to press by turns, and what they toggle
    ("Train", TRAIN, "Training episodes", (UP, DOWN), "›mode"),
    ("Watch", WATCH, "best possible", (RIGHT, LEFT), "Step 1"),
    ("Play", PLAY, "you are X", ("v",), "values for X"),
    ("Race", RACE, "Level 1", ("f",), "░"),
    ("Runs", RUNS, "Runs ·", ("t", "tt"), "by time"),
)

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self): yield Static("Settings")
Empty().run()
"""


def _wait_seconds(terminal: Terminal, seconds: float) -> None:
    """Wait for `seconds` while reading `terminal`, since an app blocks on a full buffer."""
    deadline = perf_counter() + seconds
    terminal.drain_until(lambda: perf_counter() > deadline)


def _time_launch(text: str, *arguments: str, program: str = COMMAND) -> float:
    started = perf_counter()
    with Terminal(*arguments, program=program) as terminal:
        return time_until_text(terminal, text, started)


def measure_launch() -> Iterator[BenchmarkRow]:
    for name, text in (
        ("First frame, against an empty Textual app", "F2 Train"),
        ("  the whole Train screen", "Settings"),
    ):
        ours, empty = measure_alternately(
            lambda _, text=text: _time_launch(text),
            lambda _: _time_launch("Settings", "-c", EMPTY_APP, program=sys.executable),
            rounds=15,
        )
        detail = f"ours {format_spread(ours, ' s')}, empty {format_spread(empty, ' s')}"
        yield BenchmarkRow(name, median(ours) / median(empty), "x", detail, at_most=2)

    times = []
    for _ in range(7):
        shutil.rmtree(get_data_directory(), ignore_errors=True)
        times.append(_time_launch("level 1 of", "play"))
    name = "`play` from an empty folder to a trained opponent"
    yield BenchmarkRow(name, median(times), " s", format_spread(times, " s"), at_most=1.5)


def _get_newest_run_seconds() -> float:
    """Return the newest run's wall-clock time, from the end of its imports to its last save."""
    path, info = list_runs().entries[0]
    return path.stat().st_mtime - info.created.timestamp()


def measure_app_training() -> Iterator[BenchmarkRow]:
    def train_in_app(_: int) -> float:
        with Terminal(size=LARGE) as terminal:
            terminal.wait_for_text("Settings")
            terminal.send(" ")
            terminal.drain_until(lambda: b"Saved as" in terminal.output)
        return _get_newest_run_seconds()

    def train_by_command(_: int) -> float:
        run_command("train maze")
        return _get_newest_run_seconds()

    app, line = measure_alternately(train_in_app, train_by_command, rounds=9)
    detail = f"app {format_spread(app, ' s')}, command {format_spread(line, ' s')}"
    name = "Training in the app, against the command line"
    yield BenchmarkRow(name, median(line) / median(app), "x", detail, at_least=0.9)


def measure_warm_start() -> Iterator[BenchmarkRow]:
    first_points, perfect_agents = [], []
    for _ in range(5):
        with Terminal() as terminal:
            terminal.wait_for_text("Settings")
            _wait_seconds(terminal, WARM_UP_SECONDS)
            started = perf_counter()
            terminal.send(" ")
            first_points.append(time_until_text(terminal, "% · shortest routes", started))
            terminal.drain_until(lambda: b"Saved as" in terminal.output)
            perfect_agents.append(perf_counter() - started)
    detail = format_spread(first_points, " s")
    yield BenchmarkRow(
        "Space to the first point of the curve", max(first_points), " s", detail, at_most=0.3
    )
    yield BenchmarkRow(
        "  to a perfect maze agent",
        median(perfect_agents),
        " s",
        format_spread(perfect_agents, " s"),
    )


def _measure_95th_percentile(name: str, times: list[float], at_most: float) -> BenchmarkRow:
    return BenchmarkRow(
        name, quantiles(times, n=20)[-1], " ms", format_spread(times, " ms"), at_most=at_most
    )


def _time_screen_changes(terminal: Terminal, rounds: int) -> list[float]:
    return [time_key_to_repaint(terminal, key, text) for _, key, text, _, _ in SCREENS * rounds]


def measure_keys() -> Iterator[BenchmarkRow]:
    for line in AGENTS:
        run_command(f"train {line}")
    with Terminal(size=LARGE) as terminal:
        terminal.wait_for_text("Settings")
        terminal.send(f"{UP}{RIGHT}")  # expand the other settings
        terminal.wait_for_text("epsilon floor")
        terminal.send(f"{DOWN * 2}{RIGHT}{UP * 2}{LEFT}")  # no `until`, and collapse them again
        terminal.wait_for_text("settings*")
        terminal.send(f"{UP * 4}9000000{UP} ")  # a long run
        terminal.wait_for_text("● training ")
        for name, key, landmark, presses, text in SCREENS:
            terminal.send(key)
            terminal.wait_for_text(landmark)
            times = [
                time_key_to_repaint(terminal, each, text) for each in islice(cycle(presses), 60)
            ]
            yield _measure_95th_percentile(
                f"Key to repaint in training, 95th centile: {name}", times, 50
            )
        yield _measure_95th_percentile(
            "  changing screens", _time_screen_changes(terminal, rounds=12), 120
        )
        assert "● training" in terminal.text


def measure_editor() -> Iterator[BenchmarkRow]:
    run_command("train maze --recipe planner")
    write_maze(generate_maze("rooms", 16, 16), path := get_data_directory() / "maze.txt")
    with Terminal("watch", str(path), size=LARGE) as terminal:
        terminal.wait_for_text("best possible")
        terminal.send(f"e{UP * 16}{LEFT * 16}{DOWN * 8}{RIGHT * 8}")
        terminal.wait_for_text("Editing")
        times = [time_key_to_repaint(terminal, "w", "(unsaved)") for _ in range(40)]
    yield _measure_95th_percentile("An edit at 16x16 to its new route, 95th centile", times, 100)


def measure_runs_screen() -> Iterator[BenchmarkRow]:
    first, *_ = (run_command(f"train {line}")["policy"] for line in AGENTS)
    for copy in range(500 - len(AGENTS)):
        shutil.copy(first, get_data_directory() / f"{copy}.safetensors")
    os.sync()  # or the first launch would share the disk with 800 MB of our own copying
    times, changes = [], []
    for _ in range(5):
        with Terminal(size=LARGE) as terminal:
            terminal.wait_for_text("Settings")
            _wait_seconds(terminal, 1)
            times.append(time_key_to_repaint(terminal, RUNS, "1 of 500", burst=0.5))
            changes += _time_screen_changes(terminal, rounds=4)[
                len(SCREENS) :
            ]  # once each has opened
    yield BenchmarkRow(
        "Opening Runs with 500 runs", max(times), " ms", format_spread(times, " ms"), at_most=300
    )
    yield _measure_95th_percentile("  changing screens, 95th centile", changes, 120)


def measure_idle_and_quit() -> Iterator[BenchmarkRow]:
    with Terminal("play") as terminal:
        terminal.wait_for_text("level 1 of")
        _wait_seconds(terminal, 2)
        processes = [psutil.Process(terminal.child.pid), *terminal.list_descendants()]
        before = sum(sum(each.cpu_times()[:2]) for each in processes)
        _wait_seconds(terminal, 10)
        used = sum(sum(each.cpu_times()[:2]) for each in processes) - before
    yield BenchmarkRow("CPU of an idle app", 100 * used / 10, "%", at_most=1)

    times = []
    for _ in range(5):
        with Terminal() as terminal:
            terminal.wait_for_text("Settings")
            terminal.send(" ")
            terminal.wait_for_text("left")
            times.append(_time_quit(terminal))
    yield BenchmarkRow(
        "Quitting in the middle of a run", max(times), " s", format_spread(times, " s"), at_most=1
    )


def _time_quit(terminal: Terminal) -> float:
    started = perf_counter()
    terminal.send("\x11")
    assert terminal.wait_for_exit() == 0
    return perf_counter() - started


def measure_connect_four_play() -> Iterator[BenchmarkRow]:
    first_moves, quits = [], []
    for delay in (0, 2, 12):  # to quit while both processes compile, and while one trains
        shutil.rmtree(get_data_directory(), ignore_errors=True)
        with TemporaryDirectory() as cache:
            started = perf_counter()
            with Terminal("play", "connect-four", "--second", XDG_CACHE_HOME=cache) as terminal:
                first_moves.append(time_until_text(terminal, "last: ●", started))
                terminal.send("v")
                _wait_seconds(terminal, delay)
                quits.append(_time_quit(terminal))
    name = "Connect Four from an empty folder and a cold cache to its first move"
    yield BenchmarkRow(name, max(first_moves), " s", format_spread(first_moves, " s"), at_most=10)

    # The top level searches for each of its moves, while the levels are being rated.
    policy = run_command("train connect-four --episodes 50000")["policy"]
    with Terminal("play", "--policy", policy, size=LARGE) as terminal:
        terminal.wait_for_text("level 7 of")
        times = []
        for column in "1234567" * 6:
            terminal.send(f"n{column}")
            _wait_seconds(terminal, FALL_SECONDS)
            # By its bytes, since parsing the frames of the falling disc takes longer than they do.
            terminal.output.clear()
            started = perf_counter()
            terminal.send("w")
            terminal.drain_until(lambda: b"Tuples that weigh most" in terminal.output)
            times.append(1000 * (perf_counter() - started))
            terminal.send("w" * 4)
            _wait_seconds(terminal, FALL_SECONDS)
        quits.append(_time_quit(terminal))
    yield _measure_95th_percentile("  key to repaint while it thinks, 95th centile", times, 50)
    yield BenchmarkRow(
        "  quitting meanwhile", max(quits), " s", format_spread(quits, " s"), at_most=1
    )


ALL = (
    measure_launch,
    measure_app_training,
    measure_warm_start,
    measure_keys,
    measure_editor,
    measure_runs_screen,
    measure_idle_and_quit,
    measure_connect_four_play,
)
