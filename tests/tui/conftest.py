import multiprocessing
from types import SimpleNamespace

import pytest

from policies.games.levels import FIRST_RATING, NAMED_LEVELS
from policies.processes import child_process
from policies.training.pool import WorkerPool
from tests.support import create_untrained_run, save_run
from tests.tui.driver import wait_for_idle
from tui.screens.play.record import store_level_ratings
from tui.state.score_keeper import ScoreKeeper


@pytest.fixture
def connect_four(home):
    """The path of a run with rated levels, so that Play neither trains nor measures."""
    run = create_untrained_run()
    store_level_ratings(ScoreKeeper(), run, [FIRST_RATING] * len(NAMED_LEVELS))
    return save_run(run, home / "untrained.safetensors")


@pytest.fixture(autouse=True)
def skip_pilot_sleeps(monkeypatch):
    for module in ("textual.app", "textual.pilot"):
        monkeypatch.setattr(f"{module}.wait_for_idle", wait_for_idle)


@pytest.fixture(autouse=True)
def skip_worker_warm_up(monkeypatch):
    """Otherwise every app would import torch in a process that few tests use."""
    monkeypatch.setattr(WorkerPool, "warm_up_worker", lambda self, jobs: None)


@pytest.fixture(autouse=True)
def fork_preloaded_workers(monkeypatch):
    """Spawning spends seconds on imports. Tests of the pool and of a real terminal still spawn."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["policies.training.worker", "numba", "torch"])
    monkeypatch.setattr(
        child_process, "multiprocessing", SimpleNamespace(get_context=lambda _: context)
    )
