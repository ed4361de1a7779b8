import csv
from pathlib import Path

from tests.policies.exercises.solutions import ARRAY_SOLUTIONS
from tui.state.course_progress import CourseProgress


def test_a_starter_never_replaces_work_without_force(run_command):
    path = Path("q_learning.py")
    assert "rlbook-tui check q-learning q_learning.py" in run_command("exercise q-learning")
    starter = path.read_text()
    run_command("exercise q-learning")
    path.write_text(work := starter.replace("raise", "pass #"))
    assert "--force" in run_command("exercise q-learning", status=2)
    assert path.read_text() == work
    run_command("exercise q-learning --force")
    assert path.read_text() == starter


def test_exercises_are_listed_and_bad_arguments_are_named(run_command):
    assert len(run_command("list --json")["exercises"]) == 14
    assert "choose from epsilon-greedy, ucb" in run_command("exercise dqn", status=2)
    assert "missing.py: No such file" in run_command("check sarsa missing.py", status=2)
    assert "runs the code" in run_command("check --help")


def test_a_passing_file_exits_with_0_and_its_prints_stay_out_of_the_json(run_command):
    Path("good.py").write_text(ARRAY_SOLUTIONS["sarsa"] + "print('loaded')")
    assert run_command("check sarsa good.py --json")["passed"] is True
    assert "loaded" in run_command.stderr
    assert "overwrite an input" in run_command("check sarsa good.py --out good.py", status=2)


def test_only_a_pass_of_ones_own_file_ticks_the_exercise(run_command):
    Path("good.py").write_text(ARRAY_SOLUTIONS["sarsa"])
    run_command("check q-learning good.py", status=1)
    run_command("check sarsa good.py --out marks.csv")
    assert not any(map(CourseProgress().has_passed, ("sarsa", "q-learning")))
    assert "SARSA is ticked in the Course" in run_command("check sarsa good.py")
    assert CourseProgress().has_passed("sarsa")


def test_time_without_the_cpu_does_not_count_towards_the_timeout(run_command):
    # To the check, sleeping is the same as waiting for a core on a busy machine.
    pause = (
        "import os, time\ntime.sleep(0 if os.getenv('SLEPT') else 1.2)\nos.environ['SLEPT'] = '1'"
    )
    Path("slow.py").write_text(ARRAY_SOLUTIONS["sarsa"] + pause)
    assert "PASS" in run_command("check sarsa slow.py --timeout 1")


def test_code_that_blocks_is_stopped_by_the_wall_time_limit(run_command, monkeypatch):
    monkeypatch.setattr("policies.course.exercises.checking.MIN_WALL_SECONDS", 0)
    Path("blocked.py").write_text("import time\ntime.sleep(1000)")
    assert "timeout" in run_command("check sarsa blocked.py --timeout 0.1", status=1)


def test_a_class_is_checked_into_one_csv_whatever_its_files_do(run_command):
    solution = ARRAY_SOLUTIONS["q-learning"]
    files = {
        "loop.py": ("while True:\n    print('x' * 10**6)", "loop.py, line 2: timeout"),
        "=good.py": (solution, "are correct"),
        "wrong.py": (solution.replace("self.gamma * ", ""), "a missing discount"),
        "exit.py": ("import sys\nsys.exit(0)", "exit.py, line 2: it called sys.exit"),
        "input.py": ("input('Name?')", "it called input()"),
        "latin.py": ("# café", "UTF-8"),
        "crash.py": ("import os\nos._exit(0)", "ended without a result"),
    }
    for name, (code, _) in files.items():
        Path(name).write_text(code, "latin-1")
    result = run_command("check q-learning --json --timeout 1 --out marks.csv", *files, status=1)
    assert (result["passed"], result["diagnosis"]) == (False, "1 of 7 files passed.")
    rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines(True)))
    assert [row["file"] for row in rows if row["passed"] == "true"] == ["'=good.py"]
    assert rows[2]["mistake"] == "a missing discount"
    for row, (_, expected) in zip(rows, files.values(), strict=True):
        assert expected in row["diagnosis"]
    assert not CourseProgress().has_passed("q-learning")
