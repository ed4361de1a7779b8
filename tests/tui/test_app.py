"""What holds on every screen."""

import asyncio
import os
import re
import signal
from collections import defaultdict
from itertools import cycle
from random import Random

import pytest
from rich.color import ColorSystem
from textual.color import Color
from textual.theme import BUILTIN_THEMES

from engine.mazes.cells import Cell
from engine.mazes.gallery import GALLERY
from tests.tui.driver import LARGE, SMALL, open_app
from tui.app import PAGES, TABS
from tui.drawing.maze_scene import MazeScene
from tui.navigation import NavigationRequest
from tui.theme import DARK, LIGHT, get_palette

PAGE_NAMES = [page.name for page in TABS]


def assert_key_bar_is_short_and_whole(user):
    bar = user.screen.query_one("#key-bar")
    entries = [f"{each.key_display} {each.description}" for each in bar.screen_keys + bar.app_keys]
    assert len(entries) <= 10
    assert user.get_text("#key-bar") == " ".join(entries)
    assert entries[-3:] == ["? help", "^p menu", "^q quit"]
    assert bar.size.height == 2


def assert_palette_has_every_action(user):
    listed_actions = {each.callback.args[0] for each in user.app.get_system_commands(user.screen)}
    for node, binding, _, _ in user.screen.active_bindings.values():
        assert node is not user.screen or binding.action in listed_actions


async def assert_tiny_terminal_warns_and_recovers(user):
    before = user.text
    await user.pilot.resize_terminal(20, 5)
    await user.wait_for_text("small")
    await user.pilot.resize_terminal(*SMALL)
    await user.wait_until(lambda: user.text == before)


async def assert_help_has_every_key(user):
    bindings = [binding for binding in user.screen.BINDINGS if binding.description]
    is_watch = user.app.get_page_name(user.screen) == "watch"
    await user.press("f1")
    text = user.screen.query_one("#key-list Static").content.plain
    assert all(binding.tooltip in text for binding in bindings)
    assert "Everywhere" in text
    assert ("Maze editor" in text) == is_watch


async def test_every_page_lists_its_keys_and_survives_a_tiny_terminal(table, planner, connect_four):
    course_items = dict(reversed(COURSE_ITEMS))
    async with open_app() as user:
        for page in PAGES:
            if page.shares_tab_of == "course":
                request = NavigationRequest(page.name, course_item=course_items[page.name])
                user.app.open_request(request)
            else:
                user.app.show_page(page.name)
            await user.wait_for_workers()
            assert user.app.get_page_name(user.screen) == page.name
            assert_key_bar_is_short_and_whole(user)
            if page.shares_tab_of != "course":
                assert_palette_has_every_action(user)
                await assert_tiny_terminal_warns_and_recovers(user)
                await assert_help_has_every_key(user)
                await user.press("escape")


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_no_color_reaches_every_cell(size, table, planner, monkeypatch):
    """A `LayoutGroup` skips the filter, so its children must cover it."""
    monkeypatch.setenv("NO_COLOR", "1")
    async with open_app(size=size) as user:
        for keys in ("", "v", "v", "tab", "tab", "tab", "tab", "tab", "tab", "down right enter"):
            await user.press(keys)
            colors = [each.get_truecolor() for each in user.get_background_colors() if each]
            assert all(len(set(color)) == 1 for color in colors), user.text


@pytest.mark.parametrize("page", ["course", "figures"])
async def test_paging_moves_in_a_list_unless_the_list_has_no_area(page):
    async with open_app(page) as user:
        await user.press("down")
        option_list = user.app.focused
        await user.pilot.resize_terminal(20, 2)
        await user.press("pagedown pageup")
        assert option_list.highlighted == 1
        await user.pilot.resize_terminal(*SMALL)
        await user.press("pagedown")
        assert option_list.highlighted > 1


async def test_paging_before_a_list_is_laid_out_does_no_harm():
    async with open_app() as user:
        for opening_key in ("enter", "o", "f1", "ctrl+p", "f7", "f8"):
            for key in (opening_key, *["pagedown"] * 20):
                user.app.simulate_key(key)
                await asyncio.sleep(0)
            await user.wait_for_workers()
            assert user.app.is_running
            await user.press("escape")


