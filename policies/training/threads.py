"""The number of threads for a user's numerical code, on which the rounding of its sums depends."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from policies.training.job import Job


@contextmanager
def limit_threads(jobs: Iterable[Job]) -> Iterator[None]:
    """Give a user's agent in `jobs` one thread, as the app and the command line do by default."""
    with ExitStack() as stack:
        if "OMP_NUM_THREADS" not in os.environ and any(job.recipe.agent for job in jobs):
            if torch := sys.modules.get("torch"):
                stack.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(1)
            stack.enter_context(threadpool_limits(1))
        yield
