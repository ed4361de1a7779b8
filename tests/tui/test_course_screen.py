"""The Course screen, the pages of its challenges, and the welcome panel."""

import re
from pathlib import Path

import pytest

from policies.course.chapters import CHALLENGES, CHAPTERS
from policies.course.exercises.catalog import EXERCISES
from policies.storage.score_store import add_scores
from tests.tui.driver import LARGE, open_app
from tui.drawing.canvas import wrap_text
from tui.navigation import NavigationRequest
from tui.state.course_progress import CourseProgress


def test_every_text_fits_its_panel_at_80_columns():
    for chapter in CHAPTERS:
        prose = wrap_text(chapter.introduction, 46) + wrap_text(chapter.notation, 46)
        assert len(prose) + len(chapter.equation) <= 11, chapter.title
        assert max(map(len, chapter.equation)) <= 46, chapter.title
    for each in CHALLENGES.values():
        assert len(wrap_text(each.task, 46)) <= 5, each.id
        assert max(map(len, each.goals)) <= 27, each.id
        for text in (each.task, f"Hint: {each.hint}", f"Why: {each.explanation}"):
            assert len(wrap_text(text, 76)) <= 3, each.id


def test_two_apps_keep_each_others_best_stars():
    first, second = CourseProgress(), CourseProgress()
    near, far = CHALLENGES["near-exit"], CHALLENGES["far-exit"]
    first.record_stars(near, 3)
    second.record_stars(near, 2)
    second.record_stars(far, 1)
    second.record_stars(far, 1)
    assert [CourseProgress().get_stars(each) for each in (near, far)] == [3, 1]


@pytest.mark.parametrize(
    ("key", "expected"), [("enter", "Chapters"), ("escape", "Ready"), ("space", "space pause")]
)
async def test_only_the_first_launch_offers_a_choice(key, expected, monkeypatch):
    monkeypatch.delenv("RLBOOK_SKIP_WELCOME")
    async with open_app() as user:
        await user.wait_for_text("Take the course")
        await user.press(key)
        await user.wait_for_text(expected)
        assert "Take the course" not in user.text
    if key == "escape":
        async with open_app() as user:
            assert "Take the course" not in user.text


async def test_rules_earn_stars_that_are_kept_and_never_lowered():
    async with open_app("course") as user:
        await user.press("down enter enter")
        await user.wait_for_text("☆☆☆ It enters the far exit")
        assert "why" not in user.get_text("#key-bar")
        await user.press("h")
        assert "Hint: There are two ways" in user.text
        await user.press("left")
        await user.wait_for_text("★★★ It enters the near exit")
        assert "Why: A low discount" in user.text
        await user.press("r")
        assert "☆☆☆ It enters the far exit" in user.text
        await user.press("n")
        assert "The far exit" in user.text
        await user.press("escape")
        assert "★★★ Design The near exit" in user.get_text("#items")
        assert f"★ 3 of {3 * len(CHALLENGES)}" in user.text
    assert CourseProgress().get_stars(CHALLENGES["near-exit"]) == 3


@pytest.mark.parametrize(
    ("page", "item"),
    [("rules", "near-exit"), ("layout", "rational-despair"), ("exercise", "sarsa")],
)
async def test_the_key_of_the_tab_returns_to_the_chapters(page, item):
    async with open_app(page, course_item=item) as user:
        assert user.get_text("#key-bar").count("course") == 1
        await user.press("f8")
        assert "Chapters" in user.text


async def test_the_key_bar_follows_the_start_and_the_end_of_an_edit():
    async with open_app("rules", course_item="near-exit") as user:
        await user.press("2")
        assert "esc cancel" in user.get_text("#key-bar")
        await user.press("enter")
        assert "esc course" in user.get_text("#key-bar")


async def test_a_drawing_is_judged_at_each_edit():
    async with open_app("layout", course_item="rational-despair") as user:
        await user.wait_for_text("It enters the goal at step 14")
        await user.press("down w")
        await user.wait_for_text("No route leads to a goal")
        await user.press("u h e")
        await user.wait_for_text("It enters the goal at step 14")
        assert "Hint:" in user.text
        await user.press("escape")
        assert "Chapters" in user.text


