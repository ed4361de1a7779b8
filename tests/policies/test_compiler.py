"""The cache of machine code: never stale, and never required."""

import errno
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from engine.sampling import sample_index
from policies.compilation import compiler
from policies.compilation.compiler import borrow_arrays, compile_function
from tests.support import ROOT, TIMEOUT_SECONDS

# Compiles one Q-learning update of a table of zeros, and prints the TD error for a reward of 1.
PROGRAM = """
import pathlib, sys
import numpy as np
from policies.compilation.compiler import compile_function
source = pathlib.Path("policies/algorithms/tabular/q_learning.py")
if len(sys.argv) > 1:  # an edit while the program runs, before it imports the algorithm
    source.write_text(source.read_text().replace("target = 2 * reward", "target = 30 * reward"))
from policies.core.interfaces import Transition
from policies.probe import get_error
from policies.training.job import Job
agent = Job.from_names("maze", "q-learning").create_learner().agent
arguments = agent, Transition(0, 0, 1.0, 1, True, False), np.random.default_rng(0)
print(compile_function(get_error, *arguments)(*arguments))
"""


def list_files(directory):
    return sorted(path for path in directory.rglob("*") if path.is_file())


def test_an_edit_to_an_algorithm_never_runs_cached_code_and_the_package_is_not_written(tmp_path):
    package, cache = tmp_path / "package", tmp_path / "cache"
    for name in ("engine", "policies"):
        shutil.copytree(ROOT / name, package / name, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "policies/probe.py").write_text(
        "def get_error(agent, transition, rng):\n    return agent.update(transition, rng).error\n"
    )
    files = list_files(package)
    variables = dict(PYTHONPATH="", PYTHONDONTWRITEBYTECODE="1", XDG_CACHE_HOME=str(cache))

    def compute_error(*arguments):
        command = [sys.executable, "-c", PROGRAM, *arguments]
        options = dict(cwd=package, env=os.environ | variables, timeout=TIMEOUT_SECONDS)
        return float(subprocess.check_output(command, **options))

    assert compute_error() == 1
    assert any(cache.rglob("*.nbc"))
    source = package / "policies/algorithms/tabular/q_learning.py"
    source.write_text(source.read_text().replace("target = reward", "target = 2 * reward"))
    assert compute_error() == 2
    assert compute_error("edit") == 30
    assert list_files(package) == files  # so a read-only package works


def test_compiling_works_without_a_writable_cache_directory(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # unlike a permission, this also stops a superuser
    monkeypatch.setattr(
        compiler.platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "file"
    )
    compiled = compile_function(sample_index, 1000, np.random.default_rng(0))
    assert compiled(1000, np.random.default_rng(0)) == sample_index(1000, np.random.default_rng(0))


def add_one(number):
    return number + 1


@pytest.fixture
def compile_again(tmp_path, monkeypatch):
    """Compile `add_one` as a new process would, check it, and return the cache's hit count."""
    monkeypatch.setattr(compiler.platformdirs, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(compiler, "_hash_sources", lambda: compiler._SOURCE_HASH)

    def compile_and_check():
        monkeypatch.setattr(compiler, "_compiled_functions", {})
        assert compile_function(add_one, 1)(41) == 42
        [dispatcher] = compiler._compiled_functions.values()
        return dispatcher.stats.cache_hits.total()

    return compile_and_check


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept_share", [0, 0.5])
def test_a_truncated_cache_file_is_replaced(compile_again, tmp_path, pattern, kept_share):
    compile_again()
    [path] = tmp_path.rglob(pattern)
    os.truncate(path, int(kept_share * path.stat().st_size))
    assert [compile_again(), compile_again()] == [0, 1]


def test_compiling_works_on_a_full_disk(compile_again, tmp_path, monkeypatch):
    def raise_disk_full(*paths):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", raise_disk_full)
    compile_again()
    assert not any(tmp_path.rglob("*.nb*"))


class Inner(NamedTuple):
    table: np.ndarray
    column: np.ndarray


class Outer(NamedTuple):
    inner: Inner
    amount: float


def add_amount(outer):
    outer = borrow_arrays(outer)
    outer.inner.table[1, 2] += outer.amount
    outer.inner.column[1] += outer.amount


def test_borrowed_arrays_share_memory_with_their_owners():
    table, matrix = np.zeros((2, 3)), np.zeros((2, 2))
    outer = Outer(Inner(table, matrix[:, 0]), 1.5)
    compile_function(add_amount, outer)(outer)
    assert table.tolist() == [[0, 0, 0], [0, 0, 1.5]]
    assert matrix.tolist() == [[0, 0], [1.5, 0]]
