import re

import pytest
from textual import events

from engine import Maze
from engine.settings import SettingSpec
from policies.policy_file import read_run
from policies.recipes import find_recipe
from policies.runs.run import StopReason
from policies.storage.run_store import list_runs
from tests.support import have_equal_weights, train_cached
from tests.tui.driver import open_app
from tui.widgets.setting_row import step_value

TIC_TAC_TOE = "right"
Q_LEARNING = "down right right right right"
SLOWEST = "minus minus minus minus minus"


async def test_a_run_is_shown_saved_and_one_key_from_play():
    async with open_app() as user:
        await user.press(f"{TIC_TAC_TOE} space")
        await user.wait_for_text("Saved as tictactoe-fast-")
        for shown in ("Score 100%", "TD error²", "X wins", "20,000 episodes", "g play it"):
            assert shown in user.text
        await user.press("g")
        assert "you are X" in user.text
    (entry,) = list_runs().entries
    assert have_equal_weights(read_run(entry.path).policy, train_cached("tictactoe").policy)


async def test_a_setting_is_typed_and_checked_in_place():
    async with open_app() as user:
        await user.press(f"{TIC_TAC_TOE} down down 0 enter")
        assert "Episodes must be a whole number from 1 to 100,000,000" in user.get_text("Form")
        await user.press("space")
        assert not user.screen.controller.is_running
        await user.press("5 0 space")  # the rejected text is still there, and is now 050
        await user.wait_for_text("Saved as")
    assert list_runs().entries[0].info.episodes == 50


async def test_arithmetic_in_a_number_field_is_refused_and_not_read_as_its_digits():
    async with open_app() as user:
        await user.press(f"{TIC_TAC_TOE} down down 1 slash 8 enter")
        assert "not '1/8'" in user.get_text("Form")


async def test_only_the_primary_settings_show_until_the_rest_are_expanded():
    async with open_app() as user:
        form = user.get_text("Form")
        for expected in ("avoid the pits.", "every random board.", "rate α", "γ 0.9", "ε 0.25"):
            assert expected in form
        assert "seed" not in form
        await user.click("more settings")
        await user.press("down down 7 down")
        assert "seed* 7" in user.get_text("Form")
        await user.focus_setting("symmetry")
        await user.press("enter")
        settings = user.screen.setup.job.config
        assert (settings.seed, settings.symmetry) == (7, False)


async def test_the_mouse_scrolls_the_form_and_picks_from_a_list():
    async with open_app() as user:
        await user.click("fast")
        await user.click("monte-carlo")
        assert "from whole episodes" in user.get_text("Form")
        await user.click("more settings")
        await user.pilot.wait_for_scheduled_animations()
        scroller = user.screen.query_one("Form > VerticalScroll")
        assert scroller.scroll_y > 0
        for _ in range(8):
            user.app.post_message(events.MouseScrollUp(None, 20, 8, 0, 0, 0, False, False, False))
        await user.wait_for_text("environment")


async def test_a_number_can_be_pasted_typed_with_an_exponent_cleared_or_cancelled():
    async with open_app() as user:
        await user.focus_setting("episodes")
        user.app.post_message(events.Paste("12,345\n"))
        await user.pilot.pause()
        await user.press("down 3 e minus 4 down 0 full_stop 1 escape down down enter")
        await user.focus_setting("until")
        await user.press("backspace enter")
        settings = user.screen.setup.job.config
        assert (settings.episodes, settings.learning_rate) == (12_345, 0.0003)
        assert (settings.discount, settings.until) == (0.9, None)


async def test_an_invalid_number_in_another_row_blocks_the_run_and_takes_the_focus():
    async with open_app() as user:
        await user.focus_setting("epsilon")
        await user.press("7 up up space")
        assert "Epsilon must be a number from 0 to 1" in user.get_text("Form")
        assert not user.screen.controller.handle


async def test_the_hint_to_start_is_hidden_during_a_run_and_a_new_recipe_clears_the_charts():
    async with open_app() as user:
        assert "Press space" in user.text
        await user.press(f"{TIC_TAC_TOE} {SLOWEST} plus space")
        await user.wait_until(
            lambda: user.screen.controller.metrics and "0 episodes" not in user.text
        )
        assert "press space" not in user.text.lower()
        await user.press("x")
        await user.wait_for_text("Saved as")
        await user.select_option("recipe", "book")
        assert "Saved as" not in user.text
        assert "Press space" in user.get_text("#curve")


async def test_the_cliffs_policy_has_arrows_at_80x24():
    async with open_app() as user:
        await user.select_option("recipe", "q-learning")
        await user.select_option("maze", "cliff-walk")
        await user.press("space")
        await user.wait_for_text("Saved as")
        assert user.get_text("#policy").count("→") >= 11


async def test_a_csv_maze_is_listed_and_opens_with_a_legend(tmp_path):
    (tmp_path / "mine.csv").write_text("a,b,b\nc,c,b\nd,b,b\n")
    async with open_app() as user:
        await user.press("o")
        await user.click("mine.csv")
        assert "mine.csv" in user.get_text("#error")
        await user.press("down")
        user.screen.focused.value = "a=P,b=.,c=W,d=+"
        await user.click("enter ok")
        assert user.screen.setup.job.layout == Maze.parse("P..\nWW.\n+..")


