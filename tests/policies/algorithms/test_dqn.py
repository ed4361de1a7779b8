"""The DQN's targets and gradient steps, against plain numpy and torch."""

import numpy as np
import pytest
import torch

from engine.environments.interfaces import Task
from engine.environments.tabular import TabularEnvironment, TabularModel
from engine.mazes.cells import ACTIONS
from engine.mazes.maze_set import MazeSet
from policies.algorithms.deep.dqn import DQN, MLPConfig, compute_next_values, compute_td_loss
from policies.components.episode_tracker import VectorStep
from policies.components.multi_step import MultiStepWindow
from policies.components.replay_buffer import Batch, PrioritizedReplayBuffer, ReplayBuffer
from policies.core.policy import Policy
from policies.mazes.policy import MazePolicy
from policies.training.job import Job
from policies.training.trainer import Trainer


def create_learner(recipe, **settings):
    return Job.from_names("maze", recipe, **{"noise": 0.0} | settings).create_learner()


def get_q(parameters, maze):
    return MazePolicy(*parameters).q_values([maze])[0]


@pytest.mark.parametrize(
    ("huber_delta", "weights", "expected"),
    [(None, None, (1 + 16) / 2), (2, None, (0.5 + 6) / 2), (None, [1.5, 0.5], (1.5 + 8) / 2)],
)
def test_the_loss_of_errors_of_1_and_4(huber_delta, weights, expected):
    q, targets = torch.tensor([[2.0, 1.0], [1.0, 5.0]])
    assert compute_td_loss(q, targets, huber_delta, weights and np.array(weights)) == expected


def test_one_array_selects_the_next_action_and_the_other_values_it():
    target_q, online_q = np.array([[[1, 5], [2, 3]], [[9, 0], [0, 9]]])
    terminated = np.array([False, True])
    assert compute_next_values(target_q, target_q, terminated).tolist() == [5, 0]
    assert compute_next_values(target_q, online_q, terminated).tolist() == [1, 0]


def test_a_step_budget_counts_parallel_environments_and_drives_the_schedules():
    settings = {"steps": 64, "until": None, "final_rate": 0.5, "learning_rate": 0.01}
    trainer = Trainer(Job.from_names("cartpole", **settings))
    assert trainer.run_to_end().metrics["steps"][-1] == 64
    assert trainer.step_count == 2
    assert trainer.learner.hyperparameters["learning_rate"] == pytest.approx(0.005)


def test_gradient_steps_equal_those_of_a_plain_torch_loop():
    learner, nn = create_learner("book"), torch.nn
    plain = nn.Sequential(
        nn.Linear(64, 150), nn.ReLU(), nn.Linear(150, 100), nn.ReLU(), nn.Linear(100, 4)
    )
    for parameter, array in zip(
        plain.parameters(), learner.get_parameters().weights.values(), strict=True
    ):
        parameter.data = torch.tensor(array)
    optimizer = torch.optim.Adam(plain.parameters(), lr=0.001)

    def encode_maze(maze):
        return torch.tensor(MazeSet.from_mazes(maze).observe(np.array([maze.player]))[0])

    for _ in range(30):
        trace = learner.advance_with_trace().trace
        state, action, next_state = trace.scene
        reward = trace.terms["R"]
        target = reward + 0.9 * plain(encode_maze(next_state)).max().item() * (reward == -1)
        optimizer.zero_grad()
        ((plain(encode_maze(state))[action] - target) ** 2).backward()
        optimizer.step()

    for parameter, array in zip(
        plain.parameters(), learner.get_parameters().weights.values(), strict=True
    ):
        assert array == pytest.approx(parameter.detach().numpy(), abs=1e-4)


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("book", {"mode": "player"}),
        ("replay", {"batch": 8, "epsilon": 1.0}),
        ("fast", {"symmetry": False}),
    ],
)
def test_a_trace_shows_the_real_change_and_only_termination_stops_bootstrapping(recipe, settings):
    learner, rewards = create_learner(recipe, target_network=False, **settings), set()
    learner.advance(10, 10**6)
    while len(rewards) < 3:
        before, trace = learner.get_parameters(), learner.advance_with_trace().trace
        (state, action, next_state), reward = trace.scene, trace.terms["R"]
        assert trace.step.action == ACTIONS[action]
        expected = {
            "Q(S, A)": get_q(before, state)[action],
            "new Q(S, A)": get_q(learner.get_parameters(), state)[action],
            "target": reward + 0.9 * get_q(before, next_state).max() * (reward == -1),
        }
        assert {name: trace.terms[name] for name in expected} == pytest.approx(expected, abs=1e-4)
        rewards.add(reward)
    assert rewards == {-10, -1, 10}


def test_a_truncated_episode_bootstraps():
    progress = create_learner("book", max_moves=1).advance_with_trace()
    assert progress.outcomes.tolist() == [2]
    assert progress.trace.terms["max Q(S', ·)"] != 0


