"""Everything that learns: models, learners, grading, and the store of trained policies."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from policies.core.policy import Policy

__all__ = ["load"]


def load(path: str | os.PathLike[str]) -> "Policy":
    """Open a policy file, or raise `engine.InputError` with the cause."""
    from policies.policy_file import read_run  # late: it imports this package's modules

    return read_run(path).policy
