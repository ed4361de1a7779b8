"""The pane that shows what a user's agent printed, and its traceback."""

from collections import deque

from rich.text import Text
from textual.widgets import RichLog

from tui.formats import sanitize_text

MAX_LINES = 300
MAX_LINE_LENGTH = 500
MAX_LINES_PER_WRITE = 60  # wrapping more would delay a key


class AgentLog(RichLog):
    """A log that only collects lines while it is hidden, and writes them when it is shown."""

    def __init__(self) -> None:
        super().__init__(max_lines=MAX_LINES, min_width=1, wrap=True, id="log", classes="framed")
        self.border_title, self.border_subtitle = "Log", "your agent's prints and errors"
        self._pending: deque[Text] = deque(maxlen=MAX_LINES_PER_WRITE)
        self._omitted_count = 0
        self._unfinished_line = ""

    def clear_text(self) -> None:
        self._pending.clear()
        self._omitted_count, self._unfinished_line = 0, ""
        self.clear()

    def add_text(self, text: str, style: str = "", *, is_complete: bool = False) -> None:
        """Append `text`. Unless `is_complete`, hold back what follows its last line break."""
        *lines, rest = (self._unfinished_line + text).split("\n")
        if rest and (is_complete or len(rest) > MAX_LINE_LENGTH):
            lines, rest = [*lines, rest], ""
        self._unfinished_line = rest
        self._omitted_count += max(0, len(self._pending) + len(lines) - MAX_LINES_PER_WRITE)
        self._pending.extend(
            Text(sanitize_text(line[:MAX_LINE_LENGTH].rpartition("\r")[2].expandtabs()), style)
            for line in lines[-MAX_LINES_PER_WRITE:]
        )
        self._write_pending()

    def on_show(self) -> None:
        self.call_after_refresh(self._write_pending)

    def _write_pending(self) -> None:
        if self._pending and (width := self.scrollable_content_region.width):
            notice = Text(f"[{self._omitted_count:,} lines omitted]", "dim")
            lines = [*[notice] * bool(self._omitted_count), *self._pending]
            self.write(Text("\n").join(lines), width)
            self._pending.clear()
            self._omitted_count = 0
