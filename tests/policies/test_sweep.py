"""Sweeps: their statistics, their agreement with single runs, and the process that runs one."""

import pickle
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest

from engine import InputError
from policies.core.plot import PlotStatus
from policies.registry import ALGORITHMS
from policies.training import sweep_runner, train
from policies.training.sweep import SweepRequest, run_sweep
from policies.training.sweep_runner import (
    MAX_PARTIAL_POINTS,
    compute_plot,
    iterate_plots,
    start_plot_process,
)
from policies.training.sweep_statistics import Moments
from policies.training.trainer import Trainer
from policies.user_code.process import PROCESS_DIED
from tests.policies.test_contracts import RECIPE_BY_ALGORITHM, create_short_job
from tests.support import wait_until

ENDLESS_REQUEST = SweepRequest("tictactoe", settings={"episodes": 10**8})


def test_merged_moments_give_students_confidence_interval():
    samples = 1e9 + np.array([[2.0], [4], [4], [4], [5], [5], [7], [9]])
    moments = Moments.from_samples(samples[:3]).merge_with(Moments.from_samples(samples[3:]))
    assert moments.mean - 1e9 == pytest.approx([5])
    assert moments.margin == pytest.approx([2.365 * (32 / 7 / 8) ** 0.5], rel=1e-3)
    assert Moments.from_samples(np.array([[0.0], [2]])).margin == pytest.approx([12.706])
    assert np.isnan(Moments.from_samples(samples[:1]).margin).all()


@pytest.mark.parametrize(
    ("environment", "recipe", "metric", "settings"),
    [
        ("maze", "q-learning", "episode_return", {}),
        ("maze", "q-learning", "episode_steps", {"epsilon": 1.0, "epsilon_floor": 0.1}),
        ("maze", "q-learning", "score", {}),
        ("blocking-maze", "q-learning", "episode_steps", {}),
    ],
)
def test_a_series_is_the_mean_of_the_runs_with_its_seeds(environment, recipe, metric, settings):
    settings = settings | {"episodes": 20}
    [series] = run_sweep(environment, recipe, seeds=3, seed=5, metric=metric, **settings).series
    runs = [train(environment, recipe, seed=seed, **settings) for seed in (5, 6, 7)]
    curves = np.array([run.metrics[metric][1:] for run in runs])
    assert series.x.tolist() == list(range(1, 21))
    assert series.y == pytest.approx(curves.mean(axis=0))
    assert series.margin == pytest.approx(4.303 * curves.std(axis=0, ddof=1) / 3**0.5)
    assert series.final[0] == pytest.approx(curves[:, -2:].mean())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_repeats_its_single_runs_in_a_sweep(algorithm):
    job = create_short_job(RECIPE_BY_ALGORITHM[algorithm])
    names = job.recipe.environment.id, job.recipe.name
    request = SweepRequest(names[0], names[1:], settings=job.overrides, seed_count=2)
    runs = [Trainer(each).run_to_end() for each in job.repeat_over_seeds(2)]
    expected = np.mean([run.metrics[request.plotted_metric][1:] for run in runs], axis=0)
    assert compute_plot(request).series[0].y == pytest.approx(expected)


def test_dynamic_programming_has_a_point_for_each_sweep_until_it_converges():
    [series] = run_sweep("small-gridworld", "value-iteration", seeds=1, metric="loss").series
    # Of the 14 states, 10 are two or more moves from a corner, and 4 are three.
    assert series.x.tolist() == [1, 2, 3, 4]
    assert series.y == pytest.approx([1, 10 / 14, 4 / 14, 0])


def test_a_long_curve_holds_means_over_bins():
    [long] = run_sweep("maze", "q-learning", seeds=1, episodes=20_000).series
    [short] = run_sweep("maze", "q-learning", seeds=1, episodes=10_000).series
    assert long.x.tolist() == list(range(20, 20_001, 20))
    assert long.y[:500] == pytest.approx(short.y.reshape(500, 20).mean(axis=1))


def test_the_result_is_the_same_on_any_number_of_cores(monkeypatch):
    def compute_series(core_count):
        monkeypatch.setattr(sweep_runner, "count_usable_cores", lambda: core_count)
        return run_sweep(
            "maze", "q-learning", {"epsilon": [0.1, 0.5]}, seeds=63, episodes=30
        ).series

    np.testing.assert_equal(compute_series(1), compute_series(5))


def test_every_combination_is_run_on_the_recipes_that_have_the_setting():
    vary = {"epsilon": [0.1, 0.1000001], "batch": [2, 4]}
    assert list(SweepRequest("maze", ["sarsa", "book"], vary).jobs) == [
        "sarsa epsilon=0.1",
        "sarsa epsilon=0.1000001",
        "book epsilon=0.1 batch=2",
        "book epsilon=0.1 batch=4",
        "book epsilon=0.1000001 batch=2",
        "book epsilon=0.1000001 batch=4",
    ]


