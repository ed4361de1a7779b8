import gc
import os
import signal

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side

import pytest

from tests.support import save_run, train_cached

# With torch and numba loaded, the default thresholds spend much of an app test in collections.
gc.set_threshold(200_000, 20, 20)

# Tests send these signals to child processes, which inherit SIG_IGN (from nohup or a shell's `&`)
# but not a handler.
for signal_number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(signal_number) == signal.SIG_IGN:
        signal.signal(signal_number, lambda *_: None)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty data directory and working directory, so that no test can touch the user's files."""
    monkeypatch.setenv("RLBOOK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("RLBOOK_SKIP_WELCOME", "1")
    for name in ("NO_COLOR", "TEXTUAL_THEME", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def table(home):
    """The path of a perfect tic-tac-toe table in the data directory."""
    return save_run(train_cached("tictactoe"), home / "table.safetensors")


@pytest.fixture
def weak_table(home):
    return save_run(
        train_cached("tictactoe", "book", episodes=500), home / "weak-table.safetensors"
    )


@pytest.fixture
def network(home):
    """The path of the book's network, briefly trained on its one board."""
    return save_run(train_cached("maze", "book", episodes=3), home / "network.safetensors")


@pytest.fixture
def planner(home):
    return save_run(train_cached("maze", "planner"), home / "planner.safetensors")