@pytest.mark.parametrize("double", [False, True])
def test_targets_come_from_the_frozen_network(double):
    learner = create_learner("book", target_network=True, copy_every=500, double=double)
    frozen, disagreement_count = learner.get_parameters(), 0
    for _ in range(80):
        online, trace = learner.get_parameters(), learner.advance_with_trace().trace
        if trace.terms["R"] == -1:
            frozen_q, online_q = (get_q(each, trace.scene.next_state) for each in (frozen, online))
            next_value = frozen_q[online_q.argmax()] if double else frozen_q.max()
            assert trace.terms["target"] == pytest.approx(-1 + 0.9 * next_value, abs=1e-5)
            disagreement_count += frozen_q.argmax() != online_q.argmax()
    assert disagreement_count


def create_batch(*states):
    return Batch(*[np.array(states)] * 6)


def test_a_replay_buffer_drops_its_oldest_transitions():
    buffer = ReplayBuffer(3, np.random.default_rng(0))
    buffer.add_batch(create_batch(1, 2))
    buffer.add_batch(create_batch(3, 4))
    assert sorted(buffer.sample_batch(3).states) == [2, 3, 4]


def test_prioritized_replay_samples_by_error_and_its_weights_undo_that():
    buffer = PrioritizedReplayBuffer(4, np.random.default_rng(0))
    buffer.add_batch(create_batch(0, 1, 2, 3))
    for _ in range(20):
        states = buffer.sample_batch(100).states
        buffer.update_priorities(np.where(states == 2, -7.0, 1.0))
    assert np.mean(states == 2) == pytest.approx(0.7, abs=0.02)
    assert np.mean(buffer.get_importance_weights() * (states == 2)) == pytest.approx(0.25, abs=0.02)


class LotteryTask(Task):
    """One state and one action, which pays 10 with probability 0.1 and otherwise 0."""

    def create_environment(self):
        shape = (1, 1, 2)
        arrays = (np.reshape(each, shape) for each in ([0.9, 0.1], [0, 0], [0, 10], [True, True]))
        return TabularEnvironment.create(TabularModel(*arrays, np.zeros(1)), 1)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"prioritised": True, "importance_weights": True}, 1.0),  # the true mean
        # Sampling by |error| minimizes the cubed error: 0.9 q² = 0.1 (10 − q)².
        ({"prioritised": True, "importance_weights": False}, 2.5),
        # The gradient of the rare error is clipped to 4.5: 0.9 q = 0.1 × 4.5.
        ({"huber_delta": 4.5}, 0.5),
    ],
)
def test_the_value_of_a_random_reward_is_the_minimum_of_the_loss(settings, expected):
    config = MLPConfig(hidden_size=4, memory=4096, batch=512, learning_rate=0.003, **settings)
    learner = DQN.create(config, LotteryTask(), np.random.default_rng(0), None)
    learner.advance(300, 10**6)
    values = []
    for _ in range(10):
        learner.advance(15, 10**6)
        values.append(Policy(*learner.get_parameters()).get_action_values(0)[0])
    assert np.mean(values) == pytest.approx(expected, rel=0.15)


def test_a_symmetric_network_gives_a_step_and_its_mirror_image_one_value():
    policy = Policy(*Job.from_names("cartpole").create_learner().get_parameters())
    observation = np.array([0.5, -1, 0.1, 2])
    left, right = policy.get_action_values(observation)
    assert left != right
    assert policy.get_action_values(-observation) == pytest.approx([right, left])


def test_a_window_sums_rewards_up_to_a_termination_and_drops_what_a_truncation_cuts():
    window, batches = MultiStepWindow(3, discount=0.5), []
    # Episode 0 runs on, 1 terminates at time 1, 2 is truncated then, and 3 at time 2.
    for time, ended in enumerate([[0, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]]):
        states, ended = 10 * np.arange(4) + time, np.array(ended, bool)
        terminated, rewards = ended & (np.arange(4) == 1), np.full(4, [8.0, 4.0, 4.0][time])
        step = VectorStep(states, states, rewards, states + 1, terminated, ended, np.ones(4, bool))
        batches.append(window.add_step(step, np.full(4, time == 0)))
    assert [len(batch.actions) for batch in batches] == [0, 0, 3]
    batch = batches[-1]
    assert batch.states.tolist() == [0, 10, 30]
    assert batch.rewards.tolist() == [8 + 2 + 1, 8 + 2, 8 + 2 + 1]
    assert batch.terminated.tolist() == [False, True, False]
    assert batch.next_states[~batch.terminated].tolist() == [3, 33]
    assert batch.explored.all()


@pytest.mark.parametrize("replay", [True, False])
def test_an_n_step_target_discounts_the_next_value_n_times(replay):
    job = Job.from_names("mountain-car", "dqn", n=3, discount=0.5, batch=8, replay=replay)
    learner = job.create_learner()
    learner.advance(5, 100)
    update = learner.last_update
    assert update.targets == pytest.approx(-1.75 + update.next_values / 8)
    assert learner.explain_update().terms["γⁿ"] == 1 / 8


def test_a_random_action_lasts_about_exploration_length_steps():
    job = Job.from_names("mountain-car", "dqn", exploration_length=10, parallel=200)
    learner = job.create_learner()
    draws = np.array([learner.draw_exploration(200) for _ in range(500)])
    assert (draws[1:] != draws[:-1]).mean() == pytest.approx(1 / 10, abs=0.01)
    assert (draws[:, 0] < 0.3).mean() == pytest.approx(0.3, abs=0.05)  # epsilon keeps its meaning
