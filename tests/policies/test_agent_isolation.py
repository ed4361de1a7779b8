"""However often a run is evaluated, previewed, traced or saved, a user's agent learns the same."""

import random
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from policies.core.code_errors import UserCodeError
from policies.evaluation.sampled import SampleSize
from policies.training import train
from policies.training.trainer import Trainer
from tests.policies.test_user_agents import FirstAction, create_job, write_agent

AGENT = """
import functools, itertools, random, threading
import numpy as np
{top_level}
class Agent:
    {class_level}
    def __init__(self, observation_space, action_space, rng):
        self.rng, self.action_space, self.draws = rng, action_space, []
        {constructor}

    def select_action(self, observation, greedy):
        {selection}
        self.draws.append(draw)
        return 0

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        pass
"""
COUNTER = """
def create_counter():
    count = 0
    def increment():
        nonlocal count
        count += 1
        return count
    return increment
"""
STATEFUL_PARTS = {
    "global": dict(top_level="count = 0", selection="global count; draw = count = count + 1"),
    "global list": dict(top_level="seen = []", selection="seen.append(0); draw = len(seen)"),
    "new global": dict(selection="global n; draw = n = globals().get('n', 0) + 1"),
    "global generator": dict(
        top_level="g = np.random.default_rng(0)", selection="draw = g.random()"
    ),
    "class attribute": dict(class_level="n = 0", selection="Agent.n += 1; draw = self.n"),
    "class array": dict(class_level="q = np.zeros(1)", selection="self.q += 1; draw = self.q[0]"),
    "new class attribute": dict(selection="draw = Agent.n = getattr(Agent, 'n', 0) + 1"),
    "static method": dict(
        class_level="count = staticmethod(lambda seen=[]: seen.append(0) or len(seen))",
        selection="draw = self.count()",
    ),
    "closure": dict(
        top_level=COUNTER, constructor="self.f = create_counter()", selection="draw = self.f()"
    ),
    "closure over self": dict(
        constructor="self.f = lambda: self.draws.append(0)", selection="draw = self.f()"
    ),
    "helper module": dict(top_level="import helper", selection="helper.n += 1; draw = helper.n"),
    "late helper module": dict(selection="import helper; helper.n += 1; draw = helper.n"),
    "list beside a lock": dict(
        constructor="self.parts = [threading.Lock()]",
        selection="self.parts.append(0); draw = len(self.parts)",
    ),
    "generators": dict(
        selection="draw = self.rng.random(), self.rng.spawn(1)[0].random(), random.random(), "
        "np.random.rand(), self.action_space.sample()"
    ),
    "log file": dict(
        constructor="self.log = open('log.txt', 'w', buffering=1)",
        selection="print('step', file=self.log); draw = __import__('os').path.getsize('log.txt')",
    ),
    "long chain": dict(
        top_level="class Node:\n    def __init__(self, parent): self.parent, self.n = parent, 0",
        constructor="self.node = functools.reduce(lambda it, _: Node(it), range(1000), None)",
        selection="self.node.parent.n += 1; draw = self.node.parent.n",
    ),
    "forwarding wrapper": dict(
        top_level="class Wrapper:\n    def __init__(self): self.items = []\n"
        "    def __getattr__(self, name): return getattr(self.items, name)",
        constructor="self.wrapper = Wrapper()",
        selection="self.wrapper.append(0); draw = self.wrapper.count(0)",
    ),
}


def format_agent(top_level="", class_level="", constructor="", selection=""):
    return AGENT.format(**locals())


def train_unobserved(job):
    """Return the agent after its steps alone, with no evaluation."""
    learner = job.create_learner()
    while not learner.is_finished:
        learner.advance(1000, 1)
    return learner.instance