async def test_a_trial_can_be_cancelled_and_is_judged_when_it_finishes():
    async with open_app("trial", course_item="unreachable-reward") as user:
        await user.press("x")
        assert "Space runs these settings" in user.text
        await user.focus_setting("max_moves")
        await user.press("5 0 space")
        await user.wait_for_text("★★★ Final return")
        assert "1 run used" in user.text
        assert "goal for the end" in user.text


async def test_a_prediction_shows_the_update_after_each_answer():
    async with open_app("prediction", course_item="q-learning-update") as user:
        first, second, _ = user.screen.questions
        assert "target" not in user.get_text("#board")
        await user.press("7 enter")
        assert f"✗ It is {round(first.answer, 2):g}, not 7" in user.text
        assert "target" in user.get_text("#board")
        await user.pilot.press("enter", *f"{second.answer:.2f}", "enter", "enter")
        assert "✓ Correct" in user.text
        assert "Try 2 of 3" in user.text
        assert "best ★★☆" in user.text
        await user.press("n")
        await user.press(user.screen.questions[0].answer)
        assert re.search("✓ Correct: [↑↓←→]", user.text)


async def test_a_prediction_takes_arithmetic_and_drops_no_character():
    async with open_app("prediction", course_item="bandit-update") as user:
        await user.press("h")  # the field is empty, so this is the page's key
        assert "Hint:" in user.text
        await user.pilot.press(*"30/4 rn", "enter")
        assert "Use only numbers" in user.text
        assert "30/4 rn" in user.text
        await user.press("backspace backspace enter")
        assert ", not 7.5" in user.text
        assert "Use only numbers" not in user.text


async def test_a_chapter_shows_its_equation_and_ucb_is_explained_before_its_duel():
    async with open_app("course") as user:
        assert "Q(a) + c √(ln t / N(a))" in user.get_text("#introduction")
        await user.press("space")
        assert "highest average reward plus a bonus" in user.get_text("#brief")


async def test_a_bandit_duel_is_judged_after_100_pulls():
    async with open_app("course") as user:
        await user.press("space")
        for index in range(100):
            user.app.simulate_key(str(index % 10))
        await user.wait_for_text("Return: you")
        assert "Step 100" in user.text


async def test_levels_that_were_cleared_in_a_game_count_on_return(table):
    async with open_app("course", size=LARGE, course_item="tictactoe") as user:
        await user.press("enter")
        assert user.app.get_page_name(user.screen) == "play"
        add_scores({"play.level.2": 1})
        await user.press("f8")
        assert "★★☆ Duel Beat the young table" in user.get_text("#items")


async def test_a_large_terminal_shows_each_challenge_with_its_environment():
    async with open_app("course", size=LARGE) as user:
        for challenge in CHALLENGES.values():
            user.screen.handle_request(NavigationRequest("course", course_item=challenge.id))
            user.screen.redraw_content()
            assert challenge.goals[-1] in user.get_text("#item")


async def test_an_experiment_asks_its_question_before_it_runs(monkeypatch):
    requests = []
    async with open_app("course") as user:
        monkeypatch.setattr(user.app, "open_request", requests.append)
        for key in ("down", "right", *["down"] * 4, "enter"):  # faster than the list's messages
            user.app.simulate_key(key)
        await user.wait_for_text("Make a prediction first")
        assert not requests
        await user.press("enter y")
        assert "The short-sighted one" in user.text
    assert {job.settings["discount"] for job in requests[0].jobs} == {0.8, 0.99}
    assert "Which agent walks to the goal" in requests[0].question


async def test_an_exercise_writes_its_starter_and_diagnoses_it():
    async with open_app("exercise", course_item="q-learning") as user:
        assert "epsilon stays constant. With greedy=True, never" in user.get_text("#report")
        assert not any(line.strip("│ ") == "greedy=True," for line in user.lines)
        await user.press("s enter space")
        await user.wait_for_text("✗ q_learning.py failed")
        assert EXERCISES["q-learning"].title in user.text
        Path("q_learning.py").write_text("my work")
        await user.press("s enter escape")
        assert Path("q_learning.py").read_text() == "my work"


def test_the_opponents_of_challenges_are_marked_as_runs_of_the_course():
    assert CHALLENGES["mountain-car"].job.is_for_course
    assert CHALLENGES["defeat-network"].opponent_job.is_for_course
