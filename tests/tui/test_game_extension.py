"""One file of rules and one registry line add a game to training, `compete`, Train and Play."""

import json
from dataclasses import dataclass
from functools import cache

import pytest
from click.testing import CliRunner

from engine import InputError
from engine.games.game_tree import SmallGameTask
from policies import load, registry
from policies.games.review import review_game
from policies.storage.score_store import read_scores
from policies.training.job import Job
from tests.stones import PASS, TAKE_TWO, Stones, StonesTask
from tests.support import have_equal_weights, save_run, train_cached
from tests.tui.driver import open_app
from tests.tui.test_views import create_report, draw_text, start_trainer
from tui.cli.evaluate import evaluate_policy
from tui.cli.games import play_policies

GAME = Stones()
START = GAME.get_initial_state()


@pytest.fixture(autouse=True)
def register_game():
    registry.register_small_game("stones", "tests.stones:StonesTask", summary="Take the last one.")
    yield
    del registry.ENVIRONMENTS["stones"]


@pytest.fixture
def run():
    return train_cached("stones", episodes=3000, random_starts=True, off_policy=True)


@cache
def solve_state(state):
    """Return the first player's return under perfect play from `state`."""
    values = [solve_state(GAME.apply_action(state, each)) for each in GAME.get_legal_actions(state)]
    return (max, min)[state.player](values) if values else GAME.get_returns(state)[0]


def list_unfinished_states():
    return [state for state in StonesTask().tree.states if state.stone_count]


def test_self_play_learns_perfect_play_and_the_saved_table_loads(run, tmp_path):
    policy = load(save_run(run, tmp_path / "stones.safetensors"))
    assert have_equal_weights(policy, run.policy)
    assert run.history[0].info.score < run.info.score == 1
    assert run.info.evaluation["optimal_return"] == solve_state(START)
    assert run.info.evaluation["mean_return"] == pytest.approx(solve_state(START))
    for state in list_unfinished_states():
        values = {solve_state(GAME.apply_action(state, each)) for each in policy.best_moves(state)}
        assert values == {solve_state(state)}
    assert any(policy.best_moves(state) == [PASS] for state in list_unfinished_states())


def test_the_search_proves_the_result_of_every_state_from_untrained_values(run):
    for state in list_unfinished_states():
        analysis = run.history[0].policy.analyze_position(state, 200)
        result = analysis.moves[analysis.best_actions[0]].result
        assert result == (-1) ** state.player * solve_state(state)


def test_a_review_finds_the_losing_move_when_turns_do_not_alternate(run):
    states = [START]
    for action in (TAKE_TWO, PASS, TAKE_TWO, TAKE_TWO, 0):
        states.append(GAME.apply_action(states[-1], action))
    review = review_game(run.policy, states, 0)
    assert review.values == [solve_state(state) for state in states] == [1, 1, -1, -1, -1, -1]
    assert (review.turning_point, review.blunders) == (1, [1])
    assert PASS not in review.saving_actions


def test_the_commands_compete_and_evaluate(run, tmp_path):
    path = str(save_run(run, tmp_path / "stones.safetensors"))
    match = json.loads(CliRunner().invoke(play_policies, [path, "--json"]).stdout)
    assert match == {"games": 1000, "first_wins": 1000, "second_wins": 0, "draws": 0}
    seats = json.loads(CliRunner().invoke(evaluate_policy, [path, "--json"]).stdout)["seats"]
    assert (seats["X"]["loss_chance"], seats["O"]["forced_loss"]) == (0, True)


def test_train_shows_its_values_and_backups():
    trainer, view = start_trainer(Job.from_names("stones"))
    assert "pass" in draw_text(view.draw_preview, create_report(trainer), (20, 9))
    text = draw_text(view.draw_trace, trainer.trace, (78, 17))
    assert f"1 X {view.action_names[trainer.trace.scene.moves[0].action]}" in text


async def test_it_is_played_in_play(run, home, table):
    save_run(run, home / "stones.safetensors")
    async with open_app("play") as user:
        await user.press("g g")
        session = user.screen.session
        assert "Stones · you are X" in user.text
        await user.press("2")  # which earns another turn
        assert "Your turn: X" in user.get_text("#game")
        assert "stones: 5" in user.get_text("#board")
        await user.click("3 pass")
        await user.wait_for_text("Why O played")
        await user.press("3")
        assert "Pass is illegal." in user.get_text("#game")
        await user.press("u")
        assert session.moves == [TAKE_TWO]
        while not session.is_over:
            await user.press(str(run.policy.best_moves(session.board)[0] + 1))
            await user.wait_until(lambda: not session.is_opponent_turn)
        assert "You win!" in user.text
        assert read_scores()["stones.wins"] == read_scores()["stones.level.1"] == 1
        await user.press("enter " + "right_square_bracket " * 8 + "m")
        assert "X wins 1,000" in user.get_text("#box")
        await user.press("o")
        assert "stones" in user.get_text("#box")
        assert "table" not in user.get_text("#box")  # which is tic-tac-toe's


def test_a_table_for_other_rules_is_refused(table):
    with pytest.raises(InputError, match="it has 5,478 positions"):
        load(table).attach_task(StonesTask())


def test_a_game_whose_positions_repeat_is_refused():
    class EndlessStones(Stones):
        def apply_action(self, state, action):
            return state._replace(player=1 - state.player)

    @dataclass(frozen=True, kw_only=True)
    class EndlessTask(SmallGameTask):
        game = EndlessStones()

    with pytest.raises(InputError, match="can repeat"):
        _ = EndlessTask().tree
