"""A program in a real pseudo-terminal, and the screen that its output draws."""

import os
from contextlib import suppress
from pathlib import Path

import pexpect
import psutil
import pyte

from tests.support import COMMAND, wait_until


class Terminal:
    def __init__(self, *arguments, program=COMMAND, size=(80, 24), **variables):
        self.screen = pyte.Screen(*size)
        self.output = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(
            program,
            list(arguments),
            dimensions=size[::-1],
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | variables,
        )
        self.child.delaybeforesend = None
        self.send = self.child.send

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.child.close(force=True)

    @property
    def text(self):
        return "\n".join(
            "".join(self.screen.buffer[y][x].data for x in range(self.screen.columns))
            for y in range(self.screen.lines)
        )

    def feed_output(self, data):
        self._stream.feed(data)

    def _read_output(self):
        data = b""
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            data = self.child.read_nonblocking(2**16, timeout=0.02)
        self.output += data
        return data

    def wait_until(self, condition):
        return wait_until(condition, lambda: self.feed_output(self._read_output()))

    def drain_until(self, condition):
        """Wait as `wait_until` does, without the work of drawing the screen."""
        return wait_until(condition, self._read_output)

    def wait_for_text(self, text):
        self.wait_until(lambda: text in self.text)

    def hang_up(self):
        """Close the master side, as closing a window does: writes fail, and SIGHUP is sent."""
        with Path(os.devnull).open() as null_device:
            os.dup2(null_device.fileno(), self.child.child_fd)

    def resize_window(self, columns, rows):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def list_descendants(self):
        return psutil.Process(self.child.pid).children(recursive=True)

    def wait_for_exit(self):
        self.drain_until(lambda: self.child.flag_eof and not self.child.isalive())
        return self.child.exitstatus
