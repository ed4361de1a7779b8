"""Connect Four in Play and in Train. The opponent is untrained, so that no test trains one."""

import multiprocessing
import re
import threading
from dataclasses import replace

import pytest
from msgspec import structs

from policies.core.update_trace import format_term
from policies.games.analysis import Analysis, MoveAnalysis
from policies.games.levels import FIRST_RATING, NAMED_LEVELS, compute_rating_change
from policies.games.matches import Player
from policies.games.review import review_values
from policies.processes.function_process import FunctionProcess
from policies.runs.run import StopReason
from policies.storage.score_store import add_scores, read_scores
from policies.training.job import Job
from policies.training.messages import JobFinished
from policies.training.pool import JobHandle
from policies.training.trainer import Trainer
from tests.support import create_untrained_run, save_run, wait_until
from tests.tui.driver import LARGE, open_app
from tests.tui.test_views import create_report, draw_text, start_trainer
from tui.drawing.connect_four_board import BoardScene, draw_board
from tui.state.training_manager import TrainingManager


@pytest.fixture(autouse=True)
def shorten_animation(monkeypatch):
    monkeypatch.setattr("tui.screens.play.screen.FRAMES_PER_SECOND", 1000)


@pytest.fixture(autouse=True)
def search_in_thread(monkeypatch):
    """A process would load numba again for each test, and would not see their patches."""
    monkeypatch.setattr(FunctionProcess, "wrap_function", lambda self, function: function)


@pytest.fixture
def submitted_handles(monkeypatch):
    """Jobs are recorded instead of run."""
    handles = []

    def start_job(self, job, path):
        handles.append(JobHandle(job, path))
        return handles[-1]

    monkeypatch.setattr(TrainingManager, "start_job", start_job)
    return handles


def open_game(**request):
    return open_app("play", game="connect-four", **request)


async def wait_for_turn(user):
    session = user.screen.session
    await user.wait_until(lambda: not (session.is_animating or session.moving_level))
    await user.wait_for_workers()


async def set_position(user, moves):
    for digit in moves:
        user.screen.session.apply_move(int(digit) - 1)
    user.screen.redraw_content()
    await wait_for_turn(user)


def change_info(run, **changes):
    return replace(run, info=structs.replace(run.info, **changes))


async def test_digits_arrows_and_clicks_drop_discs_and_undo_takes_them_back(connect_four):
    async with open_game() as user:
        session = user.screen.session
        await user.press("7")
        await wait_for_turn(user)
        await user.press("left enter")
        await wait_for_turn(user)
        await user.click("  1  ")
        await wait_for_turn(user)
        assert session.board[::2] == "761"
        assert f"Why ○ played {session.board[-1]}" in user.text
        await user.press("u k")
        assert len(session.board) == 4
        assert "not a column" in user.get_text("#game")
        await user.press("n")
        await set_position(user, "111111")
        await user.press("1")
        assert "Column 1 is full." in user.get_text("#game")
        await user.press("t")
        await wait_for_turn(user)
        assert "you are ○" in user.text
        assert len(session.board) == 1


async def test_a_win_unlocks_a_level_and_is_rated_and_kept_between_launches(connect_four):
    async with open_game() as user:
        await user.press("right_square_bracket")
        assert "Win at level 1 to unlock the next." in user.get_text("#game")
        await set_position(user, "121212")
        await user.press("1")
        await wait_for_turn(user)
        assert "You win! rating +80" in user.get_text("#game")
        assert user.get_text("#board").count("★") == 4
        await user.press("u 1 enter")  # a second win in one game does not count
        assert "level 2 of" in user.text
    assert read_scores()["connect-four.level.1"] == 1
    async with open_game() as user:
        assert "level 2 of" in user.text
        assert f"rated {FIRST_RATING + 80}" in user.get_text("#board")
        assert "won 1 · drawn 0 · lost 0" in user.text


@pytest.mark.parametrize("search_in_thread", [False])  # replaces the fixture
async def test_a_hint_shows_the_winning_column_and_leaves_the_game_unrated(connect_four):
    async with open_game() as user:
        await set_position(user, "121212")
        await user.press("h")
        assert "Hint: column 1. It forces a win." in user.get_text("#game")
        assert re.search(r"★ 1 \+1.00 (\S+ )?win 2", user.get_text("#why"))
        assert "expects ●1" in user.get_text("#why")
        await user.press("1 enter w")
        assert f"rated {FIRST_RATING}" in user.get_text("#board")
        await set_position(user, "44")
        tuples = user.screen.session.agent.run.policy.explain_value("44")
        assert f"{tuples[0].contribution:+.3f}" in user.get_text("#why")
        assert user.get_text("#board").count("◆") == len(tuples[0].cells)
    wait_until(lambda: not multiprocessing.active_children())


