"""Each figure shows what the book's does. Samples are smaller, and tolerances allow for that."""

import pickle

import numpy as np
import pytest

from engine import InputError
from policies.course.figures import FigureRequest, find_figure, run_figure
from policies.course.figures.catalog import FIGURES
from policies.training import train


def compute_curves(id, **settings):
    """[series, point]"""
    return np.array([series.y for series in run_figure(id, **settings).series])


def test_2_2_reaches_the_known_rewards_and_shares_of_optimal_actions():
    final = compute_curves("2.2")[:, -100:].mean(axis=1)
    assert final[:3] == pytest.approx([1.03, 1.31, 1.37], abs=0.05)
    assert final[3:] == pytest.approx([35, 60, 80], abs=3)


def test_2_3_optimism_starts_worse_and_ends_better():
    optimistic, realistic = compute_curves("2.3", runs=400)
    assert optimistic[20:100].mean() < realistic[20:100].mean()
    assert optimistic[-100:].mean() > realistic[-100:].mean() + 4


def test_2_4_ucb_spikes_at_step_11_and_ends_higher():
    ucb, epsilon_greedy = compute_curves("2.4", runs=600)
    assert ucb[:20].argmax() + 1 == 11
    assert ucb[10] > ucb[9] + 0.8
    assert ucb[-500:].mean() > epsilon_greedy[-500:].mean()


def test_2_5_a_baseline_helps_at_both_step_sizes():
    slow, slow_plain, fast, fast_plain = compute_curves("2.5", runs=200)[:, -100:].mean(axis=1)
    assert slow > fast > slow_plain > fast_plain


def test_2_6_ucb_is_highest():
    series = run_figure("2.6", runs=200).series
    exponents = [np.log2(each.x[[0, -1]]).tolist() for each in series]
    assert exponents == [[-7, -2], [-5, 1], [-4, 2], [-2, 2]]
    assert max(series, key=lambda each: each.y.max()).label.startswith("UCB")


def test_3_2_and_3_5_have_the_known_top_rows():
    [random], [optimal] = run_figure("3.2").tables, run_figure("3.5").tables
    assert random.values[0] == pytest.approx([3.31, 8.79, 4.43, 5.32, 1.49], abs=0.005)
    assert optimal.values[0] == pytest.approx([21.98, 24.42, 21.98, 19.42, 17.48], abs=0.005)
    assert [set(each) for each in optimal.actions[0]] == [
        *map(set, ("→", "↑↓←→", "←", "↑↓←→", "←"))
    ]


def test_4_1_spreads_sweep_by_sweep_to_the_known_values():
    tables = run_figure("4.1").tables
    assert [table.values[0, 1] for table in tables[:4]] == [0, -1, -1.75, -2.4375]
    expected = np.array([[0, -14, -20, -22], [-14, -18, -20, -20]])
    assert tables[-1].values[:2] == pytest.approx(expected, abs=0.001)
    assert tables[3].actions == tables[-1].actions != tables[2].actions


def test_5_1_approaches_dynamic_programming():
    tables = run_figure("5.1").tables
    early, late, exact = np.reshape([table.values for table in tables], (3, 2, 10, 10))
    table = tables[4]  # with a usable ace
    cell = table.row_labels.index("13"), table.column_labels.index("2")
    assert table.values[cell] == pytest.approx(-0.27726, abs=1e-4)  # the book sampled it
    assert (late - exact).std() < 0.05 < (early - exact).std()


def test_5_2_approaches_dynamic_programming():
    tables = run_figure("5.2", episodes=1_000_000).tables
    learned, exact = np.reshape([table.values for table in tables], (2, -1))
    assert np.abs(learned - exact).mean() < 0.03
    learned, exact = np.reshape([table.actions for table in tables], (2, -1))
    assert (learned == exact).mean() > 0.93
    # [usable ace or none, dealer's card from the ace] -> the highest sum that hits
    limits = 11 + (exact.reshape(2, 10, 10) == "H").sum(axis=1)
    assert set(limits[0]) == {17, 18}
    assert limits[1].tolist() == [16, 12, 12, 11, 11, 11, 16, 16, 16, 16]


def test_example_6_2_td_ends_below_monte_carlo():
    errors = compute_curves("example-6.2", runs=40)
    # Every value starts at 0.5, and the true ones are 1/6 to 5/6.
    assert errors[:, 0] == pytest.approx(np.std(np.arange(1, 6) / 6), abs=0.02)
    assert errors[:3].mean(axis=1).max() < errors[3:].mean(axis=1).min()


def test_example_6_5_counts_a_runs_episodes_by_step():
    [episodes] = compute_curves("example-6.5", runs=1)
    settings = dict(step_size=0.5, epsilon=0.1, initial_value=0.0, episodes=300, until=None)
    ends = train("windy-gridworld", "sarsa", **settings).metrics["episode_steps"][1:].cumsum()
    assert episodes.tolist() == [np.count_nonzero(ends <= step) for step in range(1, 8001)]
    assert 15 < 1000 / (episodes[-1] - episodes[-1001]) < 35


def test_example_6_6_sarsa_earns_more_than_q_learning():
    assert compute_curves("example-6.6")[:, -100:].mean(axis=1) == pytest.approx([-26, -49], abs=3)


def test_6_5_only_q_learning_prefers_left():
    shares = compute_curves("6.5")
    assert shares.max(axis=1) == pytest.approx([95, 52], abs=3)
    assert shares[:, -10:].mean(axis=1) == pytest.approx([10, 6], abs=3)


