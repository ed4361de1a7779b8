"""Run every benchmark, or those named: `make bench ONLY="self_play launch"`."""

import os
import sys
import tempfile

os.environ["OMP_NUM_THREADS"] = os.environ["RLBOOK_SKIP_WELCOME"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # installed libraries are compiled, so we are too

from benchmarks import (
    against_peers,
    approximation,
    bandits,
    connect_four,
    control,
    deep,
    diagnosis,
    figures,
    finite,
    interface,
    learning,
    mazes,
    unseen_environments,
    user_agent,
)

BENCHMARKS = {
    each.__name__.removeprefix("measure_"): each
    for module in (
        against_peers,
        learning,
        mazes,
        finite,
        bandits,
        approximation,
        control,
        deep,
        unseen_environments,
        user_agent,
        diagnosis,
        figures,
        interface,
        connect_four,
    )
    for each in module.ALL
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}.")

missed = 0
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as home:
        os.environ["RLBOOK_HOME"] = home
        for figure in BENCHMARKS[name]():
            print(figure, flush=True)
            missed += not figure.met
sys.exit(f"{missed} missed" if missed else 0)