async def test_a_lost_game_can_be_reviewed_and_retried_from_its_turning_point(connect_four):
    async with open_game() as user:
        session = user.screen.session
        await set_position(user, "7161513")  # move 7 misses both a win and a block
        assert "You lose." in user.text
        assert "r retries the turning point, move 7." in user.get_text("#game")
        assert "Evaluation for ●" in user.text
        await user.press("4")
        assert "The game is over." in user.get_text("#game")
        await user.press("left left left")
        assert "5 of 8" in user.get_text("#game")
        await user.press("right right right r")
        assert session.board == "716151"
        await user.press("4")
        assert "You win!" in user.text
        assert "won 0 · drawn 0 · lost 1" in user.text


async def test_the_review_marks_every_blunder_of_both_players(connect_four):
    async with open_game() as user:
        await set_position(user, "121212776655" + "1")  # moves 7 to 12 each miss a win and a block
        review = user.screen.session.analyzer.review.result
        assert set(range(6, 12)) <= set(review.blunders)
        assert user.get_text("#board").count("?") >= 6
        assert f"{len(review.blunders)} blunders (?)" in user.get_text("#game")
        await user.press("left")
        assert "Move 12 of 13 is a blunder. r plays on from here." in user.get_text("#game")


@pytest.mark.parametrize("is_beginner", [True, False])
async def test_a_move_that_ignores_a_threat_is_explained(connect_four, is_beginner):
    add_scores({"connect-four.level.1": int(not is_beginner)})
    async with open_game() as user:
        await set_position(user, "12171")
        assert ("random: ignores threats" in user.text) == is_beginner
        assert ("does not look for a block" in user.get_text("#game")) == is_beginner


async def test_keys_work_while_it_thinks_and_an_outdated_move_is_discarded(
    connect_four, monkeypatch
):
    release = threading.Event()

    def copy_last_move(self, moves):
        release.wait()
        action = int(moves[-1]) - 1
        return Analysis({action: MoveAnalysis(0, 0)}, [action], [action])

    monkeypatch.setattr(Player, "analyze_position", copy_last_move)
    async with open_game() as user:
        await user.pilot.press("4")
        await user.wait_until(lambda: user.app.workers)
        await user.pilot.press("u", "2", "6")
        assert "Thinking… last: ● in 2 Your next move is column 6." in user.get_text("#game")
        release.set()
        await user.wait_until(lambda: user.screen.session.board == "2266")


async def test_two_agents_play_each_other_and_nothing_is_recorded(connect_four, monkeypatch):
    monkeypatch.setattr("tui.screens.play.screen.FRAMES_PER_SECOND", 0.001)
    scores = read_scores()
    async with open_game() as user:
        await user.press("m down enter")
        assert "Novice ● against Beginner ○" in user.text
        session = user.screen.session
        while not session.is_over:  # without the animation
            session.advance_animation() if session.is_animating else session.update_tasks()
            if user.app.workers:
                await user.wait_for_workers()
        user.screen.redraw_content()
        await user.pilot.pause()
        assert sorted(re.findall(r"(?:won|drawn|lost) (\d)", user.text)) == ["0", "0", "1"]
        await user.press("enter m")
        assert "Practice" in user.get_text("#game")
    assert read_scores() == scores


async def test_from_an_empty_directory_it_moves_at_once_and_grows_stronger(submitted_handles):
    add_scores({"connect-four.level.4": 1})
    async with open_game(second=True) as user:
        await user.wait_for_text("Your turn")
        assert "level 5 of" in user.text
        await user.wait_for_text("Compiling…")
        [handle], session = submitted_handles, user.screen.session
        run = change_info(create_untrained_run(), score=0.9, episodes=7000)
        save_run(run, handle.path)
        user.screen.handle_job_update(handle)
        await user.wait_until(lambda: session.agent.checkpoint.info.episodes == 7000)
        assert (session.level, len(session.board), session.agent.handle) == (5, 1, handle)


async def test_a_game_is_rated_once_the_levels_are_and_they_are_measured_once(
    submitted_handles, monkeypatch
):
    calls = []
    ratings = [FIRST_RATING + 400 * index for index in range(len(NAMED_LEVELS))]
    monkeypatch.setattr(
        "tui.screens.play.record.measure_ratings",
        lambda *_: calls.append(1) or ratings,
    )
    add_scores({"connect-four.level.1": 1})
    async with open_game() as user:
        await user.wait_for_text("level 2 of")
        await set_position(user, "1212121")
        assert f"rated {FIRST_RATING}" in user.get_text("#board")
        [handle] = submitted_handles
        handle.result = JobFinished(create_untrained_run(), None)
        save_run(handle.result.run, handle.path)
        user.screen.handle_job_update(handle)
        await user.wait_for_text(f"rated {FIRST_RATING + 145}")  # 160 × (1 − 1/11)
    async with open_game(size=LARGE) as user:
        assert all(str(rating) in user.get_text("#opponent") for rating in ratings)
    assert len(calls) == len(submitted_handles) == 1


