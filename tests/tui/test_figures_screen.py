import csv
import multiprocessing
from unittest.mock import Mock

import pytest

from policies.course.figures.catalog import FIGURES
from policies.training.sweep_runner import compute_plot
from tests.support import save_run, train_cached, wait_until
from tests.tui.driver import LARGE, open_app


@pytest.fixture
def requests(monkeypatch):
    """Compute each plot in this process, which saves a second of imports, and list the requests."""
    received = []

    def compute_inline(request):
        received.append(request)
        return Mock(result=compute_plot(request).limit_points(50), error=None, is_finished=True)

    monkeypatch.setattr("tui.screens.shared.plot_session.start_plot_process", compute_inline)
    return received


async def test_a_figure_goes_on_behind_other_screens_and_is_exported(tmp_path):
    path = tmp_path / "values.csv"
    path.write_text("notes")
    async with open_app("figures") as user:
        await user.press("down " * list(FIGURES).index("3.2"))
        assert "The cell that pays 10" in user.get_text("#summary")
        await user.press("space f6")
        await user.wait_until(lambda: not multiprocessing.active_children())
        await user.press("f7")
        await user.wait_for_text("computed in")
        assert "3.3 8.8 4.4 5.3 1.5" in user.get_text("#figure")  # the book's first row
        await user.press("e")
        await user.submit_text("values.pdf")
        assert ".png, .svg or .csv" in user.get_text("#error")
        await user.submit_text("values.csv")
        assert path.read_text() == "notes"
        await user.press("y")
        await user.wait_until(lambda: f"Saved {path}" in user.notifications)
    with path.open(encoding="utf-8-sig") as file:
        assert round(float(list(csv.DictReader(file))[1]["value"]), 1) == 8.8


async def test_stopping_and_quitting_leave_no_process():
    async with open_app("figures", figure_id="5.2") as user:
        assert "compiling" in user.text
        assert multiprocessing.active_children()
        await user.press("x")
        await user.wait_until(lambda: not multiprocessing.active_children())
        assert "stopped at" in user.text
        await user.press("e")
        assert "have all finished" in user.notifications
        await user.press("space")
        (process,) = multiprocessing.active_children()
    wait_until(lambda: not process.is_alive())
    assert process.exitcode != 0  # it did not run to its end


@pytest.mark.parametrize("size", [(80, 24), LARGE])
async def test_a_changed_setting_runs_the_figure_again(requests, size):
    async with open_app("figures", size, figure_id="3.5") as user:
        await user.wait_for_text("24.4")
        await user.press("s down 2 enter")
        assert "must be a number from 0 to 1" in user.get_text("#form-hint")
        await user.press("escape 0 enter")
        await user.wait_for_text("10.0")  # without a discount, only the reward is left
        assert "24.4" not in user.text
        await user.press("r")
        await user.wait_for_text("24.4")
    assert [each.changed_settings for each in requests] == [{}, {"discount": 0}, {}]


async def test_the_palette_runs_a_figure_whose_tables_take_several_pages(requests):
    async with open_app("runs") as user:
        await user.run_command("Figure 4.1")
        await user.wait_for_text("page 1 of 3")
        await user.press("left_square_bracket")
        assert "-14.0 -20.0 -22.0" in user.get_text("#figure")
        await user.press("escape enter")
        assert "page 3 of 3" in user.text
    assert len(requests) == 1


async def test_a_sweep_is_set_up_without_any_run(requests, tmp_path):
    async with open_app("runs") as user:
        await user.press("w space enter")
        assert "Select at least one recipe" in user.text
        await user.press("space up space")
        await user.focus_setting("vary")
        await user.press("right right")
        assert "Values of epsilon" in user.text
        user.screen.query_one("#sweep-values").value = "0.1, 7"
        await user.press("down down 3 down 2 0 down enter")
        assert "Epsilon must be a number from 0 to 1, not '7'" in user.get_text("#error")
        user.screen.query_one("#sweep-values").value = "0.1, 0.3"
        await user.press("enter")
        await user.wait_for_text("D sarsa epsilon=0.3")
        assert "A q-learning epsilon=0.1" in user.text
        assert "Means over 3 seeds, with 95% confidence bands. With episodes=20." in user.text
        await user.press("escape")
        assert "No runs yet" in user.text
        await user.press("v e")
        await user.submit_text("sweep.csv")
        await user.wait_until(lambda: "Saved" in user.notifications)
    assert "sarsa epsilon=0.3" in (tmp_path / "sweep.csv").read_text(encoding="utf-8-sig")


async def test_a_sweep_starts_from_the_run_under_the_cursor(requests, home):
    run = train_cached("windy-gridworld", "sarsa", episodes=20, epsilon=0.3)
    save_run(run, home / "run.safetensors")
    async with open_app("runs") as user:
        await user.press("w")
        assert "From the run: epsilon 0.3" in user.text
        await user.press("enter")
        await user.wait_for_text("Sweep on windy")
    assert [job.settings for job in requests[0].jobs.values()] == [run.info.settings]
