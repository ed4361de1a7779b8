"""The base class of pages and dialogs: redrawing, input errors and the minimum terminal size."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from engine import InputError
from tui.formats import format_sentence
from tui.services import AppServices
from tui.widgets.panel import Panel

Parameters = ParamSpec("Parameters")
Owner = TypeVar("Owner", bound=Widget)


class Frame(Screen[None], inherit_bindings=False):
    app: AppServices

    def compose(self) -> ComposeResult:
        yield from self.compose_content()
        yield Static("The terminal is too small. Make it 80x24 or more.", id="too-small")

    def compose_content(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.redraw_content())

    def redraw_content(self) -> None:
        if self.is_attached and self.is_current:
            for panel in self.walk_children(Panel):
                panel.redraw_content()

    @contextmanager
    def handle_input_errors(self) -> Iterator[None]:
        """Show an `InputError` raised in the block as a message, and redraw in any case."""
        try:
            yield
        except InputError as error:
            self.show_error(format_sentence(error))
        finally:
            self.redraw_content()

    def show_error(self, message: str) -> None:
        self.app.show_notification(message, is_error=True)

    def on_panel_pressed(self, event: Panel.Pressed) -> None:
        with self.handle_input_errors():
            event.callback()


def user_action(
    method: Callable[Concatenate[Owner, Parameters], None],
) -> Callable[Concatenate[Owner, Parameters], None]:
    """Show an `InputError` from `method` as a message, and redraw the screen afterwards."""

    @wraps(method)
    def run_method(self: Owner, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> None:
        screen = self.screen
        assert isinstance(screen, Frame)
        with screen.handle_input_errors():
            method(self, *args, **kwargs)

    return run_method