async def test_a_run_that_was_stopped_early_plays_while_a_whole_one_trains(submitted_handles, home):
    run = change_info(create_untrained_run(), stop_reason=StopReason.STOPPED)
    save_run(run, home / "stopped.safetensors")
    async with open_game() as user:
        assert user.screen.session.agent.run.info.name == "stopped"
        assert len(submitted_handles) == 1


async def test_the_next_visit_resumes_the_training_in_the_same_file(submitted_handles):
    async with open_game() as user:
        await user.wait_for_text("level 1 of")
    trainer = Trainer(submitted_handles[0].job)
    trainer.advance()
    save_run(trainer.get_run(), submitted_handles[0].path)
    async with open_game() as user:
        await user.wait_for_text("level 1 of")
    first, second = submitted_handles
    assert (second.path, second.job.start_episode) == (first.path, 1024)


async def test_a_win_against_a_chosen_run_unlocks_nothing(connect_four, submitted_handles):
    async with open_app("play", run=create_untrained_run()) as user:
        await user.press("left_square_bracket")
        await set_position(user, "1212121")
        await user.press("o down enter n")  # train a new one
        assert "level 1 of" in user.text
        assert "Your turn" in user.text


async def test_the_match_menu_also_counts_many_games(connect_four, monkeypatch):
    monkeypatch.setattr("tui.screens.play.compete.get_default_game_count", lambda policy: 5)
    async with open_game() as user:
        await user.press("m end enter")
        counts = re.findall(r"(?:● wins|○ wins|draws) (\d)", user.get_text("#box"))
        assert sum(map(int, counts)) == 5


async def test_runs_and_g_lead_to_the_game(connect_four, table):
    async with open_app("play") as user:
        await user.press("s g")
        assert "level 1 of 7" in user.text
        await user.press("f6 f4 g")
        assert user.screen.session.moves[0] == 4  # tic-tac-toe is as it was left
        await user.press("f6")
        await user.click("untrained")
        await user.press("enter")
        assert "level 7 of 7" in user.text


async def test_the_last_panel_ends_above_the_key_bar_at_every_height(connect_four):
    async with open_game() as user:
        for size in ((76, 22), (120, 36), LARGE, (80, 24)):
            await user.pilot.resize_terminal(*size)
            await user.pilot.pause()
            assert user.screen.query_one("#opponent").region.bottom == size[1] - 2


def review_alternating(values):
    return review_values(values, [index % 2 for index in range(len(values) - 1)])


def test_the_turning_point_is_the_losers_largest_loss():
    assert review_alternating([0.2, -0.7, 0.0, 0.1, 0.5, 1.0]).turning_point == 1
    assert review_alternating([0.2, -0.7, 0.0, 0.1, 0.0]).turning_point == 0


def test_blunders_are_the_large_losses_of_both_players_and_the_turning_point():
    assert review_alternating([0.2, -0.7, 0.0, -0.1, 0.5, 1.0]).blunders == [0, 1, 3]
    assert review_alternating([0.0, 0.0, 0.4, 0.7, 0.8, 1.0]).blunders == [1]


def test_a_rating_moves_less_after_the_provisional_games():
    assert compute_rating_change(400, 400, 0.5, 0) == 0
    assert compute_rating_change(800, 400, 0, 10) == -29  # 32 × 10/11


@pytest.mark.parametrize("size", [(20, 8), (42, 17), (46, 19), (106, 43)])
def test_discs_differ_without_color_and_one_falls(size):
    scenes = [BoardScene("123"), BoardScene("213"), BoardScene("123", falling_row=4)]
    assert len({draw_text(draw_board, scene, size) for scene in scenes}) == len(scenes)


def test_train_replays_a_game_and_steps_through_each_of_its_updates():
    trainer, view = start_trainer(Job.from_names("connect-four", batch=2))
    report = create_report(trainer)
    reports = (replace(report, step_count=count) for count in (2, 3, 3, 4))
    boards = [draw_text(view.draw_preview, each, (20, 9)).split("value")[0] for each in reports]
    assert [board.count("●") + board.count("○") for board in boards] == [1, 2, 2, 3]

    moves = trainer.trace.scene.moves
    for index in reversed([index for index, move in enumerate(moves) if move.update]):
        text = draw_text(view.draw_trace, trainer.trace, (78, 17))
        assert f"Move {index + 1} of {len(moves)}" in text
        assert f"= {format_term(moves[index].update.terms['δ'])}" in text
        assert view.advance_within_trace(trainer.trace) == bool(index)
