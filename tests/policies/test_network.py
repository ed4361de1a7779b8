"""The stored network, against torch and against numbers worked out on paper."""

import math
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
import torch
from torch import nn

from engine import InputError
from engine.environments.interfaces import Box, Discrete
from policies.components.networks import Mirror, Multiply, OneHot, Rescale, view_network
from policies.core.policy import Policy
from policies.models.network import Network

BOUNDS = Box(np.array([0.0, -1.0]), np.array([4.0, 1.0]))
IMAGE = nn.Unflatten(1, (2, 5, 6))
MODULES = {
    "linear": (60, [nn.Linear(60, 7), nn.ReLU(), nn.Sequential(nn.Linear(7, 3), nn.Tanh())]),
    "convolution": (60, [IMAGE, nn.Conv2d(2, 3, 3), nn.Flatten()]),
    "strided convolution": (60, [IMAGE, nn.Conv2d(2, 4, 2, stride=2, padding=1), nn.Flatten()]),
    "layer norm": (6, [nn.LayerNorm(6, eps=0.1)]),
    "layer norm of an image": (60, [IMAGE, nn.LayerNorm((5, 6)), nn.Flatten()]),
    "rescale": (2, [Rescale([1, -2], [3, 0.5]), Multiply(-4)]),
    "clipped rescale": (2, [Rescale([1, -2], [3, 0.5], clip=1.2)]),
    "mirror": (2, [nn.Linear(2, 2), Mirror(nn.Linear(2, 3), nn.Tanh())]),
    "one-hot": (None, [OneHot(9), nn.Linear(9, 2)]),
}


@pytest.mark.parametrize("name", MODULES)
def test_numpy_computes_what_torch_does_after_a_round_trip_through_json(name):
    rng, (size, modules) = np.random.default_rng(0), MODULES[name]
    module = nn.Sequential(*modules)
    model, weights = view_network(module)
    for parameter in module.parameters():  # after the view was taken, which must follow
        parameter.detach().numpy()[...] = rng.normal(0, 0.3, parameter.shape)
    inputs = rng.normal(size=(8, size)).astype(np.float32) if size else rng.integers(9, size=8)
    model = msgspec.json.decode(msgspec.json.encode(model), type=Network)
    assert model.get_weight_shapes() == {name: each.shape for name, each in weights.items()}
    expected = module(torch.from_numpy(inputs)).detach().numpy()
    assert model.compute_outputs(weights, inputs) == pytest.approx(expected, abs=1e-5)


def create_identity(size):
    return nn.Sequential(Rescale(np.zeros(size), np.ones(size)))


def test_logits_give_a_softmax_and_a_greedy_action():
    policy, logits = Policy(*view_network(create_identity(2), "logits")), [0, math.log(3)]
    assert policy.get_action_probabilities(logits) == pytest.approx([0.25, 0.75])
    assert policy.select_action(logits) == 1


@pytest.mark.parametrize(
    ("output", "expected"),
    [("clipped-actions", [[math.log(2), -1]]), ("tanh-actions", [[2 + 2 * 0.6, -0.8]])],
)
def test_continuous_actions_stay_within_their_bounds(output, expected):
    model, weights = view_network(create_identity(3), output, BOUNDS)
    outputs = np.array([[math.log(2), -math.log(3), 7]])
    assert model.select_actions(weights, outputs) == pytest.approx(np.array(expected))


def test_branches_and_extra_weights_are_copied_and_loaded_back():
    def create_modules():
        actor, critic = nn.Sequential(nn.Linear(2, 2)), nn.Sequential(nn.Linear(2, 1))
        log_alpha = nn.Parameter(torch.rand(()))
        return critic, log_alpha, view_network(actor, critic=critic, log_alpha=log_alpha)

    (critic, log_alpha, view), (new_critic, new_log_alpha, new_view) = (
        create_modules() for _ in range(2)
    )
    saved, expected = view.copy(), (critic(torch.ones(2)).item(), log_alpha.item())
    nn.init.zeros_(critic[0].weight)
    new_view.load_weights(saved.weights)
    assert (new_critic(torch.ones(2)).item(), new_log_alpha.item()) == expected
    values = saved.model.compute_state_values(saved.weights, np.ones((1, 2)))
    assert values == pytest.approx(expected[:1], abs=1e-6)
    with pytest.raises(InputError, match="change its layers"):
        view_network(create_identity(2)).load_weights(saved.weights)


def test_a_network_fits_only_the_spaces_of_its_first_and_last_layer():
    models = [
        view_network(nn.Sequential(OneHot(2))).model,
        view_network(create_identity(2), "logits").model,
        view_network(create_identity(2), "tanh-actions", BOUNDS).model,
    ]
    spaces = [(Discrete(2), Discrete(2)), (BOUNDS, Discrete(2)), (BOUNDS, BOUNDS)]
    spaces += [(Discrete(3), Discrete(2)), (BOUNDS, Discrete(3)), (BOUNDS, Box(*np.eye(2)))]
    tasks = [SimpleNamespace(observation_space=each, action_space=other) for each, other in spaces]
    assert [[model.fits_task(task) for task in tasks] for model in models] == np.eye(3, 6).tolist()


LINEAR = {"kind": "linear", "inputs": 2, "outputs": 3}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"layers": []}, "length >= 1"),
        ({"layers": [{"kind": "relu"}]}, "cannot begin with"),
        ({"layers": [LINEAR, LINEAR]}, r"cannot take an input of the shape \(3,\)"),
        ({"layers": [LINEAR, {"kind": "mirror"}]}, "must be a vector"),
        ({"layers": [LINEAR, *[{"kind": "mirror"}] * 30]}, "more than 1,048,576 outputs"),
        ({"output": "tanh-actions"}, "need a low bound"),
        ({"branches": [{"name": "critic", "layers": [LINEAR]}]}, "one output"),
    ],
)
def test_an_inconsistent_network_is_refused(fields, cause):
    with pytest.raises((InputError, msgspec.ValidationError), match=cause):
        msgspec.convert({"layers": [LINEAR]} | fields, Network)


@pytest.mark.parametrize(
    "module", [nn.Sigmoid(), nn.Linear(2, 2, bias=False), nn.Conv2d(1, 1, (2, 3))], ids=str
)
def test_a_layer_that_numpy_would_run_differently_is_refused(module):
    with pytest.raises(TypeError, match="cannot hold the layer"):
        view_network(nn.Sequential(module))