async def test_tabs_and_keys_can_be_clicked(table):
    async with open_app() as user:
        await user.click("Play")
        await user.click("v values")
        assert "values for X" in user.text
        await user.click("Train")
        await user.click("Play")
        assert "values for X" in user.text


async def test_a_new_theme_reaches_screens_that_are_hidden_or_not_yet_opened(table):
    async with open_app("play") as user:
        for keys, theme in (("", DARK), ("ctrl+t f2", LIGHT), ("f6", LIGHT), ("ctrl+t f4", DARK)):
            await user.press(keys)
            showing = [
                each
                for each in (DARK, LIGHT)
                if Color.parse(each.background).rich_color in user.get_background_colors()
            ]
            assert showing == [theme]


async def test_every_built_in_theme_keeps_text_visible(planner, monkeypatch):
    monkeypatch.setenv("TEXTUAL_THEME", "ansi-light")
    async with open_app("runs") as user:
        assert user.app.theme == "ansi-light"
        for theme in BUILTIN_THEMES:
            user.app.theme = theme
            await user.wait_for_workers()
            for text, style, _ in (segment for strip in user.strips for segment in strip):
                is_default = style.color is None or style.color.is_default
                assert is_default or style.color != style.bgcolor or not text.strip(), (theme, text)
            assert "Score by episode" in user.text


async def test_the_palette_runs_actions_screens_recipes_and_themes(table):
    async with open_app() as user:
        await user.run_command("Theme: nord")
        assert Color.parse("#2E3440").rich_color in user.get_background_colors()
        await user.run_command("Recipe: maze sarsa")
        assert "recipe sarsa" in user.get_text("Form")
        await user.run_command("Speed (-)")
        assert "speed ▰▰▰▰▰▱" in user.text
        await user.run_command("Go to Runs")
        await user.run_command("Rename (r)")
        assert "A new name for this run" in user.text
        await user.press("escape")
        await user.run_command("Recipe: tic-tac-toe book")
        assert "recipe book" in user.get_text("Form")


async def test_the_key_bar_keeps_the_main_keys_and_the_others_still_work():
    async with open_app() as user:
        assert user.get_text("#key-bar").startswith(
            "space train a agent n one update o maze m seeds ↑↓ setting ←→ change ?"
        )
        await user.press("v")
        assert "esc charts" in user.get_text("#key-bar")


async def test_the_palette_opens_without_moves_but_finds_them(connect_four):
    async with open_app("play", game="connect-four") as user:
        await user.press("ctrl+p")
        await user.wait_for_text("(n)")
        assert not re.search(r"\((\d|enter)\)", user.text)
        user.screen.query_one("Input").value = "move"
        await user.wait_for_text("Move (2)")


async def test_a_hidden_screen_takes_the_layout_of_the_new_size():
    async with open_app() as user:
        await user.press("f6")
        await user.pilot.resize_terminal(*LARGE)
        await user.press("f2")
        assert "One update" in user.text


async def test_keypad_plus_and_minus_work_like_the_main_keys():
    async with open_app() as user:
        await user.press("subtract subtract add")
        assert "speed ▰▰▰▰▰▱" in user.text


def compute_contrast(one, other):
    """As the Web Content Accessibility Guidelines define it."""

    def compute_luminance(color):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color.normalized
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(compute_luminance(one), compute_luminance(other)) / min(
        compute_luminance(one), compute_luminance(other)
    )


@pytest.mark.parametrize("theme", [DARK, LIGHT], ids=["dark", "light"])
def test_every_foreground_color_is_readable_on_the_background(theme):
    palette = get_palette(theme)
    for foreground in (palette.foreground, palette.muted, *palette.series):
        assert compute_contrast(foreground, palette.background) >= 4.3


