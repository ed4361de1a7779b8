"""Training in other processes."""

import multiprocessing
import os
import signal
from unittest.mock import Mock

import pytest

from engine import InputError
from policies.policy_file import read_run
from policies.processes.child_process import ChildProcess
from policies.runs.run import StopReason
from policies.storage.run_store import delete_run, rename_run
from policies.training.job import Job
from policies.training.messages import CANCELLED_BEFORE_START, JobFailed, SetSpeed, StepOnce
from policies.training.pool import WorkerPool, count_usable_cores
from policies.training.worker import serve_jobs
from tests.support import have_equal_weights, train_cached, wait_until

ENDLESS_JOB = Job.from_names("tictactoe", "book", episodes=100_000_000)


@pytest.fixture
def pool():
    yield (pool := WorkerPool())
    pool.close()
    assert not multiprocessing.active_children()


def poll_until(pool, condition):
    return wait_until(condition, lambda: pool.poll(0.02))


def test_seeds_on_the_pool_learn_what_they_would_alone(pool, home):
    jobs = Job.from_names("tictactoe").repeat_over_seeds(4)
    handles = [pool.submit_job(job, home / str(seed)) for seed, job in enumerate(jobs)]
    poll_until(pool, lambda: not pool.handles)
    for seed, handle in enumerate(handles):
        assert have_equal_weights(
            read_run(handle.path).policy, train_cached("tictactoe", seed=seed).policy
        )


def test_a_paused_run_moves_only_when_it_is_stepped(pool, home):
    handle = pool.submit_job(Job.from_names("maze", "sarsa"), home / "run", urgent=True)
    for command in (SetSpeed(0), StepOnce(), StepOnce(), StepOnce()):
        pool.send_command(handle, command)
    poll_until(pool, lambda: handle.report and handle.report.now["updates"] == 3)
    pool.stop_job(handle)
    run = poll_until(pool, lambda: handle.result).run
    assert (run.info.updates, run.info.stop_reason) == (3, StopReason.STOPPED)


def test_a_killed_process_is_reported_and_its_last_save_is_kept(pool, home):
    handle = pool.submit_job(ENDLESS_JOB, home / "run", urgent=True)
    poll_until(pool, handle.path.exists)
    for process in multiprocessing.active_children():
        process.kill()
    assert f"its last save is {handle.path}" in poll_until(pool, lambda: handle.result).cause
    assert read_run(handle.path).info.episodes > 0
    assert list(home.iterdir()) == [handle.path]  # no lock file remains

    next_handle = pool.submit_job(Job.from_names("tictactoe"), home / "again", urgent=True)
    assert poll_until(pool, lambda: next_handle.result).run.info.score == 1


def test_a_run_that_cannot_be_saved_comes_back_in_memory(pool, table):
    handle = pool.submit_job(Job.from_names("tictactoe"), table / "under a file", urgent=True)
    result = poll_until(pool, lambda: handle.result)
    assert result.save_error.startswith("cannot save")
    assert result.run.info.score == 1


def test_a_run_that_is_stopped_before_it_begins_leaves_no_file(pool, home):
    handle = pool.submit_job(ENDLESS_JOB, home / "run", urgent=True)
    pool.stop_job(handle)
    assert handle.result == JobFailed(CANCELLED_BEFORE_START)
    assert not home.exists()


def test_a_run_cannot_be_renamed_or_deleted_until_it_stops_training(pool, home):
    handle = pool.submit_job(ENDLESS_JOB, home / "run", urgent=True)
    poll_until(pool, handle.path.exists)
    with pytest.raises(InputError, match="still training"):
        rename_run(handle.path, "new")
    with pytest.raises(InputError, match="still training"):
        delete_run(handle.path)
    pool.stop_job(handle)
    poll_until(pool, lambda: handle.result)
    rename_run(handle.path, "new")
    assert read_run(handle.path).info.name == "new"
    delete_run(handle.path)
    assert list(home.iterdir()) == []


def test_a_worker_ignores_sigint_without_inheriting_that(monkeypatch):
    monkeypatch.setattr("policies.processes.child_process.signal", Mock())  # in this process only
    child = ChildProcess(serve_jobs, ())
    next(child.receive_messages(None))
    os.kill(child._process.pid, signal.SIGINT)
    child._connection.close()
    child._process.join()
    assert child._process.exitcode == 0


def test_a_worker_has_a_lower_priority_than_the_app(pool, home):
    handle = pool.submit_job(ENDLESS_JOB, home / "run", urgent=True)
    poll_until(pool, lambda: handle.report)
    (worker,) = multiprocessing.active_children()
    assert os.getpriority(os.PRIO_PROCESS, worker.pid) == min(19, os.nice(0) + 10)


def test_the_pool_uses_only_the_cores_in_the_affinity_mask(pool, home, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {5}, raising=False)
    assert count_usable_cores() == 1
    for job in ENDLESS_JOB.repeat_over_seeds(3):
        pool.submit_job(job, home / str(job.config.seed))
    pool.poll()
    assert len(multiprocessing.active_children()) == 1


def test_a_report_carries_the_eligibility_traces(pool, home):
    job = Job.from_names("windy-gridworld", "sarsa-lambda", discount=1.0, trace_decay=0.5)
    handle = pool.submit_job(job, home / "run", urgent=True)
    for command in (SetSpeed(0), StepOnce(), StepOnce()):
        pool.send_command(handle, command)
    poll_until(pool, lambda: handle.report and handle.report.now["updates"] == 2)
    traces = handle.report.diagnostics["eligibility_traces"]
    assert traces.shape == (70, 4)
    assert sorted(traces[traces > 0]) == [0.5, 1]


def test_a_job_does_not_wait_for_the_warm_up_of_another_algorithm(pool, home):
    pool.warm_up_worker([Job.from_names("maze")])
    pool.submit_job(ENDLESS_JOB, home / "table", urgent=True)
    assert len(multiprocessing.active_children()) == 2
    pool.submit_job(Job.from_names("maze", "book"), home / "network", urgent=True)
    assert len(multiprocessing.active_children()) == 2


def test_a_warm_up_keeps_an_idle_or_busy_worker(pool, home):
    pool.warm_up_worker([])
    (worker,) = multiprocessing.active_children()
    pool.warm_up_worker([ENDLESS_JOB])
    pool.submit_job(ENDLESS_JOB, home / "run", urgent=True)
    pool.warm_up_worker([])
    assert multiprocessing.active_children() == [worker]


def test_a_warm_worker_applies_a_pause_before_its_first_step(pool, home):
    pool.warm_up_worker([ENDLESS_JOB])
    wait_until(lambda: pool.poll(0.02) or pool._workers[0].is_ready)
    handle = pool.submit_job(ENDLESS_JOB, home / "run", urgent=True)
    for command in (SetSpeed(0), StepOnce()):
        pool.send_command(handle, command)
    wait_until(lambda: handle.report and handle.report.step_count, lambda: pool.poll(0.02))
    assert handle.report.step_count == 1
