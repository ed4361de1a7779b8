"""Environments in a user's own file."""

import gc
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from engine import InputError
from policies import registry
from policies.core.flattening import flatten_observation
from policies.policy_file import read_run
from policies.registry import find_environment
from policies.training import train
from policies.training.job import Job
from tests.support import save_run

# Three steps to the right end an episode, so the best return is -3.
TEMPLATE = """\
import gymnasium
import numpy as np
from gymnasium.spaces import *

class Corridor(gymnasium.Env):
    action_space = Discrete(2)
    observation_space = {space}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        x = self.x = 0
        return {observation}, {info}

    def step(self, action):
        {statement}
        x = self.x = max(0, self.x + 2 * int(action) - 1)
        return {observation}, -1, x == 3, False, {info}
"""


@pytest.fixture(autouse=True)
def forget_files(monkeypatch):
    monkeypatch.setattr(registry, "_NAMED_MODULES", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
    known_ids = set(gymnasium.registry)
    yield
    for id in set(gymnasium.registry) - known_ids:
        if not id.startswith("rlbook"):
            del gymnasium.registry[id]


def write_corridor(space="Discrete(4)", observation="x", statement="pass", info="{}", ending=""):
    text = TEMPLATE.format(space=space, observation=observation, statement=statement, info=info)
    Path("walk.py").write_text(text + ending)
    return "walk.py"


SPACES = {
    "dict": ("Dict(me=Discrete(4), flag=Discrete(2, start=5))", "{'me': x, 'flag': 6}", 8),
    "binary": ("MultiBinary(2)", "np.array([x // 2, x % 2], np.int8)", 4),
    "integers": ("Box(0, 3, (1, 2), np.int32)", "np.array([[x, 1]], np.int32)", 16),
    "nested": ("Tuple([MultiDiscrete([4, 2]), Discrete(1)])", "(np.array([x, 0]), 0)", 8),
    "mixed": ("Dict(a=Box(0, 9), b=Discrete(4))", "{'a': np.float32([x]), 'b': x}", None),
    "image": ("Box(0, 255, (80, 80), np.uint8)", "np.full((80, 80), x, np.uint8)", None),
}


@pytest.mark.parametrize("name", SPACES)
def test_a_small_integer_space_gets_a_table_and_any_other_a_network(name):
    space, observation, state_count = SPACES[name]
    job = Job.from_names(write_corridor(space, observation))
    assert job.recipe.name == ("q-learning" if state_count else "ppo")
    if state_count:
        assert job.task.observation_space.n == state_count
        run = train("walk.py:Corridor", episodes=60, step_size=0.5)
        assert run.info.evaluation["mean_return"] == -3
        assert run.policy.select_action(eval(observation, {"x": 2, "np": np})) == 1


@pytest.mark.parametrize("name", SPACES)
def test_a_users_agent_gets_the_environments_own_observations(name):
    seen = []

    class Agent:
        def __init__(self, observation_space, action_space, rng):
            pass

        def select_action(self, observation, greedy):
            return 1

        def update(self, observation, action, reward, next_observation, terminated, truncated):
            seen.append(next_observation)

    space, observation, _ = SPACES[name]
    train(write_corridor(space, observation), Agent, episodes=1, max_moves=5)
    np.testing.assert_equal(seen, [eval(observation, {"x": x, "np": np}) for x in (1, 2, 3)])


def test_a_large_image_is_averaged_over_squares_whichever_axis_has_its_channels():
    image = np.arange(80 * 60 * 2).reshape(80, 60, 2)
    for each in (image, np.moveaxis(image, 2, 0)):
        values = flatten_observation(each)
        assert len(values) == 40 * 30 * 2
        assert values[:3].tolist() == [(0 + 2 + 120 + 122) / 4, 62, 65]


def test_an_illegal_action_never_reaches_the_environment():
    info = "{'action_mask': np.array([x > 0, True])}"
    file = write_corridor(statement="assert action or self.x", info=info)
    assert train(file, episodes=40, step_size=0.5).info.evaluation["mean_return"] == -3


def test_a_published_model_needs_no_start_distribution():
    ending = """
Corridor.P = {
    x: {a: [(1.0, min(3, max(0, x + 2 * a - 1)), -1, x + a == 3)] for a in (0, 1)} for x in range(4)
}
"""
    run = train(write_corridor(ending=ending), "value-iteration")
    assert run.info.evaluation["mean_return"] == run.info.evaluation["optimal_return"] == -3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (dict(statement="1 / (self.x - 2)"), r"walk.py, line 15: ZeroDivisionError.*in step\(1\)"),
        (
            dict(statement="if self.x == 2: return 0, np.nan, 0, 0, {}"),
            "line 14: its reward is nan",
        ),
        (dict(statement="if self.x == 2: return 0, 0, 0, {}"), "line 14: .* every branch must"),
        (dict(space="Discrete(3)"), "line 14: an observation must be whole numbers from 0 to 2"),
        (dict(space="None"), "set self.observation_space"),
        (dict(space="Text(4)"), "observation space Text; supported are"),
        (dict(statement="if"), "walk.py, line 15: SyntaxError"),
        (dict(ending="import gym"), "line 18: .* write `import gymnasium as gym`"),
        (dict(ending="class Other(Corridor): ..."), "choose from walk.py:Corridor, walk.py:Other"),
        (dict(ending="Corridor.__init__ = lambda self, size: None"), "pass --env-arg"),
        (dict(ending="Corridor.__init__ = lambda self: 1 / 0"), "line 18: ZeroDivisionError"),
    ],
    ids=range(11),
)
def test_a_fault_is_reported_with_its_line(changes, cause):
    with pytest.raises(InputError, match=cause):
        train(write_corridor(**changes), episodes=30)


