from pathlib import Path
from typing import ClassVar

import gymnasium
import numpy as np
import pytest

from engine import InputError
from policies import load
from policies.core.code_errors import UserCodeError
from policies.core.metrics import OUTCOME_METRICS
from policies.evaluation.sampled import SampleSize
from policies.policy_file import read_run, write_run
from policies.runs.comparison import get_experiment_key
from policies.training import train
from policies.training.job import Job
from policies.training.messages import JobFailed, JobFinished
from policies.training.pool import AGENT_KILLED, WorkerPool
from policies.training.sweep import run_sweep
from policies.training.trainer import Trainer
from policies.user_code.definition import inspect_agent
from policies.user_code.output import MAX_CHARACTERS, OutputBuffer
from policies.user_code.source import create_source
from tests.policies.exercises.solutions import ARRAY_SOLUTIONS, DICT_SOLUTIONS
from tests.support import ROOT, wait_until

Q_LEARNING = ARRAY_SOLUTIONS["q-learning"]


def write_agent(code, name="my_agent.py"):
    Path(name).write_text(code)
    return name


def create_job(environment, agent, **settings):
    return Job.from_names(environment, inspect_agent(create_source(agent)), **settings)


class FirstAction:
    """It has no values, and records what it is given."""

    def __init__(self, observation_space, action_space, rng):
        self.spaces, self.seen = (observation_space, action_space), []

    def select_action(self, observation, greedy):
        return self.spaces[1].start

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        self.seen.append((observation, action, next_observation))


def test_a_file_learns_the_optimal_route_and_its_run_opens_without_it():
    run = train("cliff-walking", agent=write_agent(Q_LEARNING), episodes=300)
    write_run(run, "run.safetensors")
    write_agent("raise SystemExit")
    saved = read_run("run.safetensors")
    assert saved.info.evaluation["mean_return"] == -13
    assert np.array_equal(saved.policy.weights["q"], run.agent.q)
    assert len(saved.checkpoints) > 3
    assert b"select_action" not in Path("run.safetensors").read_bytes()
    for create in (lambda: Job.from_parent(saved), lambda: Job.from_run_info(saved.info)):
        with pytest.raises(InputError, match="whose code is not saved"):
            create()


def test_runs_of_an_edited_file_are_not_repeats_of_each_other():
    def get_key(code, seed):
        return get_experiment_key(train("maze", write_agent(code), episodes=1, seed=seed).info)

    assert get_key(Q_LEARNING, 0) == get_key(Q_LEARNING, 1) != get_key(Q_LEARNING + "x = 1", 1)


def test_keyword_arguments_become_settings():
    class Agent(FirstAction):
        def __init__(self, *spaces, discount=1, tau: float = 2, rule="max", n=None, **others):
            super().__init__(*spaces)
            self.settings = discount, tau, rule, n

    run = train("gridworld", Agent, episodes=1, discount=0.5, tau=-0.5, rule="Mean", n=3)
    assert run.agent.settings == (0.5, -0.5, "Mean", 3)
    assert train("gridworld", Agent, episodes=1).agent.settings == (1, 2, "max", None)
    assert create_job("maze", Agent).recipe.specs["n"].parse("3") == 3
    with pytest.raises(InputError, match="has no setting 'epsilon'"):
        train("gridworld", Agent, epsilon=0.1)


def test_an_argument_named_like_a_setting_receives_it_or_is_refused():
    class Agent(FirstAction):
        def __init__(self, observation_space, action_space, rng, episodes=3, seed=None, slip=0.5):
            super().__init__(observation_space, action_space, rng)
            self.settings = episodes, seed

    assert train("gridworld", Agent, seed=7).agent.settings == (3, 7)
    with pytest.raises(InputError, match="rename the keyword argument slip"):
        train("maze", Agent)