@pytest.mark.parametrize("theme", [DARK, LIGHT], ids=["dark", "light"])
def test_walls_stand_out_from_every_floor_in_sixteen_colors(theme):
    palette, maze = get_palette(theme), GALLERY["spiral"]
    heat = [[index] * 4 for index in range(len(maze.cells))]
    for scene in (MazeScene(maze, 0, heat, trail={1: 3}), MazeScene(maze, 0, route=[1])):
        colors = defaultdict(set)
        for index, cell in enumerate(maze.cells):
            color = scene.get_color_table(palette)[scene.color_indices[index]]
            colors[cell].add(color.rich_color.downgrade(ColorSystem.STANDARD).number)
        assert not colors[Cell.WALL] & colors[Cell.FLOOR]


KEYS = [
    *"abcdefghmnopqrstuvwxyz01234579한",
    *["up", "down", "left", "right", "enter", "escape", "space"] * 4,
    *["tab", "shift+tab", "f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8"],
    *["ctrl+s", "ctrl+t", "ctrl+p"],
    *["minus", "plus", "full_stop", "left_square_bracket", "right_square_bracket"],
    *["backspace", "home", "end", "pagedown", "exclamation_mark"],
]
COURSE_ITEMS = [
    ("duel", "beat-ucb"),
    ("rules", "never-leave"),
    ("layout", "rational-despair"),
    ("trial", "cliff-return"),
    ("prediction", "value-backup"),
    ("exercise", "sarsa"),
    ("play", "connect-four"),
    ("course", "race"),
    ("prediction", "next-arrow"),
    ("piloting", "mountain-car"),
    ("layout", "defeat-network"),
]


async def test_dismissing_the_palette_twice_leaves_the_page():
    async with open_app() as user:
        await user.press("ctrl+p")
        palette = user.screen
        palette.dismiss()
        palette.dismiss()
        await user.pilot.pause()
        assert user.app.get_page_name(user.screen) == "train"


async def test_a_random_walk_of_keys_clicks_and_resizes(table, planner, connect_four):
    """WALK_KEYS and WALK_SEED make it longer, or another walk."""
    random, visited = Random(int(os.environ.get("WALK_SEED", 0))), set()
    async with open_app() as user:
        destinations = cycle([*((name, "") for name in PAGE_NAMES), *COURSE_ITEMS])
        for index in range(int(os.environ.get("WALK_KEYS", 300))):
            if index % 15 == 5:  # random keys would not reach every page
                await user.pilot.pause()  # a dialog may be closing already
                while len(user.app.screen_stack) > 2:
                    await user.pilot.press("escape")
                page, item = next(destinations)
                if page == "play":
                    user.app.open_request(NavigationRequest(page, game=item))
                elif (page, item) in COURSE_ITEMS:
                    user.app.open_request(NavigationRequest(page, course_item=item))
                else:
                    user.app.show_page(page)
                await user.pilot.pause()
                visited.add(user.app.get_page_name(user.screen))
            if random.random() < 0.02:
                sizes = [SMALL, SMALL, LARGE, (20, 5), (76, 22), (121, 30), (90, 50)]
                await user.pilot.resize_terminal(*random.choice(sizes))
            if random.random() < 0.04:
                width, height = user.app.size
                await user.pilot.click(
                    offset=(random.randrange(width), random.randrange(height - 2))
                )
            user.app.simulate_key(random.choice(KEYS))
            await user.pilot.pause(0)  # faster than any typist, with no wait for a quiet moment
            visited.add(user.app.get_page_name(user.app.screen_stack[1]))
            assert user.app.is_running
            for bar in user.screen.query("#key-bar"):
                assert len(bar.screen_keys + bar.app_keys) <= 10
    assert visited >= {*PAGE_NAMES, *(page for page, _ in COURSE_ITEMS)}


async def test_a_terminal_that_closes_while_runs_are_saved_does_not_resume_the_app(monkeypatch):
    resumptions = []
    signal.signal(signal.SIGCONT, lambda *_: resumptions.append(True))  # as Textual's driver does
    async with open_app("episode") as user:
        manager = user.app.training_manager
        monkeypatch.setattr(manager, "close", lambda: signal.raise_signal(signal.SIGCONT) or [])
    assert not resumptions
