import csv
import shutil
from dataclasses import replace

import pytest

from engine import Maze
from engine.mazes.gallery import GALLERY
from policies.course.chapters import CHAPTERS
from policies.policy_file import read_run
from policies.storage.run_store import list_runs
from policies.training.job import Job
from tests.policies.test_policy_file import FORMAT_1
from tests.support import save_run, train_cached
from tests.tui.driver import LARGE, open_app


async def test_marked_runs_are_overlaid_with_the_settings_that_differ(home):
    for epsilon in (0.1, 0.9):
        save_run(
            train_cached("tictactoe", episodes=900, epsilon=epsilon),
            home / f"{epsilon}.safetensors",
        )
    async with open_app("runs") as user:
        await user.press("space down space")
        legend = user.get_text("#legend")
        assert "epsilon 0.1" in legend
        assert "epsilon 0.9" in legend
        assert "step size" not in legend
        assert "episodes" in user.get_text("#curves")
        await user.press("t")
        assert "seconds" in user.get_text("#curves")
        titles = await list_chart_titles(user)
        assert titles[0] == "Score by time"
        assert titles[-2:] == ["Loss by time", "Cumulative win rate by time"]


async def test_a_crowded_legend_still_gives_the_values_that_differ(home):
    for epsilon in (0.1, 0.3):
        for random_starts in (False, True):
            run = train_cached(
                "tictactoe", episodes=9, epsilon=epsilon, random_starts=random_starts
            )
            save_run(run, home / f"{epsilon}-{random_starts}.safetensors")
    async with open_app("runs") as user:
        await user.press("space down " * 4)
        for expected in ("ε=0.1, random starts", "ε=0.3, no random starts"):
            assert expected in user.get_text("#legend")


async def list_chart_titles(user):
    """Those that `y` goes through."""
    titles = []
    while (title := str(user.screen.query_one("#curves").border_title)) not in titles:
        titles.append(title)
        assert "┤" in user.get_text("#curves")
        await user.press("y")
    return titles


@pytest.mark.parametrize(
    ("environment", "recipe", "first", "absent"),
    [
        ("gridworld", "value-iteration", "Greedy return by sweep", "Training return"),
        ("random-walk", "monte-carlo-prediction", "RMS error by episode", "win rate"),
        ("bandit", "epsilon-greedy", "by episode", "win rate"),
        ("gym:MountainCar-v0", "sarsa", "Training return by episode", "RMS error"),
    ],
)
async def test_y_offers_only_the_measures_of_the_run(home, environment, recipe, first, absent):
    save_run(train_cached(environment, recipe, episodes=5), home / "run.safetensors")
    async with open_app("runs", LARGE) as user:
        assert f" {recipe} " in user.get_text("#list")
        assert ("RMS error" in user.get_text("#list")) == ("prediction" in recipe)
        titles = await list_chart_titles(user)
    assert first in titles[0]
    assert absent not in " ".join(titles)


async def test_runs_of_different_environments_are_told_apart_at_120_columns(home):
    for environment in ("gridworld", "random-walk"):
        run = train_cached(environment, "policy-evaluation", episodes=5)
        save_run(run, home / f"run-{len(environment)}-of-prediction.safetensors")
    async with open_app("runs", (120, 30)) as user:
        await user.press("space down space")
        assert "run-9-of-prediction gridworld policy-evaluation" in user.get_text("#list")
        assert "environment gridworld" in user.get_text("#legend")


async def test_a_run_of_format_1_offers_no_return(home):
    home.mkdir(exist_ok=True)
    shutil.copy(FORMAT_1 / "q_table.safetensors", home)
    async with open_app("runs") as user:
        assert await list_chart_titles(user) == [
            f"{name} by episode" for name in ("Score", "Loss", "Cumulative win rate")
        ]


async def test_listing_a_gymnasium_run_constructs_no_environment(home, monkeypatch):
    save_run(train_cached("gym:MountainCar-v0", "sarsa", episodes=5), home / "run.safetensors")
    monkeypatch.delattr("policies.gym.inspection.describe_environment")
    async with open_app("runs") as user:
        assert "MountainCar-v0" in user.get_text("#list")


async def test_the_maze_of_each_run_is_in_the_table_and_among_the_differences(home):
    for index, maze in enumerate((GALLERY["cliff-walk"], Maze.parse("P..\n..+"), None)):
        run = train_cached("maze", "q-learning", maze, episodes=20)
        save_run(run, home / f"{index}.safetensors")
    async with open_app("runs") as user:
        await user.press("space down space down space")
        for expected in ("maze cliff-walk", "maze 2x3", "maze book"):
            assert expected in user.get_text("#list")
            assert expected in user.get_text("#legend")