class ShiftedEnv(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(2, start=5)
    action_space = gymnasium.spaces.Discrete(2, start=-1)

    def reset(self, *, seed=None, options=None):
        return 5, {}

    def step(self, action):
        return 6, float(action == -1), True, False, {}


@pytest.mark.parametrize("gym_id", ["Shifted-v0", "Blackjack-v1", "CartPole-v1"])
def test_it_sees_a_gym_environments_own_spaces(gym_id, monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Shifted-v0", ShiftedEnv)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    monkeypatch.setattr("policies.evaluation.sampled.SCREENING_SIZE", SampleSize(10))
    agent, env = train(f"gym:{gym_id}", FirstAction, episodes=2).agent, gymnasium.make(gym_id)
    assert agent.spaces == (env.observation_space, env.action_space)
    observation, action, next_observation = agent.seen[0]
    assert type(observation) is type(env.reset()[0])
    assert observation in env.observation_space and next_observation in env.observation_space
    assert action == env.action_space.start


def test_without_values_the_greedy_actions_are_saved_and_the_loss_is_unknown():
    class Agent(FirstAction):
        def select_action(self, observation, greedy):
            return observation % 4 if greedy else 0

    write_run(run := train("small-gridworld", Agent, episodes=1, max_moves=5), "run.safetensors")
    assert list(map(load("run.safetensors").select_action, range(6))) == [0, 1, 2, 3, 0, 1]
    assert np.isnan(run.metrics["loss"]).all()


def test_a_continuous_run_saves_its_curves_and_says_why_it_cannot_act():
    write_run(train("mountain-car", FirstAction, episodes=2), "run.safetensors")
    run = read_run("run.safetensors")
    assert run.metrics["episode_return"][-1] == run.info.evaluation["mean_return"] == -200
    with pytest.raises(InputError, match="recorded episodes"):
        run.policy.select_action([-0.5, 0])


@pytest.mark.parametrize("recipe", [FirstAction, "q-learning"])
def test_cartpole_counts_a_fall_as_a_failure_and_never_as_a_goal(recipe):
    def count_outcomes(max_moves):
        metrics = train("cartpole", recipe, episodes=2, max_moves=max_moves).metrics
        return [metrics[name][-1] for name in OUTCOME_METRICS]

    assert count_outcomes(500) == [0, 2, 0]
    assert count_outcomes(3) == [0, 0, 2]  # the pole cannot fall in 3 steps


def test_a_sarsa_that_puts_off_its_update_learns_the_same_however_it_is_watched():
    job = create_job("maze", write_agent(DICT_SOLUTIONS["sarsa"]), episodes=5)
    expected, trainer = Trainer(job).run_to_end(), Trainer(job)
    while not trainer.stop_reason:
        trainer.advance(explain=True)
    assert np.array_equal(trainer.get_run().policy.weights["q"], expected.policy.weights["q"])


def test_one_update_shows_the_agents_own_numbers_and_epsilon_is_live():
    trainer = Trainer(create_job("cliff-walking", write_agent(Q_LEARNING), epsilon=0))
    trainer.advance(explain=True)
    terms = {"R": -1, "TD error": -1, "Q(S, A)": 0, "change": -0.5, "new Q(S, A)": -0.5}
    assert trainer.trace.terms == terms
    trainer.set_hyperparameter("epsilon", 0.4)
    assert trainer.learner.instance.epsilon == trainer.get_row()["epsilon"] == 0.4


def test_a_sweep_takes_a_class():
    class Agent(FirstAction):
        actions: ClassVar = {"up": 0, "right": 3}

        def __init__(self, observation_space, action_space, rng, move="up"):
            self.spaces, self.seen = (
                (None, gymnasium.spaces.Discrete(1, start=self.actions[move])),
                [],
            )

    plot = run_sweep(
        "cliff-walking", Agent, {"move": Agent.actions}, seeds=2, episodes=1, max_moves=2
    )
    assert [series.y[0] for series in plot.series] == [-2, -200]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Agent:", "class Agent", r"my_agent.py, line 4: SyntaxError: expected ':'"),
        ("class Agent", "class Mine", "no class named Agent; rename Mine"),
        ("def update", "def learn_step", r"no method update\(self, observation, action,"),
        ("rng, step_size=0.5", "rng, step_size", "further parameter needs a default"),
        ("observation, greedy):", "observation):", r"select_action must take \(self, obs"),
        ("values.argmax()", "4", "illegal action: .* returned 4; .* from 0 to 3"),
        ("values.argmax()", "1.0", "illegal action: .* returned 1.0"),
        ("values.argmax()", "None", "illegal action: .* returned None"),
        ("return error", "return np.nan", r"update\(36, 0, -1.0, 24, False, False\) returned NaN"),
        ("self.alpha * error", "np.nan", r"returned NaN"),
        ("return self.q[observation]", "return [0, 0]", "must return 4 numbers"),
        ("return error", "raise SystemExit", "line 27: it called sys.exit"),
    ],
)
def test_a_fault_is_named(old, new, message):
    with pytest.raises(UserCodeError, match=message):
        train("cliff-walking", write_agent(Q_LEARNING.replace(old, new)), episodes=2)


def test_a_traceback_has_only_the_users_frames():
    with pytest.raises(UserCodeError) as raised:
        train("cliff-walking", write_agent(Q_LEARNING.replace("return error", "return 1 // 0")))
    lines = raised.value.traceback.splitlines()
    assert [line.rpartition("/")[2] for line in lines if "File" in line] == [
        'my_agent.py", line 30, in update',
        'my_agent.py", line 27, in learn',
    ]
    assert "    return 1 // 0" in lines


def test_output_is_bounded_and_keeps_its_end():
    output = OutputBuffer()
    for index in range(50):
        print("x" * 9_000, index, file=output)
    assert len(output.getvalue()) < 1.2 * MAX_CHARACTERS
    assert output.take_text().endswith("x 49\n")
    assert output.getvalue() == ""


def test_endless_loops_are_stopped_even_if_they_cannot_be_interrupted(home):
    loops = {"plain.py": "while True: pass", "stubborn.py": "sum(range(10**15))"}
    pool, handles = WorkerPool(), []
    home.mkdir()
    for name, loop in loops.items():
        code = Q_LEARNING.replace("return error", "if q.min() < -60: hang()")
        code += f"import time\ndef hang():\n    print('stuck'); time.sleep(0.15)\n    {loop}"
        job = create_job("cliff-walking", write_agent(code, name))
        handles.append(pool.submit_job(job, home / f"{name}.safetensors", urgent=True))
    try:
        wait_until(
            lambda: all("stuck" in it.output.getvalue() for it in handles),
            pause=lambda: pool.poll(0.02),
        )
    finally:
        pool.close()
    plain, stubborn = handles
    assert isinstance(plain.result, JobFinished)
    assert read_run(plain.path).info.episodes == plain.result.run.info.episodes
    assert 'plain.py", line' in plain.output.getvalue()
    assert isinstance(stubborn.result, JobFailed)
    assert stubborn.result.cause.startswith(AGENT_KILLED)


def test_the_documented_agent_learns_the_shortest_route():
    code = (ROOT / "docs" / "your-agent.md").read_text("utf-8").split("```")[1]
    assert train("maze", write_agent(code.removeprefix("python")), episodes=100).info.score == 1
