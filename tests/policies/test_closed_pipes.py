"""On Windows, `poll` on a pipe whose other end has closed raises `BrokenPipeError`."""

from unittest.mock import Mock

import pytest

from policies.training.job import Job
from policies.training.messages import JobFailed
from policies.training.pool import WORKER_DIED, WorkerPool
from policies.training.sweep_process import PROCESS_DIED, PlotProcess
from policies.user_code.process import AgentProcess


class BrokenConnection:
    closed = False

    def poll(self, timeout=0):
        raise BrokenPipeError

    def recv(self):
        raise EOFError

    def send(self, message):
        raise BrokenPipeError

    def close(self):
        self.closed = True


@pytest.fixture(autouse=True)
def mock_processes(monkeypatch):
    for module in ("training.pool", "training.sweep_process", "user_code.process"):
        monkeypatch.setattr(
            f"policies.{module}.spawn_process", lambda *arguments: (Mock(), BrokenConnection())
        )


def test_an_agents_process_reports_its_death():
    process = AgentProcess(print, 1)
    assert process.poll()
    assert "ended without a result" in str(process.error)


def test_a_plots_process_reports_its_death():
    process = PlotProcess(None)
    assert process.poll()
    assert process.error == PROCESS_DIED


def test_stopping_the_job_of_a_dead_worker_reports_its_death(tmp_path):
    pool = WorkerPool()
    handle = pool.submit_job(Job.from_names("tictactoe"), tmp_path / "run", urgent=True)
    pool.close()
    assert handle.result == JobFailed(f"{WORKER_DIED}; nothing was saved")
