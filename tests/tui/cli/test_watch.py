"""What the argument of `watch` can name."""

from pathlib import Path

import pytest

from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import save_run
from tui.cli import launch


@pytest.fixture
def requests(monkeypatch, home):
    """The requests with which the app would have opened."""
    save_run(Trainer(Job.from_names("cliff-walking")).get_run(), home / "cliff.safetensors")
    monkeypatch.setattr(launch, "open_app", (requests := []).append)
    return requests


def test_a_run_is_named_by_its_file_or_its_name(requests, run_command, home):
    Path("copy.bin").write_bytes((home / "cliff.safetensors").read_bytes())
    for target in (home / "cliff.safetensors", "cliff", "copy.bin"):
        run_command("watch", target)
    opened = [(request.screen, request.run.info.environment) for request in requests]
    assert opened == [("episode", "cliff-walking")] * 3


def test_an_environment_or_a_maze_is_opened(requests, run_command):
    run_command("watch pendulum")
    run_command("watch spiral")
    assert requests[0].recipe.environment.id == "pendulum"
    assert requests[1].maze.name == "spiral"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("damaged.safetensors", "policy"),
        ("cliff --policy cliff", "give only one"),
        ("pendulum --policy cliff", "a pendulum one is needed"),
    ],
)
def test_a_wrong_policy_is_refused(requests, run_command, arguments, message):
    Path("damaged.safetensors").write_bytes(b"\xff" * 20)
    assert message in run_command(f"watch {arguments}", status=2)
