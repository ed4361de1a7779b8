"""On Windows, `poll` on a pipe whose other end has closed raises `BrokenPipeError`."""

from unittest.mock import Mock

import pytest

from policies.processes import child_process
from policies.processes.function_process import FunctionProcess
from policies.training.job import Job
from policies.training.messages import JobFailed
from policies.training.pool import WORKER_DIED, WorkerPool
from policies.user_code.process import PROCESS_DIED, IsolatedProcess


class BrokenConnection:
    def poll(self, timeout=0):
        raise BrokenPipeError

    def recv(self):
        raise EOFError

    def send(self, message):
        raise BrokenPipeError

    def close(self):
        pass


@pytest.fixture(autouse=True)
def mock_processes(monkeypatch):
    context = Mock(Pipe=lambda: (BrokenConnection(), BrokenConnection()))
    monkeypatch.setattr(child_process, "multiprocessing", Mock(get_context=lambda _: context))


def test_an_isolated_process_reports_its_death():
    process = IsolatedProcess(print, 1)
    assert process.poll()
    assert (process.is_finished, str(process.error)) == (True, PROCESS_DIED)


def test_a_function_process_reports_its_death():
    with pytest.raises(ChildProcessError):
        FunctionProcess().wrap_function(print)()


def test_stopping_the_job_of_a_dead_worker_reports_its_death(tmp_path):
    pool = WorkerPool()
    handle = pool.submit_job(Job.from_names("tictactoe"), tmp_path / "run", urgent=True)
    pool.close()
    assert handle.result == JobFailed(f"{WORKER_DIED}; nothing was saved")