def train_observed(job):
    trainer = Trainer(job)
    while not trainer.stop_reason:
        trainer.advance(explain=True)
        trainer.create_preview()
        trainer.get_run()
    return trainer.learner.instance


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # the open log file
@pytest.mark.parametrize("name", STATEFUL_PARTS)
def test_evaluation_changes_no_state_that_the_agent_reaches(name):
    Path("helper.py").write_text("n = 0")
    path = write_agent(format_agent(**STATEFUL_PARTS[name]))
    job = create_job("small-gridworld", path, episodes=2, max_moves=3)
    expected = train_unobserved(job).draws
    assert len(expected) >= 2
    assert train_observed(job).draws == expected


def test_the_copy_sees_the_present_values_of_global_variables():
    class Agent(FirstAction):
        def select_action(self, observation, greedy):
            return table["action"]

        def update(self, *transition):
            table["action"] = 2

    table = {"action": 0}
    run = train("small-gridworld", Agent, episodes=1, max_moves=2)
    assert run.policy.select_action(5) == 2


def test_log_probabilities_in_a_list_keep_their_graph_and_their_count():
    import torch

    class Agent:
        def __init__(self, observation_space, action_space, rng):
            self.network = torch.nn.Linear(4, 2)
            self.optimizer = torch.optim.SGD(self.network.parameters(), 0.1)
            self.log_probabilities = []

        def select_action(self, observation, greedy):
            logits = self.network(torch.as_tensor(observation)).log_softmax(0)
            action = torch.multinomial(logits.exp(), 1).item()
            self.log_probabilities.append(logits[action])
            return action

        def update(self, observation, action, reward, next_observation, terminated, truncated):
            if terminated or truncated:
                self.optimizer.zero_grad()
                sum(self.log_probabilities).backward()
                self.optimizer.step()
                self.log_probabilities = []

    job = create_job("cartpole", Agent, episodes=2, max_moves=2)
    assert torch.equal(train_observed(job).network.weight, train_unobserved(job).network.weight)


@pytest.mark.parametrize("environment", ["cartpole", "mountain-car"])
def test_an_agent_may_change_observations_in_place(environment):
    class Agent(FirstAction):
        def get_action_values(self, observation):
            observation *= 0.5
            return np.zeros(self.spaces[1].n)

        def update(self, observation, action, reward, next_observation, terminated, truncated):
            next_observation *= 0.5
            self.seen.append(observation.tolist())

    job = create_job(environment, Agent, episodes=1, max_moves=6)
    assert train_observed(job).seen == train_unobserved(job).seen


def test_reading_a_live_setting_does_not_advance_its_schedule():
    class Agent(FirstAction):
        def __init__(self, observation_space, action_space, rng, epsilon=0.1):
            super().__init__(observation_space, action_space, rng)
            self.read_count = 0

        @property
        def epsilon(self):
            self.read_count += 1
            return 1 / self.read_count

    assert train("small-gridworld", Agent, episodes=1, max_moves=3).agent.read_count == 0


class GloballyRandomEnv(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return random.randrange(2), 0.0, False, False, {}


def test_an_environment_under_evaluation_leaves_the_global_generators_alone(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("GloballyRandom-v0", GloballyRandomEnv)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    monkeypatch.setattr("policies.evaluation.sampled.SCREENING_SIZE", SampleSize(10))
    job = create_job(f"gym:{spec.id}", FirstAction, episodes=1, max_moves=12)
    assert train_observed(job).seen == train_unobserved(job).seen


def test_a_generator_object_is_never_advanced_by_evaluation():
    def train_with(selection):
        code = format_agent(constructor="self.g = (n for n in range(99))", selection=selection)
        return train("cliff-walking", write_agent(code), episodes=1, max_moves=3)

    assert train_with("draw = 0 if greedy else next(self.g)").agent.draws == [0, 1, 2]
    with pytest.raises(UserCodeError, match=r"line 12: .* cannot copy a generator"):
        train_with("draw = next(self.g)")


def test_python_trains_with_one_thread_as_the_command_line_does(monkeypatch):
    import torch

    class Agent(FirstAction):
        def update(self, *transition):
            self.seen.append(torch.get_num_threads())

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    thread_count = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert train("cliff-walking", Agent, episodes=1, max_moves=1).agent.seen == [1]
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(thread_count)