async def test_a_slowed_run_can_be_paused_resumed_and_stopped():
    async with open_app() as user:
        await user.press(f"{Q_LEARNING} {SLOWEST} plus space")
        await user.wait_until(lambda: user.screen.controller.handle.has_started)
        await user.press("space")
        assert "Paused" in user.text
        await user.press("space")
        assert "Paused" not in user.text
        steps = user.screen.controller.handle.report.step_count
        await user.wait_until(lambda: user.screen.controller.handle.report.step_count > steps + 2)
        await user.press("x")
        await user.wait_for_text("Stopped after")
    info = list_runs().entries[0].info
    assert info.stop_reason == StopReason.STOPPED
    assert 0 < info.updates < 1000


async def test_training_continues_behind_another_screen():
    async with open_app() as user:
        await user.press(f"{TIC_TAC_TOE} space f6")
        await user.wait_for_text("Runs · 1 of 1")
        await user.press("f2")
        assert "Score 100%" in user.text


async def test_the_equation_on_screen_is_the_real_change_to_the_table():
    async with open_app() as user:
        await user.press(f"{Q_LEARNING} n")
        await user.wait_for_text("Update 1 ")
        await user.press("n n")
        await user.wait_for_text("Update 3 ")
        equation = re.search(
            r"= (\S+) \+ (\S+) × \(?([^ )]+)\)? = (\S+)$", user.get_text("#update-trace")
        )
        before, step, error, after = map(float, equation.groups())
        maze, action, _ = user.screen.controller.handle.report.trace.scene
    table = read_run(list_runs().entries[0].path).policy.compute_preferences(maze)
    assert before + step * error == pytest.approx(after, abs=1e-3)
    assert after == pytest.approx(table[maze.player, action], abs=1e-3)


async def test_a_whole_game_of_nine_moves_is_explained_at_80x24():
    async with open_app() as user:
        await user.press(f"{TIC_TAC_TOE} down right")
        user.screen.setup.set_value("epsilon", 0.5)
        for game in range(1, 50):
            await user.press("n")
            await user.wait_for_text(f"Game {game} ")
            moves = user.screen.controller.handle.report.trace.scene.moves
            if len(moves) == 9 and any(move.explored for move in moves):
                break
        words = user.get_text("#update-trace")
        assert "9 X" in words
        assert "no backup" in words
        assert "gets no backup: it says nothing of the greedy move (*)." in words


async def test_only_epsilon_and_the_rate_change_during_a_run_and_the_run_records_it():
    async with open_app() as user:
        await user.press(f"{TIC_TAC_TOE} {SLOWEST} plus space down down right")
        assert "Only step size and epsilon can change" in user.get_text("Form")
        await user.press("down down down 0 full_stop 7 enter")
        await user.wait_for_text("ε=0.7")
        await user.wait_until(lambda: user.screen.controller.metrics["episodes"][-1])
    (change,) = list_runs().entries[0].info.changes
    assert (change.setting, change.value) == ("epsilon", 0.7)


async def test_a_run_that_diverges_says_so():
    async with open_app() as user:
        await user.press("down down down down down 1 0 space")
        await user.wait_for_text("Diverged after")
        assert "last good checkpoint" in user.notifications


async def test_a_run_that_cannot_be_saved_stays_in_memory_until_it_is_saved_elsewhere(home):
    home.write_text("a file stands where the data directory should be")
    async with open_app() as user:
        await user.press(f"{TIC_TAC_TOE} space")
        await user.wait_for_text("Kept in memory")
        assert "ctrl+s saves it elsewhere" in user.notifications
        await user.press("f4 s")
        assert "Opponent · level 1 of" in user.text
        await user.press("ctrl+s")
        await user.submit_text("kept.safetensors")
        assert "not saved" not in user.text
    assert read_run("kept.safetensors").info.score == 1


async def test_quitting_saves_a_run_that_only_memory_holds(home, monkeypatch, tmp_path):
    home.touch()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    async with open_app() as user:
        await user.press(f"{TIC_TAC_TOE} space")
        await user.wait_for_text("Kept in memory")
    (exit_message,) = user.app.exit_messages
    assert read_run(exit_message.split(" is in ")[1]).info.score == 1


@pytest.mark.parametrize(
    ("spec", "values"),
    [
        (
            SettingSpec("episodes", int, "", 1, 1000),
            [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 1000],
        ),
        (SettingSpec("epsilon", float, "", 0.0, 1.0), [0.9, 0.95, 1.0, 1.0]),
        (SettingSpec("floor", float, "", 0.0, 1.0, optional=True), [0.95, 1.0, None, 0.0]),
    ],
)
def test_arrows_move_a_number_by_round_steps(spec, values):
    assert [step_value(spec, value, 1) for value in values[:-1]] == values[1:]


async def test_sarsas_safe_route_reads_as_reaching_the_goal_with_its_return_beside_the_best():
    async with open_app() as user:
        await user.select_option("recipe", "sarsa")
        await user.select_option("maze", "cliff-walk")
        await user.press("space")
        await user.wait_for_text("Saved as cliff-walk-sarsa-")
        assert "Return -4 (best -2)" in user.text
        assert "reaches the goal in 15 steps" in user.text
        await user.press("f6")
        assert "reaches the goal in 15 steps, return -4 (best -2)" in user.get_text("#legend")


async def test_v_enlarges_the_policy_to_the_whole_body_and_back():
    async with open_app() as user:
        await user.press("v")
        assert user.screen.query_one("#policy").region.size == (80, 19)
        assert "Settings" not in user.text
        await user.press("v down")
        assert "›recipe" in user.text


async def test_a_recipe_whose_step_size_is_none_trains():
    async with open_app("train", recipe=find_recipe("bandit")) as user:
        await user.press("space")
        await user.wait_for_text("Saved as bandit-ucb")
