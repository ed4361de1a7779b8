"""The keyword arguments of Gymnasium's environments: parsing, checking, storing and using them."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from safetensors import safe_open

from engine import InputError
from policies.core.gym_arguments import format_env_kwargs, parse_env_kwargs, parse_env_kwargs_line
from policies.policy_file import read_info, read_run
from policies.registry import find_environment
from policies.runs.comparison import find_differing_settings, get_experiment_key
from policies.training import train
from policies.training.job import Job
from policies.training.sweep import run_sweep
from policies.training.trainer import Trainer
from tests.policies.test_gym import OffsetEnv, register_env  # noqa: F401 (a fixture)
from tests.policies.test_policy_file import rewrite_file
from tests.support import save_run

LAKE = "gym:FrozenLake-v1"
# Two steps lead to the goal, which pays 5.
SMALL_LAKE = {"desc": ["SF", "FG"], "is_slippery": False, "reward_schedule": (5, 0, 0)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(("False", False), ("false", False), ("TRUE", True), ("None", None)),
        *(("3", 3), ("-0.5", -0.5), ("1e-3", 0.001), ("8x8", "8x8"), ("'3'", "3")),
        *(("a#b", "a#b"), ("'a b=c'", "a b=c"), ("1,0,-1", (1, 0, -1)), ("(1, -2)", (1, -2))),
        *(('["SF","FG"]', ["SF", "FG"]), ("[SF,FG]", ["SF", "FG"]), ("[[true], []]", [[True], []])),
    ],
)
def test_a_value_is_parsed_with_its_type_and_survives_formatting(text, expected):
    env_kwargs = parse_env_kwargs([f"value={text}", "other = 1"])
    assert repr(env_kwargs) == repr({"value": expected, "other": 1})
    assert repr(parse_env_kwargs_line(format_env_kwargs(env_kwargs))) == repr(env_kwargs)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("is_slippery", "must be NAME=VALUE"),
        ("map_name=4x4, map_name=8x8", "map_name is given twice"),
        ("desc=[open('executed', 'w')]", "desc must be a finite number"),
        ("desc=['SF'", "desc must be a finite number"),
        ("success_rate=1e999", "success_rate must be a finite number"),
        ("slippery=False", "no argument 'slippery'; choose from desc, map_name, is_slippery"),
        ("is_slippery=flase", "is_slippery must be True or False, not 'flase'"),
        ("success_rate=high", "success_rate must be a number"),
        ("success_rate=2", "probabilities outside 0 to 1"),
        ("desc=[FF,FG]", "no start state"),
        ("map_name=9x9", "with map_name=9x9: KeyError"),
        ("map_name=None", "each instance differs"),
        ("render_mode=human", "leave out the argument render_mode"),
        ("max_episode_steps=0", "from 1 to 100,000"),
    ],
)
def test_a_bad_argument_is_refused_with_the_cause(line, cause):
    with pytest.raises(InputError, match=cause):
        find_environment(LAKE, parse_env_kwargs_line(line))
    assert not Path("executed").exists()


@pytest.mark.parametrize("env_kwargs", [{"desc": np.ones(2)}, {"desc": print}, {1: 2}, "a=1"])
def test_python_objects_that_cannot_be_stored_are_refused(env_kwargs):
    with pytest.raises(InputError, match=r"must be|cannot be"):
        train(LAKE, env_kwargs=env_kwargs)


def test_a_saved_run_is_evaluated_and_continued_with_its_arguments():
    run = read_run(save_run(train(LAKE, "value-iteration", env_kwargs=SMALL_LAKE), Path("run")))
    assert run.info.env_kwargs == SMALL_LAKE
    evaluator = run.info.environment_spec.create_evaluator(run.info.create_task())
    assert evaluator.evaluate_policy(run.policy)["mean_return"] == 5
    further = Trainer(Job.from_parent(run)).run_to_end()
    assert (further.info.env_kwargs, further.info.evaluation["mean_steps"]) == (SMALL_LAKE, 2)


def test_a_users_agent_and_a_sweep_get_the_arguments():
    class Agent:
        def __init__(self, observation_space, action_space, rng):
            assert observation_space.n == 4

        def select_action(self, observation, greedy=False):
            return 2 if observation == 0 else 1  # right, then down

        def update(self, observation, action, reward, next_observation, terminated, truncated):
            pass

    plot = run_sweep(LAKE, Agent, env_kwargs=SMALL_LAKE, seeds=1, episodes=3)
    assert plot.series[0].y.tolist() == [5, 5, 5]
    assert "is_slippery=False" in plot.title


def test_the_vector_environment_gets_the_arguments_and_the_threshold_no_longer_applies():
    env_kwargs = {"sutton_barto_reward": True, "max_episode_steps": 300}
    task = Job.from_names(find_environment("gym:CartPole-v1", env_kwargs)).task
    assert (task.max_steps, task.solved_return) == (300, None)
    environment, rng = task.create_vector_environment(2), np.random.default_rng(0)
    environment.reset(np.ones(2, bool), rng)
    assert environment.step(np.zeros(2, int), rng)[1].tolist() == [0, 0]  # 1 by default


def test_an_environment_cannot_modify_the_stored_arguments(register_env):  # noqa: F811
    def create_env(items):
        items.append(0)
        return OffsetEnv()

    environment = find_environment(register_env(create_env), {"items": [1]})
    Job.from_names(environment).task.create_environment()
    assert environment.env_kwargs == {"items": [1]}


def test_runs_with_other_arguments_are_other_experiments():
    jobs = [
        Job.from_names(find_environment(LAKE, env_kwargs))
        for env_kwargs in ({}, {"max_episode_steps": 50})
    ]
    infos = [Trainer(job).get_run().info for job in jobs]
    assert jobs[1].name == "FrozenLake-v1-max_episode_steps-50-q-learning"
    assert get_experiment_key(infos[0])[:-1] != get_experiment_key(infos[1])[:-1]
    assert find_differing_settings(infos) == [
        {"max_episode_steps": "default"},
        {"max_episode_steps": "50"},
    ]
    assert not infos[1].has_environment(jobs[0].recipe.environment)


def test_opening_a_run_constructs_no_environment_and_checks_its_arguments(monkeypatch):
    path = save_run(train(LAKE, "value-iteration", env_kwargs=SMALL_LAKE), Path("run"))
    monkeypatch.delattr(gymnasium, "make")
    assert read_run(path).policy.select_action(1) == 1
    with safe_open(path, "numpy") as file:
        description = json.loads(file.metadata()["gym"])
    for change in ({"kwargs": {"id": "os:X-v0"}}, {"kwargs": {"a": {"b": 1}}}, {"wrappers": []}):
        rewrite_file(path, gym=json.dumps(description | change))
        with pytest.raises(InputError, match="metadata is damaged"):
            read_info(path)
