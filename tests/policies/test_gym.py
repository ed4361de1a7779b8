"""Gymnasium's environments as tasks: spaces, published models, saved runs and vector steps."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.wrappers import TransformReward
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from engine import InputError
from policies import load
from policies.components.episode_tracker import EpisodeTracker
from policies.core.interfaces import Progress
from policies.core.policy import Policy
from policies.gym.inspection import _create_description
from policies.policy_file import read_info, read_run
from policies.recipes import list_recipes
from policies.registry import find_environment
from policies.training import train
from policies.training.job import Job
from policies.training.trainer import Trainer
from tests.support import have_equal_weights, save_run, train_cached


class OffsetEnv(gymnasium.Env):
    """One step from -1, 0 or 1. It pays 1 for the action that is 6 above the observation."""

    observation_space = spaces.Discrete(3, start=-1)
    action_space = spaces.Discrete(3, start=5)

    def __init__(self, publishes_model=False):
        if publishes_model:
            self.initial_state_distrib = [0.2, 0.3, 0.5]
            self.P = {
                state: {action: [(1.0, state, action == state + 6, True)] for action in (5, 6, 7)}
                for state in (-1, 0, 1)
            }

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(np.searchsorted([0.2, 0.5], self.np_random.random())) - 1
        return self.state, {}

    def step(self, action):
        assert action in (5, 6, 7)
        return self.state, float(action == self.state + 6), True, False, {}


class StickyLakeEnv(FrozenLakeEnv):
    """Every result is in `P`, but with other probabilities."""

    def step(self, action):
        return super().step(
            0 if self.s == 0 and action == 3 and self.np_random.random() < 0.5 else action
        )


class UnboundedActionsEnv(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Box(-np.inf, np.inf)


class TextEnv(OffsetEnv):
    observation_space = spaces.Text(5)


@pytest.fixture
def register_env():
    """Registers an environment for one test, and returns its id in this project."""

    def register_entry_point(entry_point, **options):
        gymnasium.register("Test-v0", entry_point, **options)
        return "gym:Test-v0"

    yield register_entry_point
    gymnasium.registry.pop("Test-v0", None)
    _create_description.cache_clear()


def create_task(environment):
    return Job.from_names(environment).task


def measure_returns(policy, gym_id, episode_count):
    env, returns = gymnasium.make(gym_id), np.zeros(episode_count)
    for episode in range(episode_count):
        observation, has_ended = env.reset(seed=episode)[0], False
        while not has_ended:
            observation, reward, *ends, _ = env.step(policy.select_action(observation))
            returns[episode] += reward
            has_ended = any(ends)
    return returns


@pytest.mark.parametrize(
    ("gym_id", "optimal_return", "min_return"),
    [("FrozenLake-v1", 0.744, 0.72), ("Taxi-v4", 7.93, 7.9), ("CliffWalking-v1", -13, -13)],
)
def test_the_default_recipe_learns_and_the_environment_confirms_the_exact_return(
    gym_id, optimal_return, min_return
):
    run = train(f"gym:{gym_id}")
    assert run.info.evaluation["optimal_return"] == pytest.approx(optimal_return, abs=0.001)
    assert run.info.evaluation["mean_return"] >= min_return - 1e-9
    returns = measure_returns(load(save_run(run, Path("run"))), gym_id, 100)
    tolerance = 4 * returns.std() / 10 + 1e-9
    assert returns.mean() == pytest.approx(run.info.evaluation["mean_return"], abs=tolerance)


@pytest.mark.parametrize("publishes_model", [False, True])
def test_a_policy_takes_and_gives_values_of_spaces_that_do_not_start_at_0(
    register_env, publishes_model
):
    environment = register_env(OffsetEnv, kwargs={"publishes_model": publishes_model})
    run = train(environment, episodes=300)
    policy = load(save_run(run, Path("run")))
    assert [policy.select_action(observation) for observation in (-1, 0, 1)] == [5, 6, 7]
    assert run.info.evaluation["mean_return"] == pytest.approx(1)
    assert ("model" in find_environment(environment).provides) == publishes_model
    if publishes_model:
        assert create_task(environment).model.start_probabilities.tolist() == [0.2, 0.3, 0.5]
    for invalid in (-2, 2, 0.5, (0, 0), "0"):
        with pytest.raises(InputError, match="from -1 to 1"):
            policy.select_action(invalid)


def test_blackjack_takes_tuples_and_repeats_by_seed():
    def train_table(seed):
        job = Job.from_names("gym:Blackjack-v1", seed=seed, step_size=0.2)
        learner = job.create_learner()
        learner.advance(3000, 3000)
        return job.recipe.environment.create_policy(learner.get_parameters(), job.task)

    policy = train_table(0)
    assert have_equal_weights(policy, train_table(0))
    assert not have_equal_weights(policy, train_table(1))
    assert sum(policy.select_action((20, card, 0)) for card in range(1, 11)) <= 1  # 0 sticks
    task = create_task("gym:Blackjack-v1")
    assert task.format_observation((14 * 11 + 10) * 2 + 1) == "(14, 10, 1)"


@pytest.mark.parametrize(
    ("entry_point", "options"),
    [
        ("gymnasium.envs.toy_text:TaxiEnv", {"kwargs": {"fickle_passenger": True}}),
        (lambda: TransformReward(FrozenLakeEnv(), lambda reward: reward - 1), {}),
        (StickyLakeEnv, {}),
    ],
)
def test_a_model_that_the_environment_does_not_follow_is_not_used(
    register_env, entry_point, options
):
    environment = register_env(entry_point, **options)
    assert "model" not in find_environment(environment).provides
    assert not Job.from_names(environment).create_learner().can_compile


def test_a_variant_that_its_model_covers_uses_that_model(register_env):
    environment = register_env("gymnasium.envs.toy_text:TaxiEnv", kwargs={"is_rainy": True})
    assert create_task(environment).model.probabilities[1, 0].max() == 0.8


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ("gym:FrozenLak-v1", "Did you mean: `FrozenLake`"),
        ("gym:FrozenLake-v7", "version `v7`"),
        ("gym:", "Gymnasium cannot make ''"),
        ("gym:no_such_module:Lake-v0", "No module named 'no_such_module'"),
        ("gym:.relative:Lake-v0", "Gymnasium cannot make"),
        (UnboundedActionsEnv, "actions without bounds"),
        (TextEnv, "observation space Text"),
        ("no_such_package:Env", "No module named 'no_such_package'"),
    ],
)
def test_an_unusable_environment_is_refused_in_one_line(register_env, environment, message):
    if not str(environment).startswith("gym:"):
        environment = register_env(environment)
    with pytest.raises(InputError, match=message) as error:
        find_environment(environment)
    assert "\n" not in str(error.value)


def test_unbounded_observations_get_finite_bounds():
    low, high = create_task("gym:CartPole-v1").observation_space
    assert high[[0, 2]] == pytest.approx([4.8, 0.419], abs=0.001)  # as declared
    assert (
        (low[[1, 3]] > -10) & (low[[1, 3]] < -1) & (high[[1, 3]] > 1) & (high[[1, 3]] < 10)
    ).all()


def test_watch_gets_the_grid_the_action_names_and_a_rendering():
    lake, cliff = create_task("gym:FrozenLake8x8-v1"), create_task("gym:CliffWalking-v1")
    assert (lake.observation_space, cliff.observation_space) == ((64, 8), (48, 12))
    rng, environment = np.random.default_rng(0), cliff.create_rendering_environment()
    assert environment.reset(rng) == 36
    assert environment.step(cliff.action_names.index("up"), rng)[0] == 24
    assert environment.render_text().splitlines()[2].startswith("x")
    assert create_task("cartpole").create_rendering_environment().render_text() is None


def test_opening_a_run_does_not_import_gymnasium_or_the_module_that_registered_it(monkeypatch):
    Path("own_envs.py").write_text(
        "import gymnasium\n"
        "gymnasium.register('Own-v0', 'gymnasium.envs.toy_text:CliffWalkingEnv')\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    save_run(train("gym:own_envs:Own-v0", episodes=5), Path("own"))
    save_run(train_cached("cartpole"), Path("pole"))
    program = """if True:
        import os, sys
        from engine import InputError
        from policies.policy_file import read_run
        from policies.storage.run_store import find_run
        from policies.training.job import Job
        from tui.cli.main import main
        own, pole = find_run("own", "discrete"), read_run("pole")
        own.policy.select_action(36), pole.policy.select_action([0, 0, 0, 0])
        task = Job.from_parent(own).task
        assert not {"gymnasium", "own_envs"} & sys.modules.keys()
        try:
            task.create_environment()
        except InputError as error:
            print(error)
        assert "own_envs" not in sys.modules
        os.environ["RLBOOK_GYM_MODULES"] = "own_envs"
        task.create_environment()
    """
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "set RLBOOK_GYM_MODULES" in result.stdout


def save_edited_run(environment, **description):
    path = save_run(train_cached("gym:CliffWalking-v1"), Path("run"))
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    metadata |= {"game": environment, "gym": json.dumps(json.loads(metadata["gym"]) | description)}
    save_file(load_file(path), "edited", metadata)
    return Path("edited")


@pytest.mark.parametrize("description", [{}, {"id": "this:CliffWalking-v1"}])
def test_a_file_that_names_a_module_is_refused(description):
    with pytest.raises(InputError, match="damaged"):
        read_info(save_edited_run("gym:this:CliffWalking-v1", **description))
    assert "this" not in sys.modules


def test_a_run_is_not_continued_in_an_environment_with_other_spaces():
    run = read_run(save_edited_run("gym:Taxi-v4", id="Taxi-v4"))
    with pytest.raises(InputError, match="differ from those of this run"):
        Trainer(Job.from_parent(run))


@pytest.mark.parametrize("recipe", list_recipes("gym:FrozenLake-v1"))
def test_every_recipe_that_fits_runs_on_a_published_model(recipe):
    trainer = Trainer(Job.from_names("gym:FrozenLake-v1", recipe, episodes=3))
    while not trainer.stop_reason:
        trainer.advance()
    assert read_run(save_run(trainer.get_run(), Path("run"))).info.episodes > 0


@pytest.mark.parametrize("count", [1, 2, 16])
def test_the_vector_cartpole_yields_only_real_transitions_and_whole_episodes(count):
    rng, progress = np.random.default_rng(0), Progress()
    tracker = EpisodeTracker(Job.from_names("cartpole", max_moves=20).task, count, rng)
    single, terminated_count = gymnasium.make("CartPole-v1").unwrapped, 0
    for _ in range(1000 // count):
        step = tracker.step(rng.integers(2, size=count))
        assert step.ended[~step.is_transition].all()
        batch = [column[step.is_transition] for column in step[:6]]
        assert len(batch[0])
        for state, action, reward, next_state, terminated, _ in zip(*batch, strict=True):
            assert abs(state[2]) < single.theta_threshold_radians
            single.reset()
            single.state = state
            expected = single.step(action)
            assert next_state == pytest.approx(expected[0], abs=1e-5)
            assert (reward, terminated) == expected[1:3]
            terminated_count += terminated
    tracker.flush_into(progress)
    assert progress.returns.tolist() == progress.lengths.tolist()
    assert progress.lengths.max() == 20
    assert 0 < terminated_count == np.count_nonzero(progress.outcomes == 1) < len(progress.outcomes)


def test_cartpole_is_solved_on_episodes_that_training_never_saw():
    run = train_cached("cartpole")
    assert (run.info.score, run.info.evaluation["mean_return"]) == (1, 500)
    policy = load(save_run(run, Path("run")))
    assert measure_returns(policy, "CartPole-v1", 10).mean() >= 475
    with pytest.raises(InputError, match="4 finite numbers"):
        policy.select_action([0, 0, 0])


def test_every_saved_evaluation_is_a_mean_of_whole_episodes():
    run = train("cartpole", symmetry=False, episodes=60, learning_rate=1e-5)
    evaluator = run.info.environment_spec.create_evaluator(run.info.create_task())
    for checkpoint in run.history:
        metrics = evaluator.evaluate_policy(checkpoint.policy)
        assert {"score": checkpoint.info.score, **checkpoint.info.evaluation} == metrics
        assert (
            evaluator.evaluate_unless_below(checkpoint.policy, metrics["score"] * 0.999) == metrics
        )
        assert evaluator.evaluate_unless_below(checkpoint.policy, metrics["score"] + 0.01) is None
    returns = measure_returns(run.policy, "CartPole-v1", 30)
    assert metrics["mean_return"] == pytest.approx(returns.mean(), abs=returns.std())


@pytest.mark.parametrize("tiles", [4, 40])  # the larger grid is hashed
def test_tiles_give_the_same_values_in_a_batch(tiles):
    rng = np.random.default_rng(0)
    model = Job.from_names("cartpole", "sarsa", tiles=tiles).create_learner().get_parameters().model
    policy = Policy(model, {"w": rng.random(model.get_weight_shapes()["w"])})
    observations = rng.normal(0, (2, 2, 0.2, 2), (50, 4))
    expected = np.array([policy.get_action_values(each) for each in observations])
    assert model.compute_batch_values(policy.weights, observations) == pytest.approx(expected)
