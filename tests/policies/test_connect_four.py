import math
from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np
import pytest

from engine import InputError
from engine.games.connect_four import LINES, ConnectFour
from policies import load
from policies.games.analysis import MoveAnalysis, find_best_actions
from policies.games.connect_four.evaluator import compute_score, load_positions
from policies.games.levels import (
    compute_rating_difference,
    list_levels,
    measure_ratings,
)
from policies.games.matches import play_match
from policies.games.review import review_game
from tests.support import save_run, train_connect_four

GAME = ConnectFour()


@pytest.fixture
def run():
    return train_connect_four()


def test_self_play_raises_the_score_from_chance(run):
    assert run.history[0].info.score < 0.5
    assert run.info.score > 0.65


def test_a_saved_run_keeps_its_first_checkpoint_and_stays_under_32_mib(run, tmp_path):
    path = save_run(run, tmp_path / "run.safetensors")
    assert len(set(run.metrics["score"])) > len(run.history) >= 5
    assert run.history[0].info.episodes == 0
    assert path.stat().st_size < 32 * 2**20
    assert load(path).best_moves("4453", 200) == run.policy.best_moves("4453", 200)


def test_the_score_is_the_share_of_optimal_moves_without_search(run):
    shares = [
        np.mean([column in optimal for column in run.policy.best_moves(moves, simulations=0)])
        for moves, optimal in load_positions().items()
    ]
    assert compute_score(run.policy) == pytest.approx(np.mean(shares))


def test_what_the_search_proves_agrees_with_the_labels(run):
    results = []
    for moves, optimal_columns in load_positions().items():
        if len(moves) >= 28:
            analysis = run.policy.analyze_position(moves, 5000)
            result = analysis.moves[analysis.best_actions[0]].result
            results.append(result)
            for action, column in analysis.moves.items():
                if None not in (result, column.result):
                    assert (column.result == result) == (action + 1 in optimal_columns)
    assert results.count(0) > 5
    assert results.count(1) > 5
    assert results.count(-1) == 0  # a lost position allows no error, so it is not in the set


def test_a_search_over_values_that_overflow_plays_a_legal_move(run):
    weights = {name: np.sign(each) * np.float32(3e38) for name, each in run.policy.weights.items()}
    with np.errstate(all="ignore"):
        assert set(replace(run.policy, weights=weights).best_moves("111111", 500)) <= {*range(2, 8)}


def test_even_an_untrained_search_finds_a_double_threat(run):
    analysis = run.history[0].policy.analyze_position("4455", 2000)
    assert analysis.best_actions in ([2], [5])
    assert analysis.value == 1
    assert GAME.get_returns(reduce(GAME.apply_action, analysis.expected_line, "4455")) == (1, -1)


@pytest.mark.parametrize("simulations", [1, 2500])
def test_a_search_spends_its_budget(run, simulations):
    analysis = run.policy.analyze_position("4", simulations)
    assert sum(move.visits for move in analysis.moves.values()) == simulations


def test_a_search_explores_equal_moves_equally(run):
    """With equal values and priors, the selection rule takes the least visited move."""
    weights = {name: 0 * each for name, each in run.policy.weights.items()}
    analysis = replace(run.policy, weights=weights).analyze_position("", 70)
    assert [move.visits for move in analysis.moves.values()] == [10] * 7


@pytest.mark.parametrize("simulations", [0, 1, 100])
def test_it_takes_a_win_and_blocks_a_threat(run, simulations):
    assert run.history[0].policy.best_moves("121212", simulations) == [1]
    assert run.history[0].policy.best_moves("12121", simulations) == [1]


@pytest.mark.parametrize(("value", "expected"), [(-0.2, [1]), (0.2, [2])])
def test_a_proven_draw_is_taken_unless_another_move_promises_more(value, expected):
    columns = {1: MoveAnalysis(0, 0, 3, 0), 2: MoveAnalysis(0, value, 90, None)}
    assert find_best_actions(columns | {3: MoveAnalysis(0, -1, 500, -1)}) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["1212121"], "game is over"), (["48"], "move 2"), (["4", -1], "simulations must be")],
)
def test_best_moves_refuses_bad_input(run, arguments, cause):
    with pytest.raises(InputError, match=cause):
        run.policy.best_moves(*arguments)


def test_the_contributions_of_the_lines_add_up_to_the_value(run):
    terms = run.policy.explain_value("44536", len(LINES))
    assert sorted(term.cells for term in terms) == sorted(map(sorted, LINES))
    assert all(abs(a.contribution) >= abs(b.contribution) for a, b in pairwise(terms))
    value = math.tanh(sum(term.contribution for term in terms))
    assert value == pytest.approx(run.policy.get_action_values("4453")[5], abs=1e-5)


def test_a_game_is_evaluated_for_the_first_player(run):
    values = review_game(run.policy, ["12121232"[:count] for count in range(9)], 0).values
    assert values[-2:] == [-1, -1]
    assert values[6] == 1  # the win that it missed
    preview = run.policy.create_preview(None)
    assert preview.values[-1] == GAME.get_returns(preview.moves)[0]
    assert not GAME.get_legal_actions(preview.moves)


def list_choices(player, moves):
    return player.list_choices(player.analyze_position(moves))


def test_levels_rise_from_one_that_overlooks_threats(run):
    levels = list_levels(run.history)
    episodes = [level.checkpoint.info.episodes for level in levels]
    assert episodes == sorted(episodes)
    assert len({(level.checkpoint, *level.player[1:]) for level in levels}) >= 5
    assert list_choices(levels[0].player, "12121") == list(range(7))
    assert list_choices(levels[1].player, "12121") == [0]
    assert play_match(levels[0].player, levels[4].player, 20, 0).second_wins >= 18


def test_ratings_come_from_play(run):
    assert compute_rating_difference(7, 9) == pytest.approx(400 * math.log10(3))
    weakest, *_, stronger = list_levels(run.history)[:5]
    low, high = measure_ratings([weakest.player, stronger.player])
    assert high > low + 300


def test_a_level_varies_its_games(run):
    assert len(list_choices(list_levels(run.history)[1].player, "12")) > 1