async def test_a_key_or_a_click_on_a_heading_sorts_the_table(table, weak_table):
    def get_names():
        return [word for word in user.get_text("#list").split() if word.endswith("table")]

    async with open_app("runs") as user:
        await user.press("s")
        assert get_names() == ["table", "weak-table"]
        await user.press("S")
        assert get_names() == ["weak-table", "table"]
        await user.click("score")
        assert "score▼" in user.text
        assert get_names() == ["table", "weak-table"]
        await user.press("down")
        await user.click("score")
        assert get_names() == ["weak-table", "table"]
        await user.press("d y")  # the cursor has followed its run to the first row
        assert get_names() == ["table"]


async def test_a_long_list_scrolls(table, home):
    for index in range(30):
        shutil.copy(table, home / f"copy-{index:02}.safetensors")
    async with open_app("runs") as user:
        await user.press("s end")
        await user.wait_for_text("copy-29")
        assert "31 of 31" in user.text
        assert "copy-00" not in user.text


async def test_a_new_name_shows_as_typed_and_stays_text_in_csv(table, tmp_path):
    async with open_app("runs") as user:
        await user.press("r")
        await user.submit_text("=[bold]내 표[/] 1")
        assert "=[bold]내 표[/] 1" in user.get_text("#list")
        await user.press("e enter")
    with (tmp_path / "curves.csv").open(encoding="utf-8-sig") as file:
        assert {row["run"] for row in csv.DictReader(file)} == {"'=[bold]내 표[/] 1"}


async def test_the_plotted_curve_is_exported_as_a_smoothed_image(table, tmp_path):
    async with open_app("runs") as user:
        await user.press("e down 5 enter")
        assert "Smooth, xlim and ylim apply only" in user.text
        await user.submit_text("curve.svg")
    assert "moving average of 5 points" in (tmp_path / "curve.svg").read_text(encoding="utf-8")


async def test_deleting_asks_first(table):
    async with open_app("runs") as user:
        await user.press("d enter d escape")
        assert table.exists()
        await user.press("d")
        await user.click("delete it")
        assert not table.exists()
        assert "No runs yet" in user.text


async def test_enter_opens_a_run_in_its_own_game(weak_table):
    async with open_app("runs") as user:
        await user.press("enter")
        assert "you are X" in user.text
        assert "weak-table" in user.text


async def test_training_further_makes_a_new_run_and_keeps_the_old(weak_table):
    before = weak_table.read_bytes()
    async with open_app("runs") as user:
        await user.press("f")
        await user.wait_for_text("Saved as")
    assert weak_table.read_bytes() == before
    assert list_runs().entries[0].info.episodes == 1000


async def test_repeating_over_seeds_draws_the_median_and_range():
    async with open_app() as user:
        await user.press("right m 3 enter")
        await user.wait_for_text("3 seeds, median 100%")
        assert "median and range" in user.text
    assert sorted(entry.info.seed for entry in list_runs().entries) == [0, 1, 2]


async def test_bad_files_stop_no_screen_and_are_explained(table, planner, home):
    (home / "empty.safetensors").touch()
    (home / "scores.sqlite").write_text("not a database")
    async with open_app() as user:
        await user.press("f3 f4 f5 f6")
        assert "Runs · 1 of 2" in user.text
        assert "1 file cannot be read" in user.text
        await user.press("exclamation_mark")
        assert "the file is empty" in user.get_text("#box")


async def test_a_run_that_another_app_deleted_is_reported(table):
    name = read_run(table).info.name
    async with open_app("runs") as user:
        table.unlink()
        await user.press("enter")
        assert f"{name}.safetensors: No such file" in user.notifications


async def test_the_runs_of_the_course_are_listed_only_on_request(table):
    experiment = next(each for chapter in CHAPTERS for each in chapter.experiments)
    job = replace(Job.from_names("tictactoe", episodes=5), is_for_course=True)
    assert all(each.is_for_course for each in experiment.create_jobs())
    async with open_app("runs", jobs=(job,), question="Which wins?") as user:
        await user.wait_for_text("1 of 2")
    async with open_app("play") as user:
        await user.press("o")
        assert "table" in user.get_text("OptionList")
        assert job.name[:20] not in user.get_text("OptionList")
        await user.press("escape f6")
        assert "1 of 1" in user.text
        assert "c shows 1 run of the course" in user.text
        await user.press("c c s c")
        assert "1 of 2" in user.text
        await user.press("end r")
        assert user.screen.query_one("Input").value.startswith(job.name)
        await user.submit_text("mine")
    assert not any(info.is_for_course for _, info in list_runs().entries)
