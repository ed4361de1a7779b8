import re
from collections import Counter
from functools import cache

import pytest

from engine.games.tictactoe import (
    EMPTY_BOARD,
    find_winner,
)
from policies.games.levels import list_levels
from policies.games.tables.evaluator import compute_rates_against_random
from policies.policy_file import read_run
from policies.storage.score_store import add_scores, read_scores
from policies.training.job import Job
from policies.training.resuming import plan_automatic_run
from policies.training.trainer import Trainer
from tests.support import TICTACTOE, save_run, train_cached
from tests.tui.driver import open_app
from tui.drawing.tictactoe_board import KEYS


@pytest.fixture(autouse=True)
def shorten_pause(monkeypatch):
    monkeypatch.setattr("tui.screens.play.screen.FRAMES_PER_SECOND", 1000)


async def wait_for_opponent(user):
    await user.wait_until(lambda: not user.screen.session.is_opponent_turn)


async def play_first_free_squares(user):
    while not user.screen.session.is_over:
        await user.press(KEYS[user.screen.session.board.index(".")])
        await wait_for_opponent(user)


async def test_with_no_table_it_trains_one_and_uses_it():
    async with open_app("play", second=True) as user:
        await user.wait_for_text("Your turn: O")
        await user.wait_for_text("level 1 of")
        assert user.screen.session.agent.run.info.score == 1


async def test_every_way_to_take_a_square():
    async with open_app("play", run=train_cached("tictactoe")) as user:
        for keys in ("down left enter", "z", "Z", "7", ""):
            await (user.press(keys) if keys else user.click("   z   "))
            await wait_for_opponent(user)
            assert user.screen.session.board == "....O.X.."
            assert "last: O on s" in user.text
            await user.press("n")


async def test_a_taken_square_or_a_stray_key_gets_a_hint_but_a_modifier_does_not():
    async with open_app("play", run=train_cached("tictactoe")) as user:
        await user.press("q left_shift right_control caps_lock")
        await wait_for_opponent(user)
        assert "not a square" not in user.get_text("#game")
        for key, hint in (("s", "Square s is taken."), ("k", "not a square")):
            await user.press(key)
            assert hint in user.get_text("#game")
            assert user.screen.session.board == "X...O...."


async def test_undo_new_game_and_swap(table):
    async with open_app("play", run=train_cached("tictactoe")) as user:
        await user.press("q w u")
        assert user.screen.session.board == "X...O...."
        await user.press("n")
        assert user.screen.session.moves == []
        await user.press("q w h")
        assert "Hint: square z." in user.get_text("#game")
        await user.press("t")
        await user.wait_for_text("Your turn: O")


async def test_the_values_on_the_board_are_the_tables(weak_table):
    async with open_app("play") as user:
        await user.press("o enter v")
        shown = re.findall(r"\d\.\d{3}", user.get_text("#board"))
    values = train_cached("tictactoe", "book", episodes=500).policy.get_action_values("." * 9)
    assert shown == [f"{value:.3f}" for value in values]


async def test_a_loss_is_explained_and_the_score_is_kept_between_launches(table):
    async with open_app("play", run=train_cached("tictactoe")) as user:
        await user.press("q w d")  # it must block on e, and then wins on z
        await user.wait_for_text("You lose.")
        assert "Your d on move 5 lost the game. The solver would have played z." in user.get_text(
            "#game"
        )
        assert user.get_text("#board").count("★") == 3
        assert "lost it" in user.get_text("#board")
        await user.press("r")
        assert user.screen.session.moves == [0, 4, 1, 2]
        await user.press("d")
        await user.wait_for_text("You lose.")
    async with open_app("play") as user:
        assert "won 0 · drawn 0 · lost 1" in user.get_text("#board")


async def test_two_apps_on_one_data_directory_keep_both_scores(table):
    async with open_app("play") as first:
        async with open_app("play") as second:
            await play_first_free_squares(second)
        await play_first_free_squares(first)
    assert sum(read_scores()[f"play.{result}"] for result in ("wins", "draws", "losses")) == 2


async def test_it_shows_how_to_beat_a_flawed_table():
    async with open_app("play", run=train_cached("tictactoe", "book")) as user:
        await user.press("b")
        while not user.screen.session.is_over:
            advice = re.search(r"Solver: play (\w)\. The win is forced", user.get_text("#game"))
            await user.press(advice[1])
            await wait_for_opponent(user)
        assert "You win!" in user.text


