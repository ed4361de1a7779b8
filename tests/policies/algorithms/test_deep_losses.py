"""The returns, distributions and losses of the neural algorithms, on numbers worked out by hand."""

import math

import numpy as np
import pytest
import torch

from engine.environments.interfaces import Box, Discrete
from policies.algorithms.deep.ppo import compute_clipped_loss
from policies.algorithms.deep.pqn import compute_q_loss
from policies.algorithms.deep.sac import compute_soft_targets, squash_samples
from policies.components.actor_critic import compute_policy_gradient_loss
from policies.components.adam import Adam
from policies.components.normalization import RunningMoments
from policies.components.policy_distributions import Categorical, Gaussian
from policies.components.rollouts import compute_lambda_returns


@pytest.mark.parametrize(
    ("terminated", "ended", "trace_decay", "expected"),
    [
        ((0, 0, 0), (0, 0, 0), 0.0, (6, 12, 18)),
        ((0, 0, 0), (0, 0, 0), 1.0, (6.5, 11, 18)),
        ((0, 0, 0), (0, 0, 0), 0.5, (6.375, 11.5, 18)),
        ((0, 1, 0), (0, 1, 0), 1.0, (2, 2, 18)),  # nothing follows termination
        ((0, 0, 0), (0, 1, 0), 1.0, (7, 12, 18)),  # truncation bootstraps, and ends the sum
    ],
)
def test_lambda_returns(terminated, ended, trace_decay, expected):
    rewards, next_values = np.array([[1.0], [2], [3]]), np.array([[10.0], [20], [30]])
    flags = (np.array(each, bool)[:, None] for each in (terminated, ended))
    returns = compute_lambda_returns(rewards, next_values, *flags, 0.5, trace_decay)
    assert returns[:, 0].tolist() == list(expected)


def test_the_clip_removes_only_the_gain_from_moving_too_far():
    ratios = torch.tensor([1.5, 0.5, 1.5, 0.5, 1.1], requires_grad=True)
    loss = compute_clipped_loss(ratios, torch.tensor([2.0, 2, -2, -2, 1]), 0.2)
    loss.backward()
    assert loss.item() == pytest.approx(-(2.4 + 1 - 3 - 1.6 + 1.1) / 5)
    assert ratios.grad.tolist() == pytest.approx([0, -0.4, 0.4, 0, -0.2])


def test_the_policy_gradient_is_the_advantage_times_the_surprise():
    logits = torch.tensor([[0.0, math.log(3)]], requires_grad=True)  # probabilities 1/4 and 3/4
    distribution = Categorical(Discrete(2))
    log_probabilities = distribution.compute_log_probabilities(logits, torch.tensor([0]))
    loss = compute_policy_gradient_loss(log_probabilities, torch.tensor([2.0]))
    loss.backward()
    assert loss.item() == pytest.approx(2 * math.log(4))
    assert logits.grad[0].tolist() == pytest.approx([-1.5, 1.5])
    assert distribution.compute_entropy(logits).item() == pytest.approx(0.5623, abs=1e-4)
    samples = distribution.sample_actions(np.log([[1, 3]] * 10_000), 0, np.random.default_rng(0))
    assert samples.mean() == pytest.approx(0.75, abs=0.02)


def test_the_gaussian_has_torchs_density_and_noise_of_the_given_correlation():
    distribution = Gaussian(Box(np.array([-2.0, 0]), np.array([2.0, 1])))
    means, actions = torch.tensor([[0.5, 0.2]]), torch.tensor([[-1.0, 0.4]])
    normal = torch.distributions.Normal(means, torch.tensor([2, 0.5]))
    log_probability = distribution.compute_log_probabilities(means, actions)
    assert log_probability.item() == pytest.approx(normal.log_prob(actions).sum().item())
    assert distribution.compute_entropy(means).item() == pytest.approx(
        normal.entropy().sum().item()
    )
    rng = np.random.default_rng(0)
    first, second = (distribution.sample_actions(np.zeros((20_000, 2)), 0.8, rng) for _ in range(2))
    assert second.std(axis=0) == pytest.approx([2, 0.5], rel=0.02)
    assert np.corrcoef(first[:, 0], second[:, 0])[0, 1] == pytest.approx(0.8, abs=0.01)


def test_a_squashed_action_has_the_density_of_torchs_tanh_transform():
    actions, log_probabilities = squash_samples(
        torch.tensor([[0.3, math.log(0.5)]]), torch.tensor([[1.0]])
    )
    squashed = torch.distributions.TransformedDistribution(
        torch.distributions.Normal(0.3, 0.5), torch.distributions.TanhTransform()
    )
    assert actions.item() == pytest.approx(math.tanh(0.8))
    assert log_probabilities.item() == pytest.approx(squashed.log_prob(actions).item(), abs=1e-4)


def test_soft_targets_and_the_q_loss():
    rewards, values = torch.tensor([1.0, 1]), torch.tensor([4.0, 4])
    assert compute_soft_targets(rewards, values, torch.tensor([False, True]), 0.5).tolist() == [
        3,
        1,
    ]
    q = torch.tensor([[1.0, 9], [9, 2]])
    assert compute_q_loss(q, torch.tensor([0, 1]), torch.tensor([2.0, 5])).item() == 5


def test_running_moments_are_those_of_all_the_batches():
    moments = RunningMoments(np.array([7.0]), np.array([7.0]), 100, is_continued=False)
    for batch in ([[0.0], [2]], [[4.0], [6]]):
        moments.add_batch(np.array(batch))
    assert (*moments.mean, *moments.deviation) == pytest.approx((3, math.sqrt(5)))


def test_our_adam_takes_the_steps_of_torchs_class():
    ours, theirs = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(2))
    optimizers = Adam([ours], 0.75, 0.92), torch.optim.Adam([theirs], 0.1, (0.75, 0.92))
    optimizers[0].learning_rate = 0.1
    for _ in range(5):
        for weights, optimizer in zip((ours, theirs), optimizers, strict=True):
            optimizer.zero_grad()
            weights.pow(4).sum().backward()
            optimizer.step()
    assert ours.tolist() == pytest.approx(theirs.tolist())


def test_correlated_discrete_actions_repeat_but_keep_their_probabilities():
    distribution, rng = Categorical(Discrete(2)), np.random.default_rng(0)
    logits = np.log([[1, 3]] * 20_000)
    first, second = (distribution.sample_actions(logits, 0.8, rng) for _ in range(2))
    assert second.mean() == pytest.approx(3 / 4, abs=0.01)
    # A fifth draw anew, and two independent draws differ with the probability 2 × 1/4 × 3/4.
    assert (first != second).mean() == pytest.approx(3 / 8 / 5, abs=0.01)
