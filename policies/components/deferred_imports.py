"""torch and the modules that need it, each imported when one of its names is first used.

torch takes seconds to import. Through these, an algorithm's file can hold its config, which forms,
`--help` and policy files read, without that cost. Its annotations need `from __future__`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["adam", "networks", "nn", "policy_distributions", "torch"]


class _DeferredModule:
    def __init__(self, module_name: str) -> None:
        self._module_name = module_name

    def __getattr__(self, name: str) -> Any:
        value = getattr(import_module(self._module_name), name)
        setattr(self, name, value)
        return value


if TYPE_CHECKING:
    import torch
    from torch import nn

    from policies.components import adam, networks, policy_distributions
else:
    torch, nn = _DeferredModule("torch"), _DeferredModule("torch.nn")
    adam = _DeferredModule("policies.components.adam")
    networks = _DeferredModule("policies.components.networks")
    policy_distributions = _DeferredModule("policies.components.policy_distributions")
