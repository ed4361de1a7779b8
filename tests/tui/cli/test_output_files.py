"""`--out` in every command: what is refused, what is replaced, and failed saves."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

from policies.policy_file import read_run
from policies.storage.locks import lock_file
from policies.storage.run_store import rename_run
from tests.policies.test_importers import pickle_table

TRAIN = "train tictactoe --episodes 5"
IMPORT = "import table.bin"
EXPORT = "export table"
COMMANDS = [TRAIN, IMPORT, EXPORT]


@pytest.fixture(autouse=True)
def create_inputs(table):
    Path("table.bin").write_bytes(pickle_table(0))


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def assert_refused(run_command):
    def check_refusal(line, *arguments, cause):
        files_before = read_all_files()
        (message,) = run_command(line, *arguments, status=2).splitlines()
        assert cause in message
        assert read_all_files() == files_before

    return check_refusal


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", b"my notes"),
        ("grades.csv", b"run,game,recipe\n1,2,3\n"),
        ("llm.safetensors", save({"weight": np.ones(2)}, {"application": "other"})),
    ],
    ids=["text", "csv", "safetensors"],
)
def test_a_file_of_another_kind_is_replaced_only_with_force(
    command, name, content, run_command, assert_refused
):
    Path(name).write_bytes(content)
    Path("link").symlink_to(name)
    for path in (name, "link", f"missing/../{name}"):
        assert_refused(command, "--out", path, cause="--force")
    run_command(command, "--out", name, "--force")
    assert Path(name).read_bytes() != content


def test_a_policy_and_an_export_do_not_replace_each_other(weak_table, run_command, assert_refused):
    assert_refused(EXPORT, "--out", weak_table, cause="not a CSV export")
    run_command(EXPORT, "--out", "curves.csv")
    assert_refused(TRAIN, "--out", "curves.csv", cause="not a policy file")


def test_one_refused_seed_stops_all_of_them(assert_refused):
    Path("a-seed1.safetensors").write_text("my notes")
    assert_refused(TRAIN, "--seeds", 2, "--out", "a.safetensors", cause="a-seed1.safetensors")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_suffix_of_another_kind_needs_force(command, run_command, assert_refused):
    assert_refused(command, "--out", "s.PDF", cause="not a .PDF file")
    run_command(command, "--out", "s.PDF", "--force")
    run_command(command, "--out", "rate-0.01")
    assert Path("s.PDF").is_file()
    assert Path("rate-0.01").is_file()


@pytest.mark.parametrize("create_link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "input_path"),
    [
        ("train maze --recipe sarsa --maze maze.txt", "maze.txt"),
        (IMPORT, "table.bin"),
        ("export home/table.safetensors", "home/table.safetensors"),
        ("export renamed", "home/table.safetensors"),
    ],
)
def test_an_input_is_never_replaced(command, input_path, create_link, table, assert_refused):
    Path("maze.txt").write_text("P.+")
    rename_run(table, "renamed")
    if create_link:
        create_link(input_path, "link")
    output_path = "link" if create_link else input_path
    assert_refused(command, "--force", "--out", output_path, cause="would overwrite an input")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_run_that_is_training_is_never_replaced(command, weak_table, assert_refused):
    with lock_file(weak_table):
        assert_refused(command, "--force", "--out", weak_table, cause="still training")


@pytest.mark.parametrize("command", [*COMMANDS, f"{TRAIN} --seeds 2"])
def test_replacing_earlier_output_is_announced_and_leaves_no_other_file(command, run_command):
    run_command(command, "--out", "result")
    assert "Replacing" not in run_command.stderr
    inodes = {path: path.stat().st_ino for path in Path().glob("result*")}
    paths_before = set(read_all_files())
    run_command(command, "--out", "result")
    for path, inode in inodes.items():
        assert f"Replacing {path}" in run_command.stderr
        assert path.stat().st_ino != inode
    assert set(read_all_files()) == paths_before


def test_a_later_releases_files_are_recognized(run_command):
    metadata = {"application": "rlbook-tui", "format": "99"}
    Path("later.safetensors").write_bytes(save({"weight": np.ones(2)}, metadata))
    run_command(TRAIN, "--out", "later.safetensors")
    run_command(EXPORT, "--out", "later.csv")
    header = Path("later.csv").read_text("utf-8-sig").splitlines()[0]
    Path("later.csv").write_text(f"{header},another_column\n")
    run_command(EXPORT, "--out", "later.csv")


def test_a_diverged_run_does_not_replace_a_policy(table, run_command):
    content = table.read_bytes()
    summary = run_command("train maze --learning-rate 10 --json --out", table, status=1)
    assert table.read_bytes() == content
    assert f"{table} was not replaced" in run_command.stderr
    assert read_run(summary["policy"]).info.stop_reason == "diverged"


@pytest.mark.parametrize(
    ("command", "pattern", "file_count"),
    [
        (TRAIN, "*.safetensors", 1),
        (f"{TRAIN} --seeds 2", "*-seed?.safetensors", 2),
        (IMPORT, "*.safetensors", 1),
        (EXPORT, "curves.csv", 1),
    ],
)
@pytest.mark.parametrize("argument", ["new/", "existing"])
def test_output_goes_inside_a_directory(command, pattern, file_count, argument, run_command):
    Path("existing").mkdir()
    paths_before = set(read_all_files())
    run_command(command, "--out", argument)
    new_paths = set(read_all_files()) - paths_before
    assert new_paths == set(Path(argument).glob(pattern))
    assert len(new_paths) == file_count


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("argument", "cause"),
    [("", "--out is empty"), ("table.bin/", "cannot save"), ("x" * 300, "too long")],
    ids=["empty", "file as directory", "too long"],
)
def test_an_impossible_path_is_refused(command, argument, cause, assert_refused):
    assert_refused(command, "--out", argument, cause=cause)


def raise_disk_full(*arguments):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("failing_call", ["os.fsync", "pathlib.Path.touch"])
def test_a_full_disk_is_status_1_and_keeps_the_earlier_file(
    command, failing_call, run_command, monkeypatch, tmp_path
):
    run_command(command, "--out", "result")
    files_before = read_all_files()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(failing_call, raise_disk_full)
    assert run_command(command, "--out", "result", status=1) == ""
    assert "cannot save result: No space left" in run_command.stderr
    assert read_all_files() == files_before
    assert not list(tmp_path.glob("rlbook-tui-*"))


@pytest.mark.parametrize("options", ["", "--seeds 2"])
def test_a_run_that_cannot_be_saved_goes_to_the_temporary_directory(
    options, run_command, monkeypatch, tmp_path
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("policies.storage.output_paths.check_writable", lambda path: None)
    summary = run_command(f"train tictactoe --json --out table.bin/a {options}", status=1)
    assert Path(summary["policy"]).parent.name.startswith("rlbook-tui-")
    assert read_run(summary["policy"]).info.score == 1
