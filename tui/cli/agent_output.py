"""Shows what a user's agent prints on standard error, up to a limit."""

from policies.user_code.output import OutputBuffer
from tui.cli.output import print_message, print_text

MAX_CHARACTERS = 500_000
TAIL_CHARACTERS = 2000  # shown at the end, if the limit was passed


class OutputRelay:
    def __init__(self, output: OutputBuffer, max_characters: int = MAX_CHARACTERS) -> None:
        self._output = output
        self._remaining_count = max_characters
        self._pending = ""  # an unfinished line; or, past the limit, the latest text

    def print_new_lines(self) -> None:
        text = self._pending + self._output.take_text()
        if self._remaining_count <= 0:
            self._pending = text[-TAIL_CHARACTERS:]
            return
        end = text.rfind("\n") + 1
        if len(text) - end > TAIL_CHARACTERS:
            end = len(text)
        print_text(text[:end])
        self._pending, self._remaining_count = text[end:], self._remaining_count - end
        if self._remaining_count <= 0:
            print_message("rlbook-tui: the agent prints too much; only its last lines will follow")

    def close(self) -> None:
        self.print_new_lines()
        print_text(self._pending)
