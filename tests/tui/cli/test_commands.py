"""The command line, called in this process."""

from importlib.metadata import version
from pathlib import Path

import pytest

from policies import load
from policies.policy_file import read_run
from policies.storage.run_store import list_runs
from tests.policies.test_importers import pickle_table
from tests.support import save_run, train_cached
from tui.cli.main import COMMANDS


def test_train_eval_and_solve_a_maze(run_command):
    summary = run_command("train maze --recipe q-learning --json --out", "my maze [1].safetensors")
    assert (summary["policy"], summary["episodes"], summary["score"]) == (
        "my maze [1].safetensors",
        3000,
        1,
    )
    assert summary["updates"] > summary["episodes"]
    assert summary["seconds"] > 0
    assert run_command("eval --json", summary["policy"])["score"] == 1
    solution = run_command("solve --json", summary["policy"])
    assert (len(solution["moves"]), solution["outcome"], solution["shortest"]) == (7, "goal", 7)
    assert "Goal after 7 moves, return +4" in run_command("solve", summary["policy"])


def test_train_eval_and_compete_at_tic_tac_toe(run_command):
    path = run_command("train tictactoe --json")["policy"]
    assert run_command("eval", path).count("no forced loss") == 2
    match = run_command("compete --json --games 50", path)
    assert match == {"games": 50, "first_wins": 0, "second_wins": 0, "draws": 50}


def test_eval_prints_the_line_of_a_forced_loss(run_command):
    path = save_run(train_cached("tictactoe", "book"), Path("book"))
    seat = run_command("eval --json", path)["seats"]["O"]
    assert seat["forced_loss"]
    assert f"As O: a forced loss exists: X{seat['line'][0]} O" in run_command("eval", path)


def test_a_run_never_replaces_an_earlier_one_unless_out_names_it(run_command):
    first, second = (run_command("train tictactoe --episodes 9 --json")["policy"] for _ in range(2))
    assert first != second
    run_command("train tictactoe --episodes 5 --out", first)
    assert sorted(entry.info.episodes for entry in list_runs().entries) == [5, 9]


def test_settings_become_options(run_command):
    path = run_command("train tictactoe --json --no-symmetry --step-size 0.3 --until 0.8")["policy"]
    settings = read_run(path).info.settings
    assert (settings["symmetry"], settings["step_size"], settings["until"]) == (False, 0.3, 0.8)


def test_a_maze_file_is_trained_on_and_solved(run_command):
    Path("lake.txt").write_text("SFFF\nFHFH\nFFFH\nHFFG\n")
    run_command("train maze --recipe q-learning --maze lake.txt --out lake")
    assert len(run_command("solve lake lake.txt --json")["moves"]) == 6


def test_solve_labels_a_maze_that_cannot_be_won(run_command, planner):
    Path("shut.txt").write_text("P#+")
    solution = run_command("solve planner shut.txt --json")
    assert (solution["outcome"], solution["shortest"]) == ("out_of_moves", None)


def test_seeds_make_one_file_each_and_export_makes_one_table(run_command):
    summary = run_command("train tictactoe --seeds 3 --seed 5 --out t.safetensors --json")
    paths = [run["policy"] for run in summary["runs"]]
    assert paths == [f"t-seed{seed}.safetensors" for seed in (5, 6, 7)]
    assert summary["score_min"] == summary["score"] == 1
    run_command("export --out curves.csv", *paths)
    rows = Path("curves.csv").read_text("utf-8-sig").splitlines()
    assert len(rows) == 1 + sum(len(read_run(path).curve) for path in paths)


def test_import_makes_a_policy_of_a_pickled_table(run_command):
    Path("policy_second.bin").write_bytes(pickle_table(1))
    run_command("import policy_second.bin --out mine")
    original = train_cached("tictactoe", "book", episodes=500).policy
    assert load("mine").best_moves("X........") == original.best_moves("X........")


def test_divergence_is_an_error_that_keeps_a_policy(run_command):
    summary = run_command("train maze --learning-rate 10 --json", status=1)
    assert summary["ending"] == "diverged"
    assert run_command("eval --json", summary["policy"])["score"] == summary["score"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train", "Missing argument"),
        ("train chess", "no environment 'chess'"),
        ("train maze --recipe quick", "no recipe 'quick'"),
        ("train maze --episodes 0", "episodes must be a whole number from 1 to 100,000,000"),
        ("train maze --learning-rate nan", "learning rate must be"),
        ("train maze --epsilon -1", "epsilon must be"),
        ("train maze --recipe sarsa --mode random", "mode must be one of static, player"),
        ("train tictactoe --batch 4", "no setting 'batch'"),
        ("train tictactoe --seeds 1000", "--seeds"),
        ("train tictactoe --out maze.txt/policy", "choose another path with --out"),
        ("train maze --maze maze.txt --out maze.txt", "would overwrite an input"),
        ("train maze --maze missing.txt", "missing.txt: No such file"),
        ("train maze --legend 0=.", "no maze was given"),
        ("eval missing", "missing: No such file"),
        ("eval maze.txt", "not a policy file"),
        ("solve table", "a maze one is needed"),
        ("play --policy maze.txt", "not a policy file"),
        ("play connect-four --policy table", "a connect-four one is needed"),
        ("compete table --games 0", "games must be a whole number from 1"),
        ("import maze.txt", "neither a saved state_dict"),
        ("frolic", "No such command"),
        ("", "the app needs a terminal; train, eval"),
        ("watch maze.txt", "the app needs a terminal"),
    ],
)
def test_bad_input_is_one_line_and_status_2(line, cause, run_command, table):
    Path("maze.txt").write_text("P.+")
    (message,) = run_command(line, status=2).splitlines()
    assert cause in message
    assert Path("maze.txt").read_text() == "P.+"


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_has_examples(name, run_command):
    assert f"rlbook-tui {name}" in run_command(f"{name} --help").split("Examples:")[1]


def test_version(run_command):
    assert run_command("--version") == f"rlbook-tui {version('rlbook-tui')}\n"


def test_planning_reports_sweeps_and_prediction_reports_its_error(run_command):
    output = run_command("train small-gridworld --recipe value-iteration")
    assert output.startswith("Score 100%, 4 sweeps, in")
    assert "Fixed policy: return 0.5, RMS error of values 0.0" in run_command("train random-walk")
