"""What a user's agent gets beyond a table: recordings, saved arrays, curves and whole boards."""

from collections import defaultdict, deque
from pathlib import Path

import numpy as np
import pytest
import torch

from engine import InputError
from engine.mazes.gallery import BOOK_MAZE, GALLERY
from policies.core.code_errors import UserCodeError
from policies.policy_file import read_run
from policies.training import train
from policies.training.job import Job
from policies.training.saved_agent import evaluate_saved_agent
from policies.user_code.agent_state import collect_state, restore_state
from policies.user_code.definition import inspect_agent
from policies.user_code.source import AgentClass, AgentFile
from tests.support import save_run


class Balancer:
    """Pushes the cart at random, until its 30th update gives it a rule that balances the pole."""

    def __init__(self, observation_space, action_space, rng):
        self.network, self.update_count = torch.nn.Linear(4, 1, bias=False), 0

    def get_action_values(self, observation):
        return torch.tensor([-1.0, 1.0]) * self.network(torch.as_tensor(observation))

    def select_action(self, observation, greedy):
        return int(self.get_action_values(observation).argmax())

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        self.update_count += 1
        if self.update_count == 30:
            self.network.weight.data[:] = torch.tensor([0.0, 0.0, 1.0, 1.0])
        return {"loss": torch.tensor(-2.0), "update count": self.update_count, "note": "text"}


@pytest.fixture(scope="module")
def balancer_run():
    return train("cartpole", Balancer, episodes=5, max_moves=60)


def test_a_dict_from_update_becomes_curves(balancer_run):
    metrics = balancer_run.metrics
    assert metrics["agent_loss"][-1] == -2
    assert metrics["update_count"][1] == (1 + metrics["episode_steps"][1]) / 2
    assert "note" not in metrics


def test_each_checkpoint_has_recorded_episodes(balancer_run):
    run = read_run(save_run(balancer_run, Path("run")))
    first, last = (each.policy for each in (run.history[0], run.history[-1]))
    assert first.model.get_recording(first.weights, 0).episode_return < 60
    recording = last.model.get_recording(last.weights, 1)
    environment = run.info.create_task().create_evaluation_environment()
    state = environment.reset(rng := np.random.default_rng(recording.seed))
    assert len(recording.actions) == recording.episode_return == 60
    for action, values in zip(recording.actions, recording.values, strict=True):
        assert values[1] == pytest.approx(state[2] + state[3], abs=1e-6)
        state = environment.step(action, rng)[0]
    with pytest.raises(InputError, match="eval --agent"):
        last.select_action(np.zeros(4))


def test_a_saved_agent_is_evaluated_and_continued_with_its_arrays(balancer_run):
    run, source = read_run(save_run(balancer_run, Path("run"))), AgentClass(Balancer)
    ((metrics, acts_as_saved),) = evaluate_saved_agent(run, source, None)
    assert (metrics["mean_return"], acts_as_saved) == (60, True)
    learner = Job.from_parent(run, inspect_agent(source)).create_learner()
    assert learner.instance.update_count == run.info.updates

    class Reversed(Balancer):
        def select_action(self, observation, greedy):
            return 1 - super().select_action(observation, greedy)

    assert not next(evaluate_saved_agent(run, AgentClass(Reversed), None)).acts_as_saved


class Holder:
    def __init__(self, width=2):
        self.table = defaultdict(lambda: np.zeros(2))
        self.networks = [torch.nn.Linear(width, 1), {"bias": np.zeros(3, np.int32)}]
        self.rows, self.epsilon, self.memory, self.index = [[0.0], [0.0]], 1.0, deque(), 0
        self.lists, self.dtype, self.by_object = {}, np.float32, {object(): 1.0}


def test_a_state_keeps_tables_and_tensors_but_no_replay_buffer():
    old, new = Holder(), Holder()
    old.table[np.int64(1), True][:] = 3, 4
    old.networks[1]["bias"] += 7
    old.rows[1][0], old.epsilon, old.index = 5.0, 0.25, 9
    old.lists["a"] = [1.0, 2.0]
    restore_state(new, collect_state(old))
    assert new.lists == {"a": [1.0, 2.0]}
    assert new.table[1, True].tolist() == [3, 4]
    assert new.table["unseen"].tolist() == [0, 0]
    assert torch.equal(new.networks[0].weight, old.networks[0].weight)
    assert new.networks[1]["bias"].tolist() == [7, 7, 7]
    assert (new.rows, new.epsilon, new.index) == ([[0], [5]], 0.25, 0)
    with pytest.raises(InputError, match=r"networks.0.weight has the shape \(1, 2\)"):
        restore_state(Holder(width=3), collect_state(old))


def test_a_continuous_action_is_clipped_for_the_environment_but_not_for_update():
    seen = []

    class Agent:
        def __init__(self, observation_space, action_space, rng, torque=5.0):
            self.torque = torque * action_space.high / 2

        def select_action(self, observation, greedy):
            return self.torque

        def update(self, observation, action, reward, next_observation, terminated, truncated):
            seen.append((action.tolist(), reward))

    for torque in (5.0, 2.0):
        run = train("pendulum", Agent, episodes=1, max_moves=1, torque=torque)
    assert [action for action, _ in seen] == [[5], [2]]
    assert seen[0][1] == seen[1][1]
    assert run.policy.model.get_recording(run.policy.weights, 0).actions[0].tolist() == [2]


class BoardReader:
    """Values each move by whether it nears the goal, which only the whole board shows."""

    def __init__(self, observation_space, action_space, rng):
        assert observation_space.shape == (64,)

    def get_action_values(self, observation):
        player, goal = (observation[..., start : start + 16].argmax(-1) for start in (0, 16))
        down, right = goal // 4 - player // 4, goal % 4 - player % 4
        return np.stack([-down, down, -right, right], axis=-1)

    def select_action(self, observation, greedy):
        return self.get_action_values(observation).argmax()

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        pass


def test_an_agent_on_random_boards_sees_64_inputs_and_is_scored_on_every_board():
    run = train("maze", BoardReader, mode="random", episodes=3, max_moves=5)
    policy = read_run(save_run(run, Path("run"))).policy
    assert 0.5 < run.info.score < 0.9  # it walks into some walls and pits
    assert policy.q_values([BOOK_MAZE]).tolist() == [[0, 0, 3, -3]]
    assert "4x4 boards" in policy.find_incompatibility(GALLERY["spiral"])


OWN_NAMES = """\
import numpy as np

class Learner:
    def __init__(self, env, lr=0.5, gamma=1.0, epsilon=0.1):
        self.env, self.lr, self.gamma, self.epsilon = env, lr, gamma, epsilon
        self.q = np.zeros((env.observation_space.n, env.action_space.n))

    def get_action(self, s):
        explores = np.random.rand() < self.epsilon
        return self.env.action_space.sample() if explores else self.q[s].argmax()

    def learn(self, s, a, r, done, s2):
        target = r + (0 if done else self.gamma * self.q[s2].max())
        self.q[s, a] += self.lr * (target - self.q[s, a])
"""


def test_a_class_is_told_every_change_at_once_and_its_adapter_works():
    path = Path("own.py").absolute()
    with pytest.raises(UserCodeError) as error:
        AgentFile(path, OWN_NAMES.encode()).load_class(for_exercise=True)
    for change in (
        "rename Learner",
        "in place of env",
        "get_action may serve",
        "learn may serve",
        "get_action_values",
        "lr to step_size",
        "gamma to discount",
    ):
        assert change in str(error.value)
    path.write_text(OWN_NAMES + error.value.traceback)
    assert train("small-gridworld", agent=path, episodes=300).info.score == 1