def test_runs_that_reach_their_score_end_the_curve_and_are_noted():
    plot = run_sweep("maze", "q-learning", seeds=2, until=1.0, metric="score")
    episodes = [train("maze", "q-learning", seed=seed, until=1.0).info.episodes for seed in (0, 1)]
    assert (plot.series[0].x[-1], plot.series[0].y[-1]) == (max(episodes), 1)
    assert "2 of 2 runs converged or reached their score" in plot.notes[0]


@pytest.mark.parametrize("metric", ["episode_return", "score"])
def test_a_diverged_run_leaves_no_mean_and_is_noted(metric):
    plot = run_sweep("maze", "book", seeds=1, metric=metric, learning_rate=1.0, init_gain=5.0)
    assert np.isnan(plot.series[0].y[-1])
    assert "1 of 1 runs diverged" in plot.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (dict(seeds=100_001), "seeds must be a whole number from 1 to 100,000"),
        (dict(seeds=1000, episodes=10**8), "the limit is 10,000,000,000"),
        (dict(vary={"episodes": range(1, 102)}), "101 series; the limit is 100"),
        (dict(vary={"epsilon": [0.1, 2]}), "epsilon must be a number from 0 to 1, not 2"),
        (dict(vary={"epsilon": 0.1}), "must be a list"),
        (dict(vary={"epsilon": []}), "no values"),
        (dict(vary={"epsilon": [0.1]}, epsilon=0.2), "both fixed and varied"),
        (dict(vary={"seed": [1, 2]}), "seed cannot be varied"),
        (dict(vary={"speed": [1]}), "has no setting 'speed'"),
        (dict(metric="luck"), "there is no metric 'luck'"),
        (dict(metric="goal_rate"), "tic-tac-toe has no metric goal_rate"),
    ],
)
def test_an_invalid_sweep_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        run_sweep("tictactoe", **arguments)


def test_partial_plots_are_bounded_and_closing_the_iterator_stops_the_runs():
    thread_count = threading.active_count()
    request = SweepRequest("maze", ["q-learning"], {}, {"episodes": 5000}, seed_count=100_000)
    plots = iterate_plots(pickle.loads(pickle.dumps(request)))
    assert next(plots).status == PlotStatus.COMPILING
    plot = wait_until(lambda: (each := next(plots)).series and each)
    assert (plot.status, len(plot.series[0].x)) == (PlotStatus.RUNNING, MAX_PARTIAL_POINTS)
    assert 0 < plot.series[0].run_count / 100_000 <= plot.progress < 1
    plots.close()
    assert threading.active_count() == thread_count


def poll_until(process, condition):
    wait_until(lambda: process.poll() and condition())


def test_a_process_gives_the_same_plot_or_its_error():
    process = start_plot_process(SweepRequest("tictactoe", settings={"episodes": 50}, seed_count=2))
    failing = start_plot_process(SweepRequest("tictactoe", metric="goal_rate"))
    poll_until(process, lambda: process.is_finished)
    assert (process.error, process.result.status) == (None, PlotStatus.FINISHED)
    np.testing.assert_equal(
        process.result.series, run_sweep("tictactoe", seeds=2, episodes=50).series
    )
    poll_until(failing, lambda: failing.is_finished)
    assert str(failing.error) == "tic-tac-toe has no metric goal_rate"


def has_exited(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_process_can_be_killed_and_its_death_is_reported():
    killed, dying = start_plot_process(ENDLESS_REQUEST), start_plot_process(ENDLESS_REQUEST)
    poll_until(killed, lambda: killed.result.progress > 0)  # within its first run
    killed.kill()
    assert (killed.is_finished, killed.poll(), killed.error) == (True, False, None)
    wait_until(lambda: has_exited(killed._child._process.pid))
    dying._child._process.kill()
    poll_until(dying, lambda: dying.is_finished)
    assert str(dying.error) == PROCESS_DIED


def test_a_process_exits_when_its_parent_is_killed():
    program = (
        "import time\n"
        "from policies.training.sweep import SweepRequest\n"
        "from policies.training.sweep_runner import start_plot_process\n"
        "process = start_plot_process(SweepRequest('tictactoe', settings={'episodes': 10**8}))\n"
        "while not process.poll(): time.sleep(0.02)\n"
        "print(process._child._process.pid, flush=True)\n"
        "time.sleep(60)\n"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        child_id = int(parent.stdout.readline())
        parent.kill()
    wait_until(lambda: has_exited(child_id))