def test_7_2_an_intermediate_n_is_best():
    best_errors = compute_curves("7.2", runs=10).min(axis=1)
    assert 2 ** best_errors.argmin() in (2, 4, 8)
    assert best_errors.min() == pytest.approx(0.27, abs=0.03)


def test_8_2_planning_shortens_learning():
    series = run_figure("8.2", runs=10).series
    assert all(each.x.tolist() == list(range(2, 51)) for each in series)
    none, few, many = (each.y for each in series)
    assert none[:9].sum() > 3 * few[:9].sum() > 3 * many[:9].sum()
    assert many[0] > 25  # episode 2
    assert 14 < many[2:].mean() < 18


def test_8_4_both_stall_when_the_wall_moves_and_dyna_q_plus_recovers_sooner():
    rewards = compute_curves("8.4", runs=20)
    assert (rewards[:, 1100] - rewards[:, 1000] < 0.3 * (rewards[:, 1000] - rewards[:, 900])).all()
    dyna_q, dyna_q_plus = rewards[:, -1] - rewards[:, 1000]
    assert dyna_q_plus > 1.5 * dyna_q


def test_8_5_only_dyna_q_plus_finds_the_shortcut():
    rewards = compute_curves("8.5", runs=10)
    dyna_q, dyna_q_plus = 1000 / (rewards[:, -1] - rewards[:, -1001])
    assert dyna_q > 16 > dyna_q_plus > 10  # the long route has 16 steps, and the shortcut 10


def test_10_2_a_larger_step_size_learns_faster_without_a_step_limit():
    steps = compute_curves("10.2", runs=3)
    assert steps[:, 0].min() > 1000
    assert (np.diff(steps[:, :100].mean(axis=1)) < 0).all()
    assert steps[:, -50:].mean(axis=1).max() < 160


def test_12_10_traces_shorten_early_learning():
    plot = run_figure("12.10", runs=1, episodes=20)
    assert "The book differs" in plot.notes[0]
    steps = np.array([series.y for series in plot.series])
    assert steps.shape == (4, 7)
    assert (steps[2, :4] < steps[0, :4]).all()


def test_an_episode_that_never_ends_leaves_a_gap_rather_than_a_length():
    # With these settings it repeats its first action for ever, and never reaches the goal.
    plot = run_figure("10.2", runs=1, episodes=2, initial_value=-1e6, discount=0.0)
    assert np.isnan(plot.series[0].y).all()
    assert "α = 0.1/8: 1 of 1 runs diverged" in plot.notes[1]


def test_13_1_and_13_2_approach_the_best_return():
    large, medium, slow = compute_curves("13.1", runs=40)
    # Each run that stays at -1,000 lowers the mean of 40 by about 25.
    assert -150 < large[-100:].mean() < slow[-100:].mean() - 15
    assert medium[:5].mean() < -50
    assert -11 > medium[-100:].mean() > max(-15, slow[-100:].mean())
    plain, with_baseline = compute_curves("13.2", runs=40)
    assert with_baseline[-100:].mean() == pytest.approx(-11.6, abs=1)
    assert with_baseline[50:200].mean() > plain[50:200].mean() + 10


@pytest.mark.parametrize("id", FIGURES)
def test_a_figures_own_settings_change_nothing_and_can_be_pickled(id):
    figure = find_figure(id)
    request = FigureRequest(id, {name: spec.default for name, spec in figure.specs.items()})
    assert pickle.loads(pickle.dumps(request)).changed_settings == {}
    names = {name for each in request.experiments for name in each.job.settings}
    assert {*figure.settings, *figure.task_settings} <= names
    for line in figure.lines:
        assert line.settings.keys() <= figure.create_jobs(line, {})[0].settings.keys()


def test_a_changed_setting_reaches_the_lines_that_have_it_and_is_stated():
    default, changed = (
        run_figure("Figure 2.4", runs=5, episodes=50, **settings)
        for settings in ({}, {"confidence": 0.5})
    )
    assert [series.label for series in changed.series] == ["UCB, c = 0.5", "ε-greedy, ε = 0.1"]
    assert changed.series[0].y.tolist() != default.series[0].y.tolist()
    assert changed.series[1].y.tolist() == default.series[1].y.tolist()
    assert "episodes 50, confidence 0.5" in changed.notes[0]


def test_two_seeds_share_no_run():
    assert [FigureRequest("8.2", {"seed": seed}).seeds for seed in (0, 1)] == [
        range(30),
        range(30, 60),
    ]


@pytest.mark.parametrize(
    ("id", "settings", "message"),
    [
        ("2.7", {}, "there is no figure '2.7'; choose from 2.2"),
        ("2.2", {"epsilon": 0.2}, "epsilon cannot be set in figure 2.2, which takes runs"),
        ("8.4", {"episodes": 10}, "which takes runs, steps"),
        ("2.2", {"steps": 10}, "which takes runs, episodes"),
        ("8.2", {"episodes": 1}, "episodes must be a whole number from 2"),
        ("3.2", {"discount": 1}, "discount must be below 1"),
        ("2.2", {"runs": 100_001}, "runs must be a whole number from 1 to 100,000"),
        ("2.2", {"episodes": 10**7}, "the limit is 10,000,000,000"),
    ],
)
def test_invalid_settings_are_refused_by_the_request(id, settings, message):
    with pytest.raises(InputError, match=message):
        FigureRequest(id, settings)
