"""The app: the table of pages, the global keys and the commands of the palette.

The first frame shows while numpy and the first page load, so imports that need either are late.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding
from textual.command import CommandList
from textual.screen import Screen
from textual.widgets import OptionList, Static

from tui.command_palette import OrderedCommands, SingleUsePalette, list_binding_commands
from tui.keys import bind_key
from tui.services import MIN_SIZE, AppServices, PageEntry
from tui.theme import DARK, LIGHT

if TYPE_CHECKING:
    from tui.navigation import NavigationRequest

# One line adds a screen: its tab, its key and its command all derive from it.
PAGES = (
    PageEntry(
        "train",
        "f2",
        "tui.screens.train.screen:TrainScreen",
        "Train an agent and follow its learning curve",
    ),
    PageEntry(
        "watch",
        "f3",
        "tui.screens.watch.maze_screen:WatchMazeScreen",
        "Watch an agent act, step by step",
    ),
    PageEntry(
        "play",
        "f4",
        "tui.screens.play.screen:PlayScreen",
        "Play tic-tac-toe or Connect Four against an agent",
        shows_scores=True,
    ),
    PageEntry(
        "race",
        "f5",
        "tui.screens.race.screen:RaceScreen",
        "Race an agent through a maze",
        shows_scores=True,
    ),
    PageEntry(
        "runs", "f6", "tui.screens.runs.screen:RunsScreen", "Compare, rename and export saved runs"
    ),
    PageEntry(
        "figures",
        "f7",
        "tui.screens.figures.screen:FiguresScreen",
        "Reproduce the textbook's figures",
    ),
    PageEntry(
        "course",
        "f8",
        "tui.screens.course.overview:CourseScreen",
        "Earn stars, chapter by chapter",
        shows_scores=True,
    ),
    *(
        PageEntry(name, "", f"tui.screens.course.{name}:{name.title()}Screen", "", "course")
        for name in ("duel", "piloting", "rules", "layout", "trial", "prediction", "exercise")
    ),
    PageEntry(
        "episode",
        "",
        "tui.screens.watch.episode_screen:WatchEpisodeScreen",
        "",
        shares_tab_of="watch",
    ),
)
TABS = tuple(page for page in PAGES if not page.shares_tab_of)


class RLBookApp(AppServices, inherit_bindings=False):
    TITLE = "rlbook-tui"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-too-narrow"), (MIN_SIZE.width, "-narrow"), (120, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-too-short"), (MIN_SIZE.height, "-short"), (42, "-tall")]
    PAGES, TABS = PAGES, TABS
    SCREENS = {page.name: page.create_page for page in PAGES}
    COMMANDS = {OrderedCommands}
    BINDINGS = [
        bind_key(
            "ctrl+s", "save_run", "save run", "Save a run that could not be saved, elsewhere", "^s"
        ),
        bind_key(
            "tab",
            "cycle_pages(1)",
            "",
            f"The next screen; shift+tab goes back, and F2 to {TABS[-1].key.upper()} go straight",
        ),
        bind_key("shift+tab", "cycle_pages(-1)"),
        *(bind_key(page.key, f"show_tab({page.name!r})") for page in TABS),
        bind_key("ctrl+t", "toggle_theme", "", "Dark or light", "^t"),
        bind_key(
            "ctrl+p",
            "command_palette",
            "menu",
            "Search actions, screens, figures, recipes and themes",
            "^p",
        ),
        bind_key("question_mark,f1", "help", "help", "Keys and glossary; also F1", "?"),
        Binding(
            "ctrl+q,ctrl+c",
            "quit",
            "quit",
            key_display="^q",
            priority=True,
            tooltip="Quit, keeping what was learned; also ^c",
        ),
    ]

    def __init__(
        self,
        request: "NavigationRequest | None" = None,
        on_loaded: Callable[[], object] = lambda: None,
    ) -> None:
        """Create the app, which calls `on_loaded` once the page of `request` has been loaded."""
        super().__init__(request)
        self._loaded_callback = on_loaded
        self.exit_messages: list[str] = []  # to print once the terminal is restored
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        requested_theme = os.environ.get("TEXTUAL_THEME", "")
        self.theme = requested_theme if requested_theme in self.available_themes else DARK.name
        # App.__init__ took the variables before these themes were registered.
        self.stylesheet.set_variables(self.get_css_variables())

    def compose(self) -> ComposeResult:
        yield Static("  ".join(page.tab_label for page in TABS), id="loading-tabs")
        yield Static(f"{self.TITLE}\nLoading…", id="loading")

    async def on_ready(self) -> None:
        """Keys that are pressed meanwhile wait in the queue, and reach the page."""
        from tui.dialogs.welcome import Welcome, is_first_launch
        from tui.job_notifications import report_job_problem

        self.job_listeners.append(partial(report_job_problem, self))
        is_welcome_due = not self.request and is_first_launch()
        page_name = self.request.screen if self.request else PAGES[0].name
        await self.push_screen(page_name)
        self._loaded_callback()
        self.report_unreadable_scores(page_name)
        if is_welcome_due:
            await self.push_screen(Welcome())

    def on_unmount(self) -> None:
        # A terminal that closes while runs are being saved sends SIGCONT. Textual would take that
        # for a resumption, and start an input thread that keeps the process alive for ever.
        if sys.platform != "win32":
            signal.signal(signal.SIGCONT, signal.SIG_DFL)
        self.exit_messages += self.training_manager.close()
        if self.draft.backup_path:
            self.exit_messages.append(f"your unsaved maze is in {self.draft.backup_path}")

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        from policies.course.figures.catalog import FIGURES
        from policies.registry import find_environment, list_games
        from tui.navigation import NavigationRequest
        from tui.screens.train.setup import list_all_recipes

        yield from list_binding_commands(screen)
        for page in TABS:
            title = f"Go to {page.name.title()} ({page.key.upper()})"
            yield SystemCommand(title, page.summary, partial(self.show_tab, page.name))
        for game in map(find_environment, list_games()):
            open_game = partial(self.open_request, NavigationRequest("play", game=game.id))
            yield SystemCommand(f"Play {game.label}", game.summary, open_game)
        for figure in FIGURES.values():
            request = NavigationRequest("figures", figure_id=figure.id)
            yield SystemCommand(
                figure.full_title, figure.caption, partial(self.open_request, request)
            )
        for label, recipe in list_all_recipes().items():
            request = NavigationRequest("train", recipe=recipe)
            yield SystemCommand(
                f"Recipe: {label}", recipe.summary, partial(self.open_request, request)
            )
        for name in sorted(self.available_themes):
            yield SystemCommand(f"Theme: {name}", "", partial(setattr, self, "theme", name))

    def on_key(self, event: events.Key) -> None:
        """Ignore paging in a list that has no area, as before its layout, which raises KeyError."""
        if event.key in ("pageup", "pagedown"):
            for widget in (self.focused, *self.screen.query(CommandList)):
                if isinstance(widget, OptionList) and not widget.scrollable_content_region:
                    event.prevent_default()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "save_run" or bool(self.training_manager.unsaved)

    def action_show_tab(self, name: str) -> None:
        self.show_tab(name)

    def action_cycle_pages(self, offset: int) -> None:
        names = [page.name for page in TABS]
        if current_name := self.get_page_name(self.screen):
            self.show_tab(
                names[(names.index(self.get_tab_name(current_name)) + offset) % len(names)]
            )

    def action_toggle_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, SingleUsePalette):
            self.push_screen(SingleUsePalette(id="--command-palette"))

    def action_help(self) -> None:
        from tui.dialogs.help import Help

        self.push_screen(Help(self.screen))

    def action_save_run(self) -> None:
        from tui.dialogs.saving import save_run

        save_run(self)

    async def action_quit(self) -> None:
        from tui.dialogs.saving import UnsavedChangesDialog, confirm_unsaved_changes

        if isinstance(self.screen, UnsavedChangesDialog):  # the second request: keep the draft file
            self.exit()
        else:
            confirm_unsaved_changes(self, self.exit)
