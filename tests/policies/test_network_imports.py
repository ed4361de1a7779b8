"""Importing networks for any environment, and tables inside dicts and JSON."""

import json
import pickle
import zipfile
from collections import defaultdict
from functools import partial
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from engine import InputError
from policies.policy_file import read_run
from policies.storage.importers import import_files
from policies.training.job import Job
from tests.support import save_run

LAKE = "gym:FrozenLake-v1"
# Down, down, right, down, right, right crosses the lake if it is not slippery.
ROUTE = {0: 1, 4: 1, 8: 2, 9: 1, 13: 2, 14: 2}
TABLE = np.array(
    [np.eye(4)[ROUTE[state]] if state in ROUTE else np.zeros(4) for state in range(16)]
)


def import_bytes(data, environment=None, **env_kwargs):
    Path("input").write_bytes(data)
    return import_files([Path("input")], "random", environment, env_kwargs)


def save_tensors(tensors):
    torch.save(tensors, buffer := BytesIO())
    return buffer.getvalue()


def create_row():
    raise AssertionError("an import must not call a factory")


def encode_json(content):
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    "data",
    [
        encode_json(TABLE.tolist()),
        encode_json(TABLE.reshape(4, 4, 4).tolist()),
        json.dumps({"Q": TABLE.tolist(), "epsilon": 0.1}, indent=1).encode("utf-8-sig"),
        encode_json({state: TABLE[state].tolist() for state in ROUTE}),
        encode_json({f"(np.int64({s}), {a})": TABLE[s, a] for s in ROUTE for a in range(4)}),
        pickle.dumps(defaultdict(create_row, {state: TABLE[state] for state in ROUTE})),
        pickle.dumps(defaultdict(partial(np.zeros, 4), dict(enumerate(TABLE)))),
        pickle.dumps({"q_table": TABLE, "rewards": [1, 2]}),
    ],
    ids=range(8),
)
def test_each_container_gives_the_same_table(data):
    assert np.array_equal(import_bytes(data, LAKE).run.policy.weights["q"], TABLE)


def test_a_dict_names_its_environment_unless_the_user_gives_other_arguments():
    data = pickle.dumps({"env_id": "FrozenLake-v0", "qtable": TABLE, "slippery": False})
    for environment in (None, LAKE):
        run, notes, _ = import_bytes(data, environment)
        assert run.info.evaluation["mean_return"] == 1
        assert f"took {LAKE} with is_slippery=False" in notes[0]
    assert import_bytes(data, LAKE, is_slippery=True).run.info.evaluation["mean_return"] < 0.1


