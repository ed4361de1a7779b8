"""The text field of every form and dialog."""

from textual import events
from textual.widgets import Input


class TextInput(Input):
    """An `Input` that leaves the characters that `check_consume_key` rejects to the bindings."""

    def on_mount(self) -> None:
        self.cursor_blink = False  # its timer would keep an idle app busy

    def on_key(self, event: events.Key) -> None:
        if event.is_printable and not self.check_consume_key(event.key, event.character):
            event.prevent_default()  # skip `Input`'s handler; the key bubbles to the bindings
