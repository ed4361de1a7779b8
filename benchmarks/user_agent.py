"""A user's agent in `train`, against the same agent in a bare Gymnasium loop."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from time import process_time

import gymnasium
import numpy as np

from benchmarks.measuring import BenchmarkRow, format_spread
from policies.training import train
from policies.training.job import Job
from policies.training.trainer import Trainer
from policies.user_code.definition import resolve_recipe

EPISODES = 1000
ROUNDS = 5


class Agent:
    """Q-learning as a student writes it. It does so little that any overhead shows."""

    def __init__(self, observation_space, action_space, rng, step_size=0.2, epsilon=0.1):
        self.q = defaultdict(lambda: np.zeros(action_space.n))
        self.rng, self.step_size, self.epsilon = rng, step_size, epsilon

    def get_action_values(self, observation):
        if isinstance(observation, np.ndarray):
            observation = tuple((observation * (0, 1, 15, 2)).astype(int))
        return self.q[observation]

    def select_action(self, observation, greedy):
        values = self.get_action_values(observation)
        if not greedy and self.rng.random() < self.epsilon:
            return int(self.rng.integers(len(values)))
        return int(values.argmax())

    def update(self, observation, action, reward, next_observation, terminated, truncated):
        next_value = 0.0 if terminated else self.get_action_values(next_observation).max()
        values = self.get_action_values(observation)
        error = reward + 0.99 * next_value - values[action]
        values[action] += self.step_size * error
        return error


def run_bare_loop(gym_id: str, seed: int) -> Iterator[tuple[int, int]]:
    """Yield the counts of episodes and steps after each episode."""
    env, step_count = gymnasium.make(gym_id), 0
    agent = Agent(env.observation_space, env.action_space, np.random.default_rng(seed))
    for episode in range(EPISODES):
        observation, _ = env.reset(seed=None if episode else seed)
        terminated = truncated = False
        while not (terminated or truncated):
            action = agent.select_action(observation, False)
            next_observation, reward, terminated, truncated, _ = env.step(action)
            agent.update(observation, action, reward, next_observation, terminated, truncated)
            observation, step_count = next_observation, step_count + 1
        yield episode + 1, step_count


def run_our_loop(gym_id: str, seed: int) -> Iterator[tuple[int, int]]:
    """The same for all that `train` does, with its curves, checkpoints and evaluations."""
    recipe = resolve_recipe(Agent)
    trainer = Trainer(Job.from_names(f"gym:{gym_id}", recipe, episodes=EPISODES, seed=seed))
    while not trainer.stop_reason:
        trainer.advance()
        yield trainer.episode_count, trainer.step_count
    trainer.get_run()


def measure_added_percent(gym_id: str, seed: int) -> float:
    """Of a step, since the runs differ in length. The loops take turns of 10 episodes, because
    the machine's speed drifts by more than their difference within one run."""
    loops = [run_our_loop(gym_id, seed), run_bare_loop(gym_id, seed)]
    seconds, step_counts = [0.0, 0.0], [0, 0]
    for last_episode in range(10, EPISODES + 11, 10):  # the last turn lets each loop end
        for index, loop in enumerate(loops):
            started = process_time()
            for episode_count, step_count in loop:
                step_counts[index] = step_count
                if episode_count >= last_episode:
                    break
            seconds[index] += process_time() - started
    ours, bare = np.divide(seconds, step_counts)
    return 100 * (ours / bare - 1)


def measure_user_agent() -> Iterator[BenchmarkRow]:
    for gym_id in ("CliffWalking-v1", "Taxi-v4", "CartPole-v1"):
        train(f"gym:{gym_id}", Agent, episodes=1)  # imports
        added = [measure_added_percent(gym_id, seed) for seed in range(ROUNDS)]
        name = f"Your agent on {gym_id}: time added"
        yield BenchmarkRow(name, median(added), "%", format_spread(added, "%"), at_most=20)


ALL = (measure_user_agent,)
