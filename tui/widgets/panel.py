"""A widget whose content is drawn on a `Canvas` by a function."""

from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic

from rich.segment import Segment
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from tui.drawing.canvas import Canvas
from tui.formats import sanitize_text
from tui.theme import get_palette

_MIN_REDRAW_DELAY = 0.004  # in seconds; keys are handled between frames, however slow those are


class Panel(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Pressed(Message):
        """The message that a button on the canvas was clicked."""

        callback: Callable[[], object]

    def __init__(
        self, draw: Callable[[Canvas], object], id: str | None = None, *, framed: bool = True
    ) -> None:
        super().__init__(id=id, classes="framed" if framed else None)
        self._draw = draw
        self._canvas: Canvas | None = None
        self._rows: dict[int, list[Segment]] = {}  # a `Strip` would keep seven caches alive
        self._redraw_timer: Timer | None = None
        self.redraw_time = 0.0

    def redraw_content(self) -> None:
        """Draw again, and send the terminal only the rows that changed."""
        width, height = self.size
        if not (width and height):
            return
        previous, self.redraw_time = self._canvas, monotonic()
        self._canvas = canvas = Canvas(width, height, get_palette(self.app.current_theme))
        self._draw(canvas)
        if not previous or (previous.title, previous.subtitle) != (canvas.title, canvas.subtitle):
            self.border_title = Content(sanitize_text(canvas.title))
            self.border_subtitle = Content(sanitize_text(canvas.subtitle))
        for y, segments in enumerate(canvas.get_rows()):
            if segments != self._rows.get(y):
                self._rows[y] = segments
                self.refresh(Region(0, y, width, 1))
        if self._redraw_timer:
            self._redraw_timer.stop()
        if canvas.redraw_delays and self.screen.is_active:
            delay = self.redraw_time + min(canvas.redraw_delays) - monotonic()
            self._redraw_timer = self.set_timer(max(_MIN_REDRAW_DELAY, delay), self.redraw_content)

    def render_lines(self, crop: Region) -> list[Strip]:
        if not self._canvas or (self._canvas.width, self._canvas.height) != self.size:
            self.redraw_content()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width = self._canvas.width if self._canvas else 0
        return Strip(self._rows[y], width) if y in self._rows else Strip.blank(width)

    def on_show(self) -> None:
        self.redraw_content()

    def on_click(self, event: events.Click) -> None:
        if self._canvas and (offset := event.get_content_offset(self)) is not None:
            for region, callback in self._canvas.buttons:
                if region.contains(*offset):
                    self.post_message(self.Pressed(callback))
