"""Reading the policy in a zip file of Stable-Baselines3. The pickles beside it are never loaded."""

import json
import re
import zipfile
from io import BytesIO
from typing import Any, NamedTuple

from engine import InputError
from engine.environments.interfaces import Box, Task
from policies.models.network import Output
from policies.storage.importers.network import (
    ACTIVATIONS,
    Reading,
    create_network,
    get_network_sizes,
)
from policies.storage.importers.state_dicts import check_chain, read_layers, read_state_dict

_MAX_MEMBER_BYTES = 32 * 1024 * 1024


class _Architecture(NamedTuple):
    prefixes: tuple[str, ...]  # of the layers that select an action; the last is the output's
    activation: str  # the library's default
    output: Output


_ARCHITECTURES = {
    "PPO or A2C": _Architecture(
        ("mlp_extractor.shared_net.", "mlp_extractor.policy_net.", "action_net."), "Tanh", "logits"
    ),
    "DQN": _Architecture(("q_net.q_net.",), "ReLU", "action-values"),
    "SAC or TD3": _Architecture(("actor.latent_pi.", "actor.mu."), "ReLU", "tanh-actions"),
}


def is_stable_baselines_file(data: bytes) -> bool:
    return data.startswith(b"PK") and b"policy.pth" in data


def read_stable_baselines(data: bytes, task: Task) -> Reading:
    """Return a network that selects the actions of `predict(deterministic=True)` on `task`."""
    tensors, options = _read_archive(data)
    if any("features_extractor." in name for name in tensors):
        raise InputError("its policy has a feature extractor; only MlpPolicy can be imported")
    for algorithm, architecture in _ARCHITECTURES.items():  # noqa: B007
        if any(name.startswith(architecture.prefixes[-1]) for name in tensors):
            break
    else:
        raise InputError(f"its policy is none of {', '.join(_ARCHITECTURES)}")
    prefixes, activation, output = architecture
    if name := options.get("activation_fn"):  # the text of a class, such as <class 'torch.nn.ELU'>
        activation = re.sub(r".*\.|\W", "", str(name))
    if activation not in ACTIVATIONS:
        raise InputError(f"its activation is {activation[:40]}, and not {' or '.join(ACTIVATIONS)}")
    if output == "logits" and "log_std" in tensors:
        output = "tanh-actions" if options.get("squash_output") else "clipped-actions"
    if output.endswith("-actions") != isinstance(task.action_space, Box):
        raise InputError("one of its actions and this environment's is continuous, and one is not")

    layers = read_layers(
        {name: each for name, each in tensors.items() if name.startswith(prefixes)}
    )
    check_chain(layers, *get_network_sizes(task))
    notes = [
        f"Read it as Stable-Baselines3's {algorithm}, with {activation}",
        "Assumed that it trained without VecNormalize, whose statistics are not in this file",
    ]
    return Reading(create_network(layers, activation, output, task), notes)


def _read_archive(data: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the policy's tensors, and its `policy_kwargs`."""
    try:
        archive = zipfile.ZipFile(BytesIO(data))
        members = [archive.getinfo(name) for name in ("policy.pth", "data")]
        if any(member.file_size > _MAX_MEMBER_BYTES for member in members):
            raise InputError(f"it unpacks to more than {_MAX_MEMBER_BYTES // 2**20} MiB")
        weights, settings = map(archive.read, members)
        options = dict(json.loads(settings).get("policy_kwargs") or {})
    except InputError:
        raise
    except KeyError:
        raise InputError("import the zip that model.save wrote, and not a zip around it") from None
    except Exception:  # a damaged archive can raise nearly anything
        raise InputError("this zip of Stable-Baselines3 is cut short or damaged") from None
    return read_state_dict(weights, []), options
