"""A neural algorithm that is registered from outside works throughout the product."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from engine.mazes.gallery import BOOK_MAZE, GALLERY
from policies import load, registry
from policies.core.policy import Policy
from policies.policy_file import read_run
from policies.runs.run import StopReason
from policies.training import train
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import ROOT, have_equal_weights, save_run
from tests.tui.driver import open_app

ALGORITHM = "tiny", "tests.neural_extension:TinyActorCritic", ("control|box-control",), "Tiny."
DIAL = "dial", "tests.extension:DialTask", ("continuous", "box-control"), "Match the target."
LADDER = "ladder", "tests.extension:LadderTask", ("discrete", "control"), "Climb to the top."


@pytest.fixture(autouse=True)
def register_extension():
    registry.register_algorithm(*ALGORITHM)
    registry.register_environment(*DIAL, default_recipe="tiny")
    registry.register_environment(*LADDER)
    yield
    del registry.ALGORITHMS["tiny"], registry.ENVIRONMENTS["dial"], registry.ENVIRONMENTS["ladder"]


def test_continuous_actions_are_learned_saved_and_loaded_without_torch(tmp_path):
    path = save_run(run := train("dial", "tiny"), tmp_path / "run")
    assert run.info.evaluation["mean_return"] > -0.1  # the best constant action gets -1/3
    script = f"""
import sys
from policies import load, registry
registry.register_algorithm(*{ALGORITHM})
registry.register_environment(*{DIAL}, default_recipe="tiny")
print(*load(sys.argv[1]).select_action([0.5]))
assert "tests.neural_extension" in sys.modules and "torch" not in sys.modules
"""
    root = ROOT
    output = subprocess.check_output([sys.executable, "-c", script, path], cwd=root)
    assert float(output) == pytest.approx(run.policy.select_action([0.5])[0])


def test_a_stored_continuous_network_of_format_3_opens():
    policy = load(ROOT / "tests/policies/format_3/network-continuous.safetensors")
    assert policy.select_action([-0.5]) == pytest.approx([-0.62822], abs=1e-5)


def test_a_categorical_policy_and_its_critic_are_learned_and_continued(tmp_path):
    run = read_run(save_run(train("ladder", "tiny"), tmp_path / "run"))
    assert all(0.9 < run.policy.get_action_probabilities(rung)[1] < 1 for rung in range(3))
    values = run.policy.model.compute_state_values(run.policy.weights, np.arange(3))
    assert values == pytest.approx([0.81, 0.9, 1], abs=0.1)
    further = Trainer(Job.from_parent(run).with_settings(steps=64, learning_rate=0)).run_to_end()
    assert have_equal_weights(further.policy, run.policy)


def test_a_seed_repeats_however_steps_are_grouped_and_leaves_the_global_generator():
    whole, divided, other = (
        Job.from_names("dial", seed=seed).create_learner() for seed in (1, 1, 2)
    )
    state = torch.get_rng_state()
    for learner, step_count in ((whole, 4), (divided, 1), (other, 4), (divided, 3)):
        learner.advance(step_count, 10**6)
    whole, divided, other = (Policy(*each.get_parameters()) for each in (whole, divided, other))
    assert have_equal_weights(whole, divided) and not have_equal_weights(whole, other)
    assert torch.equal(state, torch.get_rng_state())


def test_a_live_learning_rate_reaches_the_optimizer_and_divergence_ends_the_run():
    trainer = Trainer(Job.from_names("dial"))
    trainer.set_hyperparameter("learning_rate", 1e6)
    assert trainer.run_to_end().info.stop_reason == StopReason.DIVERGED


def test_on_a_maze_the_network_reads_the_index_of_the_cell(tmp_path):
    policy = load(save_run(train("maze", "tiny", steps=640), tmp_path / "run"))
    expected = policy.model.compute_outputs(policy.weights, np.arange(16))
    assert np.array_equal(policy.compute_preferences(BOOK_MAZE), expected)
    assert "reads only 4x4" in policy.find_incompatibility(GALLERY["spiral"])


async def test_continuous_actions_are_trained_by_step_and_watched_in_the_app():
    async with open_app() as user:
        await user.run_command("dial tiny")
        await user.press("space")
        await user.wait_for_text("Saved as dial-tiny")
        assert " steps " in user.get_text("#curve")
        await user.press("g end")
        await user.wait_for_text("Terminated after 1 step")


async def test_the_algorithm_is_trained_and_watched_in_the_app():
    async with open_app() as user:
        await user.run_command("ladder tiny")
        await user.press("space")
        await user.wait_for_text("Saved as ladder-tiny")
        await user.press("g")
        await user.wait_for_text("Probabilities, step 1")
        await user.press("end")
        assert "return 1 Terminated after 3 steps." in user.get_text("#episode")
