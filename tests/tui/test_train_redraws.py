"""How much of Train a report redraws, which decides how long a key waits."""

from dataclasses import replace

import pytest

from tests.tui.driver import LARGE, open_app
from tui.screens.train import run_controller
from tui.widgets.panel import Panel


async def freeze_run(user, monkeypatch):
    """Start a long run, then leave the delivery of its reports to the test."""
    await user.press("right down down 9 0 0 0 0 0 0 0 space")
    await user.wait_until(lambda: user.screen.controller.is_streaming)
    monkeypatch.setattr(run_controller, "_STREAM_GAP_SECONDS", 3600)
    monkeypatch.setattr(user.app.training_manager, "_on_update", lambda handle: None)
    await user.pilot.pause()


def deliver_report(screen, **changes):
    """Return the ids of the panels that the report redraws."""
    times = {panel: panel.redraw_time for panel in screen.query(Panel)}
    handle = screen.controller.handle
    handle.report = replace(handle.report, **changes)
    screen.handle_job_update(handle)
    return {panel.id for panel, time in times.items() if panel.redraw_time != time}


async def test_at_full_speed_the_curve_and_one_other_panel_redraw_by_turns(monkeypatch):
    async with open_app(size=LARGE) as user:
        await freeze_run(user, monkeypatch)
        redrawn = [deliver_report(user.screen) for _ in range(5)]
        assert all(len(ids) == 2 and "curve" in ids for ids in redrawn)
        assert len(set.union(*redrawn)) == 6


@pytest.mark.parametrize("cause", ["pause", "changed setting"])
async def test_the_effect_of_a_key_shows_in_every_panel_at_once(cause, monkeypatch):
    async with open_app(size=LARGE) as user:
        await freeze_run(user, monkeypatch)
        controller = user.screen.controller
        if cause == "pause":
            controller.set_paused(True)
        else:
            controller.set_hyperparameter("epsilon", 0.5)
            await user.wait_until(lambda: controller.report.changes)
        assert len(deliver_report(user.screen)) == 6


async def test_a_live_value_of_the_same_length_causes_no_layout(monkeypatch):
    async with open_app(size=LARGE) as user:
        await freeze_run(user, monkeypatch)
        layouts, controller = [], user.screen.controller
        monkeypatch.setattr(controller, "get_live_values", lambda: {"epsilon": 0.25})
        user.screen.redraw_content()
        await user.wait_for_text("0.25")
        user.screen.screen_layout_refresh_signal.subscribe(user.screen, layouts.append)
        monkeypatch.setattr(controller, "get_live_values", lambda: {"epsilon": 0.75})
        user.screen.redraw_content()
        await user.wait_for_text("0.75")
        assert layouts == []


async def test_a_report_that_arrives_while_quitting_redraws_nothing(monkeypatch):
    async with open_app() as user:
        await freeze_run(user, monkeypatch)
        await user.screen.query("#top-bar").remove()
        assert deliver_report(user.screen) == set()