def test_tuple_keys_may_hold_numpys_booleans():
    data = pickle.dumps({(np.int64(14), 10, np.True_): [0.0, 1.0]})
    policy = import_bytes(data, "gym:Blackjack-v1").run.policy
    assert (policy.select_action((14, 10, 1)), policy.select_action((14, 10, 0))) == (1, 0)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html>\n<html>", "a web page"),
        (b'{"0": [1, 2, 3, 4],}', "not valid JSON"),
        (b'{"0": [1, 2, 3, 4], "0": [4, 3, 2, 1]}', "the key '0' twice"),
        (pickle.dumps({"q": TABLE, "table": TABLE}), "several tables"),
        (pickle.dumps({"qtable": TABLE, "env_id": "os:Lake-v0"}), "env_id is not"),
        (pickle.dumps(Path("x")), "refused: it asks to run pathlib"),
        (save_tensors(nn.Linear(3, 4).state_dict()), "takes 3 inputs instead of 16"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_imported_is_told_why(data, cause):
    with pytest.raises(InputError, match=cause):
        import_bytes(data, LAKE)


@pytest.mark.parametrize(("name", "bias"), [("ReLU", -1.0), ("Tanh", 0.0)])
def test_a_state_dict_takes_the_activation_that_plays_best(name, bias):
    """Only with `name` does the second layer see the state, or prefer the route's action."""
    network = nn.Sequential(nn.Linear(16, 16), getattr(nn, name)(), nn.Linear(16, 4))
    sign = -1 if name == "Tanh" else 1
    with torch.no_grad():
        network[0].weight[:], network[0].bias[:] = 2 * sign * torch.eye(16), bias
        network[2].weight[:], network[2].bias[:] = sign * torch.tensor(TABLE.T), 0
    run, notes, _ = import_bytes(save_tensors(network.state_dict()), LAKE, is_slippery=False)
    assert run.info.evaluation["mean_return"] == 1
    assert notes[-1].startswith(f"Assumed {name} between")
    with pytest.raises(InputError, match="imported network can be watched"):
        Job.from_parent(read_run(save_run(run, Path("run"))))


def create_mlp(activation, *widths):
    layers = [each for pair in pairwise(widths) for each in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


def test_of_an_actor_critic_the_actor_is_taken():
    torch.manual_seed(0)
    agent = nn.ModuleDict({"critic": create_mlp(nn.Tanh, 4, 8, 1), "actor": nn.Linear(4, 2)})
    policy = import_bytes(save_tensors(agent.state_dict()), "cartpole").run.policy
    expected = agent["actor"](torch.ones(4)).softmax(0).tolist()
    assert policy.get_action_probabilities(np.ones(4)) == pytest.approx(expected, abs=1e-6)


def create_zip(modules, extra_tensors=(), **policy_kwargs):
    """Lay out an archive as Stable-Baselines3 does."""
    tensors = dict(extra_tensors)
    for prefix, module in modules.items():
        tensors |= module.state_dict(prefix=f"{prefix}.")
    with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
        archive.writestr("data", json.dumps({"policy_kwargs": policy_kwargs}))
        archive.writestr("policy.pth", save_tensors(tensors))
    return buffer.getvalue()


def test_a_zip_of_ppo_selects_its_own_clipped_actions():
    torch.manual_seed(0)
    body, head = create_mlp(nn.ReLU, 3, 8, 8), nn.Linear(8, 1)
    head.weight.data *= 10
    modules = {"mlp_extractor.policy_net": body, "action_net": head, "value_net": nn.Linear(8, 1)}
    data = create_zip(modules, {"log_std": torch.zeros(1)}, activation_fn=str(nn.ReLU))
    policy = import_bytes(data, "pendulum").run.policy
    observations = torch.rand(20, 3) * 2 - 1
    expected = head(body(observations).relu()).clamp(-2, 2).detach().numpy()
    actions = np.array([policy.select_action(each) for each in observations.numpy()])
    assert actions == pytest.approx(expected, abs=1e-5)


def test_a_zip_of_dqn_takes_its_online_network():
    online, target = create_mlp(nn.ReLU, 16, 8, 4), create_mlp(nn.ReLU, 16, 8, 4)
    data = create_zip({"q_net_target.q_net": target, "q_net.q_net": online})
    values = import_bytes(data, LAKE).run.policy.get_action_values(3)
    assert values == pytest.approx(online(torch.eye(16)[3]).tolist(), abs=1e-6)


@pytest.mark.parametrize(
    ("prefix", "options", "environment", "cause"),
    [
        ("q_net.q_net", {}, None, "needs --environment"),
        ("q_net.q_net", {"activation_fn": str(nn.ELU)}, LAKE, "activation is ELU"),
        ("q_net.features_extractor.cnn", {}, LAKE, "only MlpPolicy"),
        ("lstm_actor", {}, LAKE, "none of PPO or A2C"),
        ("actor.mu", {}, LAKE, "continuous"),
    ],
)
def test_a_zip_that_cannot_act_as_it_did_is_refused(prefix, options, environment, cause):
    with pytest.raises(InputError, match=cause):
        import_bytes(create_zip({prefix: nn.Linear(16, 4)}, **options), environment)
