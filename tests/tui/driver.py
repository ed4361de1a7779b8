"""Driving the app through Textual's pilot, and reading the screen as a user would."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

from textual._context import active_app

from tests.support import TIMEOUT_SECONDS
from tui.app import RLBookApp
from tui.navigation import NavigationRequest

SMALL, LARGE = (80, 24), (160, 48)


async def wait_for_idle(*_):
    """Handle every queued message and draw every pending frame, without sleeping.

    This replaces the pilot's own wait, which sleeps until the process uses no CPU: for 40 ms a key
    at the least, and for seconds while a run reports its progress.
    """
    loop, app = asyncio.get_running_loop(), active_app.get()
    deadline = loop.time() + 0.25  # timers that repeat quickly would keep the app busy for ever
    for _ in range(10_000):
        await asyncio.sleep(0)
        if not loop._ready and app.screen_stack:
            app._check_resize()
            app.screen._on_timer_update()
        if not loop._ready:
            # Tests shorten animations and an opponent's delay to a millisecond a frame.
            due_times = (timer.when() for timer in loop._scheduled if not timer.cancelled())
            if loop.time() > deadline or all(due > loop.time() + 0.002 for due in due_times):
                return


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return self.app.screen

    @property
    def strips(self):
        return self.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    def get_background_colors(self):
        """Every background colour on the screen."""
        return {each.style.bgcolor for strip in self.strips for each in strip if each.style}

    def get_text(self, selector):
        """What one widget shows, as one line, so that a test need not know where it wraps."""
        x, y, width, height = self.screen.query_one(selector).region
        rows = (strip.crop(x, x + width).text for strip in self.strips[y : y + height])
        return " ".join(re.sub("[│╭╮╰╯─]", " ", " ".join(rows)).split())

    @property
    def notifications(self):
        return " ".join(each.message for each in self.app._notifications)

    async def press(self, keys):
        """Keys by name, with spaces between them."""
        for key in keys.split():
            await self.pilot.press(key)
            await self.wait_for_workers()

    async def wait_for_workers(self):
        await wait_for_idle()
        if self.app.workers:
            await self.wait_until(lambda: not self.app.workers)

    async def select_option(self, name, value):
        """Choose `value` in the list of setting `name` with the keyboard."""
        await self.focus_setting(name)
        await self.press("enter")
        await self.pilot.press(*value)
        await self.press("enter")

    async def focus_setting(self, name):
        rows = self.screen.query("SettingRow")
        next(row for row in rows if row.name == name).control.focus()
        await self.pilot.pause()

    async def run_command(self, query):
        """Run the command palette's best match for `query`."""
        await self.press("ctrl+p")
        self.screen.query_one("Input").value = query
        await self.wait_until(lambda: self.text.count(query) > 1)
        await self.wait_for_workers()
        await self.press("enter")

    async def submit_text(self, text):
        """Replace the text of a prompt, and submit it."""
        self.screen.query_one("Input").value = text
        await self.press("enter")

    async def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text) + len(text) // 2, y))
        await self.wait_for_workers()

    async def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"timed out; the screen is\n{self.text}"
            await asyncio.sleep(0.01)
        await wait_for_idle()

    async def wait_for_text(self, text):
        await self.wait_until(lambda: text in self.text)


@asynccontextmanager
async def open_app(screen=None, size=SMALL, **request):
    app = RLBookApp(NavigationRequest(screen, **request) if request else None)
    app.animation_level = "none"  # the pilot waits for every animation to end
    async with app.run_test(size=size) as pilot:
        await Driver(pilot).wait_until(lambda: len(app.screen_stack) > 1)
        if screen and not request:
            app.show_page(screen)
        await (driver := Driver(pilot)).wait_for_workers()
        yield driver
