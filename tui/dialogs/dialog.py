"""The generic dialogs: a question, a line of text, and a list."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import set_cell_size
from textual import on
from textual.app import ComposeResult
from textual.containers import Container, HorizontalGroup
from textual.content import Content
from textual.events import Key
from textual.screen import ModalScreen
from textual.suggester import Suggester
from textual.widgets import Button, Input, OptionList, Static

from tui.drawing.canvas import truncate_text
from tui.formats import sanitize_text
from tui.keys import bind_key
from tui.widgets.frame import Frame, user_action
from tui.widgets.text_input import TextInput

Callback = Callable[[], object]


class Dialog(Frame, ModalScreen[None], inherit_bindings=False):
    BINDINGS = [
        bind_key("escape", "close"),
        bind_key("tab", "app.focus_next"),
        bind_key("shift+tab", "app.focus_previous"),
    ]

    def __init__(self, title: str, key_hints: str = "") -> None:
        super().__init__()
        self._title, self._key_hints = title, key_hints

    def compose_content(self) -> ComposeResult:
        box = Container(*self.compose_body(), id="box")
        box.border_title = Content(sanitize_text(self._title))
        box.border_subtitle = Content(self._key_hints)
        yield box

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    @on(Button.Pressed, "#close")
    def action_close(self) -> None:
        self.close_and_call()

    def close_and_call(self, callback: Callback | None = None) -> None:
        """Close the dialog, then run `callback` with the error handling of the frame below."""
        if self.is_active:  # a quick second key must not answer twice
            app = self.app
            self.dismiss()
            frames = [screen for screen in app.screen_stack if isinstance(screen, Frame)]
            with frames[-1].handle_input_errors():
                if callback:
                    callback()


def create_buttons(*buttons: tuple[str, str, str]) -> HorizontalGroup:
    """Return a row of `buttons`, each given as (key, label, id), and a button that closes."""
    close_button = ("esc", "cancel" if buttons else "close", "close")
    return HorizontalGroup(
        *(
            Button(Content.assemble((key, "bold $text-warning"), " ", label), id=id, compact=True)
            for key, label, id in (*buttons, close_button)
        ),
        id="buttons",
    )


class Answer(NamedTuple):
    key: str
    label: str
    callback: Callback


class QuestionDialog(Dialog):
    AUTO_FOCUS = "#close"  # so that a stray Enter destroys nothing
    BINDINGS = [bind_key("left", "app.focus_previous"), bind_key("right", "app.focus_next")]

    def __init__(self, title: str, text: str, answers: Sequence[Answer]) -> None:
        super().__init__(title)
        self._text, self._answers = text, {answer.key: answer for answer in answers}

    def compose_body(self) -> ComposeResult:
        for line in self._text.split("\n"):
            yield Static(Content(sanitize_text(line)))
        yield create_buttons(
            *((key, answer.label, f"answer-{key}") for key, answer in self._answers.items())
        )

    def on_key(self, event: Key) -> None:
        if answer := self._answers.get(event.key):
            event.stop()
            self.close_and_call(answer.callback)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if answer := self._answers.get(str(event.button.id).removeprefix("answer-")):
            self.close_and_call(answer.callback)


class Offer(QuestionDialog):
    AUTO_FOCUS = "Button"  # its first answer, which destroys nothing


class Prompt(Dialog):
    AUTO_FOCUS = "Input"
    BINDINGS = [bind_key("up", "app.focus_previous"), bind_key("down", "app.focus_next")]

    def __init__(
        self,
        title: str,
        label: str,
        value: str,
        submit: Callable[..., Callback | None],
        suggester: Suggester | None = None,
        optional_labels: Sequence[str] = (),
    ) -> None:
        """Ask for a text under `label`, and an empty one under each of `optional_labels`.

        `submit` takes the texts, and raises `InputError` or returns a callback for after closing.
        """
        super().__init__(title)
        self._labels, self._submit = (label, *optional_labels), submit
        self._inputs = [
            TextInput(sanitize_text(value), suggester=suggester, max_length=4096),
            # Several fields of three rows each would not fit in 24 rows.
            *(
                TextInput(max_length=4096, compact=len(optional_labels) > 1)
                for _ in optional_labels
            ),
        ]
        self._error = Static(id="error")

    def compose_body(self) -> ComposeResult:
        for label, text_input in zip(self._labels, self._inputs, strict=True):
            yield Static(Content(sanitize_text(label)))
            yield text_input
        yield self._error
        yield create_buttons(("enter", "ok", "submit"))

    def show_error(self, message: str) -> None:
        self._error.update(Content(sanitize_text(message)))

    @on(Input.Submitted)
    @on(Button.Pressed, "#submit")
    @user_action
    def _submit_inputs(self) -> None:
        if self.is_active:
            self.close_and_call(self._submit(*(each.value for each in self._inputs)))


class Choice(NamedTuple):
    label: str
    detail: str
    callback: Callback
    description: str = ""  # shown under `label`


class Picker(Dialog):
    AUTO_FOCUS = "OptionList"

    def __init__(self, title: str, choices: Sequence[Choice]) -> None:
        super().__init__(title, "↑↓ choose · enter ok · esc cancel")
        self._choices = choices

    def compose_body(self) -> ComposeResult:
        yield OptionList(
            *(
                Content.assemble(
                    set_cell_size(truncate_text(sanitize_text(label), 30), 31),
                    (detail, "dim"),
                    (f"\n  {description}" if description else "", "dim"),
                )
                for label, detail, _, description in self._choices
            )
        )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.close_and_call(self._choices[event.option_index].callback)
