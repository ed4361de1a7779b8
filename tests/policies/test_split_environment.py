"""Environments that are stepped by two processes."""

import gc
import subprocess
import sys
from collections import Counter
from functools import partial

import gymnasium
import numpy as np
import psutil
import pytest

from engine.environments.vector import SerialVectorEnvironment
from policies.components.split_environment import SplitVectorEnvironment
from policies.processes.remote_object import RemoteObject
from policies.training.job import Job


def test_each_half_takes_the_steps_that_it_would_take_in_this_process():
    create = Job.from_names("lunar-lander", max_moves=7).task.get_remote_factory()
    split = SplitVectorEnvironment(create, 5, np.random.default_rng(0))
    halves = [SerialVectorEnvironment([create() for _ in range(count)]) for count in (2, 3)]
    parts = list(
        zip(halves, (slice(2), slice(2, 5)), np.random.default_rng(0).spawn(2), strict=True)
    )
    mask = np.ones(5, bool)
    for index, actions in enumerate(np.random.default_rng(1).integers(4, size=(20, 5))):
        expected = [half.reset(mask[rows], rng) for half, rows, rng in parts]
        assert np.array_equal(split.reset(mask, None), np.concatenate(expected))
        steps = [half.step(actions[rows], rng) for half, rows, rng in parts]
        result = split.step(actions, None)
        assert all(map(np.array_equal, result, map(np.concatenate, zip(*steps, strict=True))))
        mask = result[3] | (np.arange(5) == index)  # so that the episodes end at different steps


def test_a_users_class_stays_in_this_process(monkeypatch):
    class OwnPendulum(gymnasium.envs.classic_control.PendulumEnv): ...

    spec = gymnasium.envs.registration.EnvSpec("OwnPendulum-v0", OwnPendulum)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    assert Job.from_names(f"gym:{spec.id}").task.get_remote_factory() is None


def test_a_remote_object_passes_on_errors_and_its_process_ends_with_it():
    others = set(psutil.Process().children())
    remote = RemoteObject(partial(Counter, "aab"))
    (process,) = set(psutil.Process().children()) - others
    remote.start_call("pop", "c")
    with pytest.raises(KeyError):
        remote.finish_call()
    remote.start_call("pop", "a")
    assert remote.finish_call() == 2
    del remote
    gc.collect()
    assert not process.is_running()


def test_a_remote_object_that_dies_is_reported():
    remote = RemoteObject(sys.exit)
    remote.start_call("anything")
    with pytest.raises(ChildProcessError):
        remote.finish_call()


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from policies.processes.remote_object import RemoteObject\n"
        "open('runs', 'a').write('x')\n"
        "remote = RemoteObject(list)\n"
        "remote.start_call('copy')\n"
        "assert remote.finish_call() == []\n"
    )
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)
    assert (tmp_path / "runs").read_text() == "x"
