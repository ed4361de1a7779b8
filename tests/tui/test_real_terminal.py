"""The installed command, in processes of its own: quitting, being killed, and odd terminals."""

import os
import re
import signal
import subprocess
import sys
import time
from random import Random

import psutil
import pytest

from policies.policy_file import read_run
from policies.storage.run_store import list_runs
from tests.support import COMMAND, have_equal_weights, wait_until
from tests.tui.terminal import Terminal
from tui.theme import DARK, LIGHT

RIGHT, DOWN, CTRL_C, CTRL_Q = "\x1b[C", "\x1b[B", "\x03", "\x11"
ENDLESS = ["train", "tictactoe", "--recipe", "book", "--episodes", "100000000"]


def start_an_endless_run(terminal):
    terminal.wait_for_text("Settings")
    terminal.send(RIGHT)
    terminal.wait_for_text("step size")
    terminal.send(f"{DOWN}{DOWN}100000000 ")
    terminal.wait_until(lambda: re.search(r"\d,\d{3} episodes", terminal.text))


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("stop_method", [CTRL_Q, CTRL_C, signal.SIGTERM])
def test_quitting_mid_training_keeps_the_run_and_leaves_nothing_behind(stop_method):
    with Terminal() as terminal:
        start_an_endless_run(terminal)
        workers = terminal.list_descendants()
        terminal.send(stop_method) if isinstance(stop_method, str) else terminal.child.kill(
            stop_method
        )
        assert terminal.wait_for_exit() == 0
    assert workers
    wait_until(lambda: all(map(has_exited, workers)))
    for mode in (b"\x1b[?1049", b"\x1b[?1000"):  # the alternate screen and mouse reports
        assert terminal.output.rindex(mode + b"l") > terminal.output.rindex(mode + b"h")
    assert list_runs().entries[0].info.episodes >= 1000


@pytest.mark.parametrize("stop_method", [signal.SIGKILL, signal.SIGHUP])
def test_when_the_app_is_killed_its_run_is_saved_and_no_process_is_orphaned(stop_method):
    with Terminal() as terminal:
        start_an_endless_run(terminal)
        workers = terminal.list_descendants()
        # A closed window hangs up on every process of the terminal; a kill takes only the app.
        (os.killpg if stop_method == signal.SIGHUP else os.kill)(terminal.child.pid, stop_method)
        wait_until(lambda: all(map(has_exited, workers)))
    assert read_run(list_runs().entries[0].path).info.episodes >= 1000


def test_the_app_survives_resizes_during_training_and_the_death_of_its_worker():
    with Terminal() as terminal:
        start_an_endless_run(terminal)
        terminal.resize_window(20, 5)
        terminal.wait_for_text("small")
        terminal.resize_window(160, 48)
        terminal.wait_for_text("A recent game")
        terminal.resize_window(80, 24)
        terminal.wait_until(lambda: list_runs().entries)
        for worker in terminal.list_descendants():
            worker.kill()
        terminal.wait_for_text("The training process died")
        terminal.send("\t\t")
        terminal.wait_for_text("you are X")


def test_a_kill_in_the_middle_of_a_save_leaves_a_whole_file(table):
    save_loop_program = (
        "import pathlib, sys; from policies.policy_file import *\n"
        "path = pathlib.Path(sys.argv[1]); run = read_run(path); print(flush=True)\n"
        "while True: write_run(run, path)"
    )
    before, rng = read_run(table), Random(0)
    for _ in range(5):
        with subprocess.Popen(
            [sys.executable, "-c", save_loop_program, table], stdout=subprocess.PIPE
        ) as each:
            each.stdout.readline()
            time.sleep(rng.uniform(0.01, 0.05))
            each.kill()
        assert have_equal_weights(read_run(table).policy, before.policy)
    assert list_runs().problems == []


@pytest.mark.parametrize("options", [[], ["--seeds", "2"]])
def test_ctrl_c_on_a_command_keeps_what_was_learned(options):
    with Terminal(*ENDLESS, *options) as terminal:
        first_save = terminal.wait_until(lambda: list_runs().entries)[0]
        terminal.send(CTRL_C)
        assert terminal.wait_for_exit() == 130
    assert b"Traceback" not in terminal.output
    assert "━".encode() in terminal.output  # the progress bar
    assert read_run(first_save.path).info.episodes >= first_save.info.episodes > 0


def test_a_closed_pipe_is_quiet(table):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([COMMAND, "eval", table], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_closed_pipe_for_progress_keeps_what_was_learned():
    with subprocess.Popen([COMMAND, *ENDLESS], stderr=subprocess.PIPE) as process:
        process.stderr.close()
    assert list_runs().entries[0].info.episodes > 0


@pytest.mark.parametrize(
    "variables",
    [{"NO_COLOR": "1"}, {"TERM": "xterm", "COLORTERM": ""}, {"TEXTUAL_THEME": "ansi-dark"}],
)
def test_no_text_vanishes_without_color_or_with_sixteen(variables, planner, table):
    with Terminal("watch", **variables) as terminal:
        for landmark in ("best possible", "you are X", "Level 1", "Score by episode", "Settings"):
            terminal.wait_for_text(landmark)
            for row in terminal.screen.buffer.values():
                hidden = (c.data for c in row.values() if c.fg == c.bg != "default")
                assert not [character for character in hidden if character.isalnum()], terminal.text
            terminal.send("\t")


@pytest.mark.parametrize("line", ["--help", "train tictactoe", "solve planner"])
def test_only_training_a_network_loads_torch(line, planner):
    run = subprocess.run(
        [COMMAND, *line.split()],
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert " click" in run.stderr
    assert " torch" not in run.stderr


def test_keys_pressed_during_the_loading_frame_reach_the_first_page():
    with Terminal() as terminal:
        terminal.drain_until(lambda: b"F2 Train" in terminal.output)
        terminal.send(f"{RIGHT} ")
        terminal.wait_for_text("Saved as tictactoe-fast")


@pytest.mark.parametrize("theme", [DARK, LIGHT], ids=["dark", "light"])
def test_the_theme_of_the_environment_colors_the_frames_too(theme):
    with Terminal(TEXTUAL_THEME=theme.name) as terminal:
        terminal.wait_for_text("╭")
        cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
    assert {f"#{cell.bg}" for cell in cells if cell.data == "╭"} == {theme.background}
