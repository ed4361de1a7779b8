"""How the outputs of a policy network become a distribution over actions."""

import math

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from engine.arrays import Floats
from engine.environments.interfaces import Actions, Box, Discrete, Space
from policies.components.networks import Rescale
from policies.models.network import Output

_LOG_SQRT_TAU = 0.5 * math.log(math.tau)


class Categorical:
    """The softmax of one output, a logit, for each `Discrete` action.

    Each episode keeps its noise for another step with the probability `correlation`, and so tends
    to repeat its action. As with `Gaussian`, that explores further.
    """

    output: Output = "logits"
    bounds = None

    def __init__(self, space: Discrete) -> None:
        self.size = space.n
        self.output_layers: list[nn.Module] = []
        self.weights: dict[str, Tensor] = {}
        self._noise: Floats | None = None

    def sample_actions(self, logits: Floats, correlation: float, rng: Generator) -> Actions:
        noise = rng.gumbel(size=logits.shape)
        if correlation and self._noise is not None:
            noise = np.where(rng.random((len(noise), 1)) < correlation, self._noise, noise)
        self._noise = noise
        # The largest logit after Gumbel noise is a sample of the softmax.
        actions: Actions = (logits + noise).argmax(axis=1)
        return actions

    def compute_log_probabilities(self, logits: Tensor, actions: Tensor) -> Tensor:
        return logits.log_softmax(1).gather(1, actions[:, None])[:, 0]

    def compute_entropy(self, logits: Tensor) -> Tensor:
        """Return the mean entropy of the distributions of `logits`."""
        log_probabilities = logits.log_softmax(1)
        return -(log_probabilities.exp() * log_probabilities).sum() / len(logits)


class Gaussian:
    """A normal distribution around each output. Its deviation is learned, but has no input.

    The noise of successive steps has the correlation `correlation`. Independent pushes cancel, so
    correlated ones explore further where an action must be kept up (Hollenstein and others, 2024).
    """

    output: Output = "clipped-actions"

    def __init__(self, space: Box) -> None:
        self.size, self.bounds = len(space.low), space
        middle, radius = (space.high + space.low) / 2, (space.high - space.low) / 2
        self.output_layers: list[nn.Module] = [Rescale(-middle / radius, radius)]  # from ±1
        self.log_deviation = nn.Parameter(torch.tensor(np.log(radius), dtype=torch.float32))
        self.weights: dict[str, Tensor] = {"log_deviation": self.log_deviation}
        self._noise: Floats | None = None

    def sample_actions(self, means: Floats, correlation: float, rng: Generator) -> Actions:
        noise = rng.standard_normal(means.shape, np.float32)
        if correlation and self._noise is not None:
            noise = correlation * self._noise + math.sqrt(1 - correlation**2) * noise
        self._noise = noise
        actions: Actions = means + np.exp(self.log_deviation.detach().numpy()) * noise
        return actions

    def compute_log_probabilities(self, means: Tensor, actions: Tensor) -> Tensor:
        distances = (actions - means) * (-self.log_deviation).exp()
        return -0.5 * distances.square().sum(1) - (self.log_deviation + _LOG_SQRT_TAU).sum()

    def compute_entropy(self, means: Tensor) -> Tensor:
        return (self.log_deviation + (_LOG_SQRT_TAU + 0.5)).sum()


def create_distribution(space: Space) -> Categorical | Gaussian:
    return Categorical(space) if isinstance(space, Discrete) else Gaussian(space)
