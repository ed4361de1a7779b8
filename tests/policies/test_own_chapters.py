"""A teacher's chapter, as the course's docs show it."""

import re
from pathlib import Path

import pytest

from engine import InputError
from policies.course.own_chapters import add_chapter, read_chapter, read_own_chapters
from tests.support import ROOT

EXAMPLES = dict(
    re.findall(r"```toml\n# (\S+)\n(.*?)```", (ROOT / "docs/course.md").read_text(), re.S)
)


def write_chapter(right="", wrong="", encoding="utf-8"):
    for name, text in EXAMPLES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text.replace(right, wrong), encoding, newline="\r\n")
    return Path("week-3")


def test_the_example_is_judged_by_its_goals():
    design, tune = read_chapter(write_chapter(encoding="utf-8-sig")).challenges
    assert tune.goals == ("mean return ≥ -120", "mean return ≥ -80", "mean return ≥ -60")
    assert tune.create_job({"epsilon": 0.05}).settings["episodes"] == 200
    # The pit is 1 step away and pays 1, and the goal 3 steps and 10. So the pit needs γ² < 0.1.
    stars = [
        design.judge_behavior(design.observe_design(values)).stars
        for values in ({}, {"discount": 0.3}, {"step_reward": -5.0})
    ]
    assert stars == [0, 2, 3]


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('title = "Cliffs"', "title = “Cliffs”", "chapter.toml: this is not valid TOML.*line 1"),
        ("thresholds", "treshold", "tune.toml: contains unknown field `treshold`"),
        ("-120, -80, -60", "-60, -80, -120", "from the easiest"),
        ('"cliff-walking"', '"evil.py"', "environment must be one of"),
        ('"sarsa"', '"agent.py"', "has no recipe 'agent.py'"),
        ('["epsilon"', '["epsilom"', "no setting 'epsilom'; choose from"),
        ("episodes = 200", "steps = 200", "set episodes"),
        ('measure = "pit"', "measure = [5, 0]", "must be a cell's"),
        ("Cliffs", "\\u001b[2J", "control character"),
    ],
    ids=range(9),
)
def test_a_fault_is_reported_with_its_file(right, wrong, cause):
    with pytest.raises(InputError, match=cause):
        read_chapter(write_chapter(right, wrong))


def test_an_added_chapter_replaces_its_earlier_version_and_a_broken_one_is_left_out():
    destination = add_chapter(directory := write_chapter())
    (directory / "2-tune.toml").unlink()
    add_chapter(directory)
    (destination.parent / "empty").mkdir()
    (chapter,), (error,) = read_own_chapters()
    assert [each.id for each in chapter.challenges] == ["week-3/1-design"]
    assert "chapter.toml" in error