def test_the_old_interface_is_told_every_change_at_once():
    ending = "    def reset(self): return 0\n    def step(self, action): return 0, 1, True, {}\n"
    expected = (
        r"line 18: write reset\(self, seed=None, options=None\).*must return `observation, info`.*"
        r"line 19: step returns 4 of the 5 values.*`done` becomes terminated"
    )
    with pytest.raises(InputError, match=expected):
        find_environment(write_corridor(ending=ending))


def test_an_edit_and_the_files_own_registration_take_effect():
    assert find_environment(write_corridor()).gym.max_steps is None
    ending = "gymnasium.register('Walk-v0', 'walk:Corridor', max_episode_steps=7)"
    assert find_environment(write_corridor(ending=ending)).gym.max_steps == 7


def test_a_module_is_found_in_the_current_directory():
    write_corridor(ending="gymnasium.register('Walk-v0', Corridor)")
    assert find_environment("gym:walk:Walk-v0").gym.observations.sizes == (4,)
    del sys.modules["walk"]


def test_every_environment_that_a_run_opens_is_closed():
    ending = """
    open_count = 0
    def __init__(self): Corridor.open_count += 1
    def close(self): Corridor.open_count -= 1
"""
    train(write_corridor(ending=ending), episodes=5)
    gc.collect()
    assert gymnasium.spec("walk/Corridor").entry_point.open_count == 0


def test_a_saved_run_runs_its_file_only_once_the_user_names_it_again():
    path = save_run(train(write_corridor(), episodes=40, step_size=0.5), Path("run"))
    del gymnasium.registry["walk/Corridor"]
    registry._NAMED_MODULES.clear()
    write_corridor(ending="open('ran', 'w').close()")
    with pytest.raises(InputError, match="name its file with --environment"):
        read_run(path).info.create_task().create_environment()
    assert not Path("ran").exists()
    find_environment("walk.py")
    assert Job.from_parent(read_run(path)).task.module == str(Path("walk.py").absolute())
