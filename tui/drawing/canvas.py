"""A grid of characters to draw on. Text is never parsed as markup."""

from collections.abc import Callable
from copy import copy
from functools import lru_cache
from itertools import groupby

from rich.cells import cell_len, chop_cells, split_graphemes
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.geometry import Region

from tui.formats import sanitize_text
from tui.theme import Palette


@lru_cache(maxsize=4096)
def _get_style(foreground: Color, background: Color, bold: bool) -> Style:
    return Style(color=foreground.rich_color, bgcolor=background.rich_color, bold=bold)


class Canvas:
    def __init__(
        self, width: int, height: int, palette: Palette, background: Color | None = None
    ) -> None:
        self.width, self.height = width, height
        self.palette = palette
        self.background = background or palette.background
        self.title = self.subtitle = ""  # for the panel's border
        self.buttons: list[tuple[Region, Callable[[], object]]] = []
        self.redraw_delays: list[float] = []  # in seconds; windows share the list
        self._left = self._top = 0
        blank = _get_style(palette.foreground, self.background, False)
        self._characters = [[" "] * width for _ in range(height)]
        self._styles = [[blank] * width for _ in range(height)]

    def create_window(self, x: int, y: int, width: int = 10_000, height: int = 10_000) -> "Canvas":
        """Return a part of this canvas, which has its origin at (`x`, `y`) and clips drawing."""
        window = Region(x, y, max(0, width), max(0, height))
        x, y, width, height = window.intersection(Region(0, 0, self.width, self.height))
        part = copy(self)
        part._left, part._top = self._left + x, self._top + y
        part.width, part.height = width, height
        return part

    def write_text(
        self,
        x: int,
        y: int,
        text: str,
        foreground: Color | None = None,
        background: Color | None = None,
        *,
        bold: bool = False,
    ) -> int:
        """Write what fits, and return the column after the text."""
        cells = _split_into_columns(text)
        start, end = max(0, x), min(self.width, x + len(cells))
        if 0 <= y < self.height and start < end:
            span = slice(self._left + start, self._left + end)
            style = _get_style(
                foreground or self.palette.foreground, background or self.background, bold
            )
            self._characters[self._top + y][span] = cells[start - x : end - x]
            self._styles[self._top + y][span] = [style] * (end - start)
        return x + len(cells)

    def write_centered(
        self,
        y: int,
        text: str,
        foreground: Color | None = None,
        background: Color | None = None,
        *,
        bold: bool = False,
    ) -> None:
        self.write_text(
            max(0, (self.width - cell_len(text)) // 2), y, text, foreground, background, bold=bold
        )

    def write_right(
        self, y: int, text: str, foreground: Color | None = None, *, bold: bool = False
    ) -> None:
        self.write_text(self.width - cell_len(text), y, text, foreground, bold=bold)

    def write_paragraph(
        self, y: int, text: str, foreground: Color | None = None, *, bold: bool = False
    ) -> int:
        """Write wrapped text, and return the row after it."""
        for line in wrap_text(text, self.width):
            self.write_text(0, y, line, foreground, bold=bold)
            y += 1
        return y

    def write_notice(self, text: str, foreground: Color | None = None) -> None:
        """Write centered placeholder `text`, for a panel that has no content yet."""
        lines = wrap_text(text, min(self.width, 44))
        for y, line in enumerate(lines, max(0, (self.height - len(lines)) // 2)):
            self.write_centered(y, line, foreground or self.palette.muted)

    def fill_background(self, background: Color) -> None:
        for y in range(self.height):
            self.write_text(0, y, " " * self.width, background=background)

    def add_button(self, callback: Callable[[], object]) -> None:
        """Call `callback` on a click anywhere on this canvas."""
        self.buttons.append((Region(self._left, self._top, self.width, self.height), callback))

    def request_redraw(self, delay_seconds: float) -> None:
        """Have the panel drawn again after `delay_seconds`. An animation asks in every frame."""
        self.redraw_delays.append(delay_seconds)

    def get_rows(self) -> list[list[Segment]]:
        rows = []
        for characters, styles in zip(self._characters, self._styles, strict=True):
            segments, x = [], 0
            for _, run in groupby(styles, id):
                end = x + len(list(run))
                segments.append(Segment("".join(characters[x:end]), styles[x]))
                x = end
            rows.append(Segment.adjust_line_length(segments, self.width))
        return rows


@lru_cache(maxsize=4096)
def _split_into_columns(text: str) -> list[str]:
    """Split `text` by column. A wide character, such as Hangul, is followed by an empty string."""
    text = sanitize_text(text)
    if text.isascii():
        return list(text)
    graphemes, _ = split_graphemes(text)
    return [cell for start, end, width in graphemes for cell in (text[start:end], "")[:width]]


def wrap_text(text: str, width: int) -> list[str]:
    """Wrap `text` to `width` columns. Unlike `textwrap`, count a wide character as two."""
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, max(2, width))
    return lines


def truncate_text(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return chop_cells(text, max(2, width - 1))[0] + "…"
