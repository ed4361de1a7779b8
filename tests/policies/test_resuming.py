"""An automatic run that was interrupted is finished in its own file."""

import numpy as np
import pytest

from policies.policy_file import read_run
from policies.runs.run import StopReason
from policies.storage.locks import lock_file
from policies.storage.run_store import rename_run
from policies.training.job import Job
from policies.training.resuming import plan_automatic_run
from policies.training.trainer import Trainer
from tests.support import save_run, train_connect_four

TABLE_JOB = Job.from_names("cliff-walking", "sarsa")


def train_and_interrupt(job, episode_count, path=None):
    """Train `job` as a screen would, until `episode_count`. Return the trainer and its file."""
    planned_job, planned_path = plan_automatic_run(job)
    trainer = Trainer(planned_job)
    while trainer.episode_count < episode_count:
        trainer.advance()
    return trainer, save_run(trainer.get_run(), path or planned_path)


def test_connect_four_is_finished_in_one_file_and_as_strong_as_an_unbroken_run(home):
    job = Job.from_names("connect-four", episodes=24_000)
    train_and_interrupt(job, 8000)
    _, path = train_and_interrupt(job, 12_000)
    trainer = Trainer(plan_automatic_run(job)[0])
    assert trainer.progress == 0.5
    trainer.advance(explain=True)
    assert trainer.trace.terms["α"] == pytest.approx(0.025 * (1 - 0.99 * 0.5))

    run = trainer.run_to_end()
    assert list(home.iterdir()) == [path]
    assert (run.info.stop_reason, run.info.origin) == ("completed", "resumed at episode 12,000")
    assert job.has_produced(run.info)
    assert run.history[0].info.episodes == 0  # which the first levels need
    assert (np.diff(run.metrics["episodes"]) >= 0).all()
    assert run.info.score > train_connect_four().info.score - 0.03


def test_a_network_resumes_its_epsilon_and_learning_rate():
    job = Job.from_names("maze", "book", episodes=50, until=1.0, final_rate=0.1, max_moves=5)
    interrupted, _ = train_and_interrupt(job, 10)
    resumed = Trainer(plan_automatic_run(job)[0])
    assert resumed.episode_count == interrupted.episode_count
    assert resumed.learner.hyperparameters == pytest.approx(interrupted.learner.hyperparameters)
    assert resumed.learner.hyperparameters["epsilon"] < job.config.epsilon


def test_a_table_is_repeated_from_the_start_in_the_same_file():
    _, path = train_and_interrupt(TABLE_JOB, 1)
    assert read_run(path).info.stop_reason == StopReason.STOPPED
    assert plan_automatic_run(TABLE_JOB) == (TABLE_JOB, path)


def test_a_file_is_left_alone_if_it_is_in_use_renamed_or_of_another_job(home):
    _, path = train_and_interrupt(TABLE_JOB, 1)
    assert plan_automatic_run(TABLE_JOB.with_settings(seed=1))[1] != path
    assert plan_automatic_run(TABLE_JOB, {path})[1] != path
    with lock_file(path):
        assert plan_automatic_run(TABLE_JOB)[1] != path
    rename_run(path, "my weak agent")
    train_and_interrupt(TABLE_JOB, 1, home / "stopped-in-train.safetensors")
    assert not plan_automatic_run(TABLE_JOB)[1].exists()
