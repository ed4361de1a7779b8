"""The option --env-arg."""

from pathlib import Path

import numpy as np
import pytest

SMALL_LAKE = "gym:FrozenLake-v1 --env-arg desc=[SF,HG] --env-arg is_slippery=false"


def test_an_imported_table_is_evaluated_with_the_arguments(run_command):
    np.save("q.npy", np.eye(4)[[2, 1, 0, 0]])  # right, then down
    result = run_command(f"import q.npy --json --environment {SMALL_LAKE}")
    assert "desc-SF-HG-is_slippery-False-imported" in Path(result["policy"]).name
    assert run_command("eval --json", result["policy"])["mean_return"] == 1


def test_workers_and_sweeps_get_the_arguments(run_command):
    result = run_command(f"train {SMALL_LAKE} --recipe value-iteration --seeds 2 --json")
    assert [run["mean_steps"] for run in result["runs"]] == [2, 2]
    result = run_command(f"sweep {SMALL_LAKE} --recipe value-iteration --seeds 1 --json")
    assert result["series"][0]["y"][-1] == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train maze --env-arg slip=0.1", "maze takes no --env-arg"),
        ("sweep cartpole --env-arg a=1", "use gym:CartPole-v1"),
        ("import q.npy --env-arg a=1", "needs --environment"),
        ("import q.npy --environment tictactoe --env-arg a=1", "takes no --env-arg"),
        ("train gym:FrozenLake-v1 --env-arg is_slippery", "must be NAME=VALUE"),
        ("train gym:FrozenLake --env-arg slippery=0", "has no argument 'slippery'"),
    ],
)
def test_a_bad_argument_gives_status_2(run_command, line, cause):
    assert cause in run_command(line, status=2)
