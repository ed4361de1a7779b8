"""The global random generators of `random`, numpy and torch, which a user's agent may draw from.

Importing torch takes seconds, so its generator is handled only once something else has imported it.
"""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

_latest_seed = 0


def seed_global_generators(seed: int) -> None:
    """Seed each generator, so that `seed` repeats for an agent that ignores its `rng`."""
    global _latest_seed
    _latest_seed = seed
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def seed_torch_on_import() -> Iterator[None]:
    """Give torch the latest seed afterwards, if the block is the first to import it."""
    was_imported = "torch" in sys.modules
    try:
        yield
    finally:
        if not was_imported and (torch := sys.modules.get("torch")):
            torch.manual_seed(_latest_seed)


@contextmanager
def preserve_global_generators() -> Iterator[None]:
    """Restore the state of each generator after the block."""
    with seed_torch_on_import(), ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
        yield
