"""What an agent prints, in bounded memory."""

import io
from collections import deque
from threading import RLock
from typing import NamedTuple

MAX_CHARACTERS = 100_000


class AgentOutput(NamedTuple):
    """A message from the process in which an agent runs."""

    text: str


class OutputBuffer(io.TextIOBase):
    """A text stream that keeps about the last `MAX_CHARACTERS` that were written to it."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._lock = RLock()
        self._parts: deque[str] = deque()
        self._length = self._omitted_count = 0

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        with self._lock:
            if part := text[-MAX_CHARACTERS:]:
                self._parts.append(part)
            self._length += len(part)
            self._omitted_count += len(text) - len(part)
            while self._parts and self._length - len(self._parts[0]) >= MAX_CHARACTERS:
                count = len(self._parts.popleft())
                self._length -= count
                self._omitted_count += count
        return len(text)

    def getvalue(self) -> str:
        with self._lock:
            notice = f"[{self._omitted_count:,} characters omitted]\n" * bool(self._omitted_count)
            return notice + "".join(self._parts)

    def take_text(self) -> str:
        """Return the text and empty the buffer."""
        with self._lock:
            text = self.getvalue()
            self._parts.clear()
            self._length = self._omitted_count = 0
        return text