async def test_a_perfect_table_cannot_be_beaten_but_an_earlier_checkpoint_can(table):
    async with open_app("play") as user:
        await user.press("right_square_bracket " * 8 + "b")
        assert "Never loses, whatever you play." in user.get_text("#opponent")
        assert "No forced win exists" in user.get_text("#game")
        await user.press("left_square_bracket " * 16 + "b")
        assert "level 1 of" in user.text
        assert "Solver:" in user.text


async def test_the_best_table_is_the_default_and_another_can_be_chosen(table, weak_table):
    async with open_app("play") as user:
        assert "weak-table" not in user.text
        await user.press("o down enter")
        assert "weak-table" in user.text


async def test_compete_counts_a_thousand_games(table, weak_table):
    async with open_app("play") as user:
        await user.press("right_square_bracket " * 8 + "m")
        assert "draws 1,000" in user.get_text("#box")
        await user.press("o down enter")
        assert "O wins 0" in user.get_text("#box")
        assert "X wins 0" not in user.get_text("#box")


async def play_until_win(user):
    """Play the best response without the guide. A tie-break may need another game."""
    session = user.screen.session
    while find_winner(session.board) != "X":
        line = session.analyzer.strength.best_responses[0].find_winning_moves(session.board)
        await user.press(KEYS[line[0]] if line else "n")
        await wait_for_opponent(user)


async def test_a_new_player_starts_at_level_1_and_a_win_is_kept_between_launches(table):
    async with open_app("play") as user:
        assert "level 1 of" in user.text
        assert "Win to reach level 2." in user.get_text("#game")
        assert re.search(r"Loses 2\d% of its games to a random player", user.get_text("#opponent"))
        await play_until_win(user)
        assert "Level up! Enter: level 2." in user.text
        await user.press("enter")
        assert "level 2 of" in user.text
    async with open_app("play") as user:
        assert "level 2 of" in user.text


async def test_a_guided_win_clears_no_level(table):
    async with open_app("play") as user:
        while "You win!" not in user.text:
            await user.press("b")
            await wait_for_opponent(user)
            await user.press(re.search(r"Solver: play (\w)", user.get_text("#game"))[1])
            await wait_for_opponent(user)
        await user.press("enter")
        assert "level 1 of" in user.text
    assert "play.level.1" not in read_scores()


@pytest.mark.parametrize("is_top_level", [False, True])
async def test_a_draw_clears_only_the_top_levels(is_top_level, table):
    run = train_cached("tictactoe")
    level = len(list_levels(run.history)) - 1 if is_top_level else 1
    add_scores({f"play.level.{level - 1}": 1})
    async with open_app("play") as user:
        session = user.screen.session
        session.boards, session.moves = [EMPTY_BOARD], [0, 4, 8, 1, 7, 6, 2, 5]
        for square in session.moves:
            session.boards.append(TICTACTOE.apply_action(session.board, square))
        await user.press("a")
        assert "A draw." in user.text
        await user.press("enter")
        assert f"level {level + is_top_level} of" in user.text


def test_the_rates_against_a_random_player_match_a_recursive_enumeration():
    policy = train_cached("tictactoe", "book", episodes=500).policy

    @cache
    def enumerate_winners(board, mark):
        if not (moves := TICTACTOE.get_legal_actions(board)):
            return Counter({find_winner(board): 1})
        if "XO"[TICTACTOE.get_current_player(board)] == mark:
            moves = policy.best_moves(board)
        children = (TICTACTOE.apply_action(board, move) for move in moves)
        total = sum((enumerate_winners(child, mark) for child in children), Counter())
        return Counter({winner: weight / len(moves) for winner, weight in total.items()})

    as_x, as_o = (enumerate_winners(EMPTY_BOARD, mark) for mark in "XO")
    expected = [as_x["X"] + as_o["O"], as_x["O"] + as_o["X"], as_x[None] + as_o[None]]
    assert compute_rates_against_random(policy) == pytest.approx([rate / 2 for rate in expected])


async def test_an_opponent_whose_training_was_interrupted_is_finished_in_its_file(home):
    job, path = plan_automatic_run(Job.from_names("tictactoe"))
    trainer = Trainer(job)
    trainer.advance(10)
    save_run(trainer.get_run(), path)
    async with open_app("play") as user:
        await user.wait_until(lambda: not user.screen.session.agent.handle)
    assert list(home.glob("*.safetensors")) == [path]
    assert read_run(path).info.score == 1
