import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from engine import InputError
from engine.games.connect_four import LINES, ConnectFour
from policies import load
from policies.games.connect_four.analysis import ColumnAnalysis, find_best_columns
from policies.games.connect_four.evaluator import compute_score, load_positions
from policies.games.connect_four.levels import (
    compute_rating_difference,
    list_levels,
    measure_ratings,
)
from policies.games.connect_four.matches import play_games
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
            result = analysis.columns[analysis.best_columns[0]].result
            results.append(result)
            for number, column in analysis.columns.items():
                if None not in (result, column.result):
                    assert (column.result == result) == (number in optimal_columns)
    assert results.count(0) > 5
    assert results.count(1) > 5
    assert results.count(-1) == 0  # a lost position allows no error, so it is not in the set


def test_a_search_over_values_that_overflow_plays_a_legal_move(run):
    weights = {name: np.sign(each) * np.float32(3e38) for name, each in run.policy.weights.items()}
    with np.errstate(all="ignore"):
        assert set(replace(run.policy, weights=weights).best_moves("111111", 500)) <= {*range(2, 8)}


def test_even_an_untrained_search_finds_a_double_threat(run):
    analysis = run.history[0].policy.analyze_position("4455", 2000)
    assert analysis.best_columns in ([3], [6])
    assert analysis.value == 1
    assert GAME.get_returns("4455" + "".join(map(str, analysis.expected_line))) == (1, -1)


def test_a_search_spends_its_budget_unless_it_is_stopped(run):
    def count_visits(*arguments):
        analysis = run.policy.analyze_position("4", *arguments)
        return sum(column.visits for column in analysis.columns.values())

    assert count_visits(1) == 1
    assert count_visits(2500) == 2500
    assert 0 < count_visits(100_000, lambda: True) <= 1000


@pytest.mark.parametrize("simulations", [0, 1, 100])
def test_it_takes_a_win_and_blocks_a_threat(run, simulations):
    assert run.history[0].policy.best_moves("121212", simulations) == [1]
    assert run.history[0].policy.best_moves("12121", simulations) == [1]


@pytest.mark.parametrize(("value", "expected"), [(-0.2, [1]), (0.2, [2])])
def test_a_proven_draw_is_taken_unless_another_move_promises_more(value, expected):
    columns = {1: ColumnAnalysis(0, 0, 3, 0), 2: ColumnAnalysis(0, value, 90, None)}
    assert find_best_columns(columns | {3: ColumnAnalysis(0, -1, 500, -1)}) == expected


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
    assert run.policy.evaluate_game("12121232")[-2:] == [-1, -1]
    assert run.policy.evaluate_game("12121232")[6] == 1  # the win that it missed
    preview = run.policy.create_preview(None)
    assert preview.values[-1] == GAME.get_returns(preview.moves)[0]
    assert not GAME.get_legal_actions(preview.moves)


def test_levels_rise_from_one_that_overlooks_threats(run):
    levels, rng = list_levels(run.history), np.random.default_rng(0)
    assert [level.episodes for level in levels] == sorted(level.episodes for level in levels)
    assert len({(level.episodes, *level.player[1:]) for level in levels}) >= 5
    assert {levels[0].player.select_column("12121", rng) for _ in range(30)} > {1}
    assert {levels[1].player.select_column("12121", rng) for _ in range(30)} == {1}
    assert play_games(levels[0].player, levels[4].player, 10, 0).second_wins >= 9


def test_ratings_come_from_play(run):
    assert compute_rating_difference(7, 9) == pytest.approx(400 * math.log10(3))
    weakest, *_, stronger = list_levels(run.history)[:5]
    low, high = measure_ratings([weakest, stronger])
    assert high > low + 300
    assert measure_ratings([weakest, stronger], lambda: True) is None


def test_a_level_varies_its_games(run):
    rng, player = np.random.default_rng(0), list_levels(run.history)[1].player
    assert len({player.select_column("12", rng) for _ in range(20)}) > 1
