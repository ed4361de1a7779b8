"""What is the same for every Python file of the user's: an agent, an environment or a script."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_CODE_BYTES = 1024 * 1024


def compute_digest(code: bytes) -> str:
    """Return a short hash that tells versions of `code` apart."""
    return hashlib.sha256(code).hexdigest()[:8]


@contextmanager
def hide_arguments() -> Iterator[None]:
    """Remove this program's arguments from `sys.argv`, which a user's code may parse as its own."""
    arguments, sys.argv = sys.argv, sys.argv[:1]
    try:
        yield
    finally:
        sys.argv = arguments
