"""The data directory: saved runs, maze files, scores and CSV."""

import csv
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engine import InputError
from engine.mazes.gallery import BOOK_MAZE, GALLERY
from policies.curve import Column
from policies.mazes.files import find_maze, read_maze, write_maze
from policies.policy_file import read_info, read_run, write_run
from policies.runs.comparison import (
    find_differing_settings,
    get_experiment_key,
    summarize_curves,
)
from policies.runs.maze_runs import create_maze_task
from policies.storage import run_store
from policies.storage.csv_export import export_csv
from policies.storage.locks import lock_file
from policies.storage.score_store import add_scores, read_scores
from tests.support import have_equal_weights, train_cached


def test_one_bad_file_does_not_hide_the_others(table, home):
    (home / "broken.safetensors").write_bytes(b"\0" * 20)
    entries, problems = run_store.list_runs()
    assert [entry.path for entry in entries] == [table]
    assert len(problems) == 1
    assert "broken.safetensors" in problems[0]


def test_listing_again_reads_only_what_changed_and_misses_no_change(table, weak_table, monkeypatch):
    run_store.list_runs()
    read = []
    monkeypatch.setattr(run_store, "read_info", lambda path: read.append(path) or read_info(path))
    run_store.rename_run(table, "tabla")
    assert {entry.info.name for entry in run_store.list_runs().entries} == {"tabla", "weak-table"}
    assert read == [table]

    table.write_bytes(b"damaged in place")
    weak_table.unlink()
    weak_table.symlink_to("nowhere")
    entries, problems = run_store.list_runs()
    assert (entries, len(problems)) == ([], 2)


def test_the_best_run_is_the_highest_score_that_fits(table, weak_table, network):
    assert (
        run_store.find_best_run(lambda info: info.environment == "tictactoe").info.name == "table"
    )

    def find_run_for(maze):
        return run_store.find_best_run(
            lambda info: info.environment == "maze" and create_maze_task(info).covers_maze(maze)
        )

    assert find_run_for(BOOK_MAZE).info.name == "network"
    assert find_run_for(GALLERY["spiral"]) is None


def test_a_name_is_any_text_and_never_a_path(table, home):
    run_store.rename_run(table, "../[b]내 표[/b]")
    assert list(home.iterdir()) == [table]
    assert have_equal_weights(
        run_store.find_run("../[b]내 표[/b]").policy, train_cached("tictactoe").policy
    )


def test_a_name_that_two_runs_share_is_refused(table, weak_table):
    for path in (table, weak_table):
        run_store.rename_run(path, "mine")
    with pytest.raises(InputError, match="2 saved runs have this name"):
        run_store.find_run("mine")


def test_a_run_can_be_written_to_a_path_given_as_a_string(table):
    write_run(read_run(table), "a.safetensors")
    assert have_equal_weights(read_run("a.safetensors").policy, read_run(table).policy)


def test_a_lock_covers_symlinks_to_its_file_and_no_other_file(table, weak_table, tmp_path, home):
    (link := tmp_path / "link").symlink_to(table)
    with lock_file(table):
        with pytest.raises(InputError, match="still training"):
            run_store.rename_run(link, "new")
        run_store.delete_run(weak_table)
    assert list(home.iterdir()) == [table]


def test_a_policy_for_the_other_game_is_refused(table):
    with pytest.raises(InputError, match="a maze one is needed"):
        run_store.find_run(str(table), "maze")


def test_csv_keeps_every_number_and_keeps_names_as_text(table, tmp_path):
    run, names = read_run(table), ["=1+1", "@SUM(A1)", '미로, "one"']
    export_csv([run_store.with_name(run, name) for name in names], tmp_path / "curves.csv")
    with (tmp_path / "curves.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["run"] for row in rows} == {"'=1+1", "'@SUM(A1)", '미로, "one"'}
    assert [float(row["score"]) for row in rows] == run.curve[:, Column.SCORE].tolist() * 3


def test_the_summary_of_curves_is_their_median_and_range():
    runs = [
        {"episodes": np.array([0, episodes]), "score": np.array([0, score])}
        for episodes, score in ((10, 1), (20, 0.4), (20, 0.8), (30, np.nan))
    ]
    summary = summarize_curves(runs[:3], "episodes", "score", 3)
    assert summary == ([0, 10, 20], [0, 0.2, 0.4], [0, 0.4, 0.8], [0, 1, 1])
    assert summarize_curves(runs[3:], "episodes", "score", 3).median == [0, 0, 0]


def test_runs_that_differ_only_in_their_seed_are_one_experiment():
    first, second, bolder = (
        train_cached("tictactoe", episodes=10, **more).info
        for more in ({}, {"seed": 1}, {"epsilon": 1})
    )
    assert get_experiment_key(first) == get_experiment_key(second) != get_experiment_key(bolder)
    assert find_differing_settings([second, bolder]) == [{"epsilon": 0.1}, {"epsilon": 1}]


def test_two_writers_lose_none_of_each_others_scores():
    with ThreadPoolExecutor(2) as writers:
        list(writers.map(add_scores, [{"play.wins": 1}] * 10))
    assert read_scores() == {"play.wins": 10}


def test_a_maze_file_comes_back_and_outranks_the_gallery(tmp_path):
    assert find_maze("spiral") == GALLERY["spiral"]
    write_maze(BOOK_MAZE, tmp_path / "spiral")
    assert find_maze("spiral") == BOOK_MAZE


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("P.+".encode("utf-16"), "line 1, column 1: this is not UTF-8"),
        (b"P.+\n.\xe9.", "line 2, column 2: this is not UTF-8"),
        (b"P.+\n..", "line 2, column 3: this row has 2 cells"),
    ],
)
def test_a_bad_maze_file_is_refused_by_name_place_and_cause(data, cause, tmp_path):
    (tmp_path / "mine.txt").write_bytes(data)
    with pytest.raises(InputError, match=f"mine.txt: {cause}"):
        read_maze(tmp_path / "mine.txt")


def test_a_huge_maze_file_is_refused_before_it_is_read(tmp_path):
    (path := tmp_path / "huge.txt").touch()
    os.truncate(path, 2**40)  # sparse; reading it would exhaust any memory
    with pytest.raises(InputError, match="larger than the limit of 256 KiB"):
        read_maze(path)
