"""One row of a settings form: a label, and the Textual control that suits its `SettingSpec`."""

import math
from typing import Self

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Select, Static, Switch

from engine.settings import SettingSpec, Value, format_value
from policies.user_code.definition import MAX_MAGNITUDE
from tui.formats import sanitize_text
from tui.widgets.form_field import Field
from tui.widgets.text_input import TextInput


class NumberInput(TextInput):
    """A field for a number, which leaves letters and Space to the screen's bindings.

    Arithmetic after a digit stays in the field, to be refused: dropping it would read 1/8 as 18.
    """

    def __init__(self, spec: SettingSpec) -> None:
        super().__init__(placeholder="none" if spec.optional else "", max_length=20, compact=True)
        self._allows_negative = spec.low < 0

    def check_consume_key(self, key: str, character: str | None) -> bool:
        before_cursor = self.value[: min(self.selection)]
        if character == "e":
            return before_cursor[-1:].isdigit()
        if character and character in "/*^%+-_k" and before_cursor[-1:].isdigit():
            return True
        if character == "-":
            return before_cursor.endswith("e") or (self._allows_negative and not before_cursor)
        return character is not None and character in "0123456789.,"


class ChoiceSelect(Select[str], inherit_bindings=False):
    """A `Select` without its bindings, which would take Space and the arrows.

    Its row's label takes the focus instead. A change of focus restyles all descendants of a widget,
    and those of a `Select` cost more than the rest of a key press.
    """

    def __init__(self, options: list[tuple[Text, str]], value: str, label: Widget) -> None:
        super().__init__(options, value=value, allow_blank=False, compact=True)
        self._focus_target = label
        self.can_focus, label.can_focus = False, True

    def focus(self, scroll_visible: bool = True) -> Self:
        self._focus_target.focus(scroll_visible)
        return self


class FlagSwitch(Switch, inherit_bindings=False):
    """A `Switch` without its bindings, which would take Space."""


class SettingRow(Widget):
    """The base class of the rows. `field` is the last value that the form's owner accepted."""

    control: Widget

    def __init__(self, field: Field) -> None:
        super().__init__(name=field.spec.name, classes="-summarized" if field.summary else "")
        self.field = field
        self._label = Static(classes="setting-label")
        self._summary = Static(classes="setting-summary") if field.summary else None

    def compose(self) -> ComposeResult:
        yield self._label
        yield self.control
        if self._summary:
            yield self._summary

    def on_mount(self) -> None:
        self.show_field(None)

    @property
    def focus_target(self) -> Widget:
        """The widget that takes the focus: the control or, for a `ChoiceSelect`, the label."""
        return self.control if self.control.can_focus else self._label

    def on_click(self) -> None:
        self.control.focus()

    def set_field(self, field: Field) -> None:
        previous, self.field = self.field, field
        if field != previous and self.control.is_mounted:
            self.show_field(previous)

    def show_field(self, previous: Field | None) -> None:
        self.set_class(bool(self.field.lock_reason), "-locked")
        self.update_label()
        if self._summary and self.field.summary != self._summary.content:
            self._summary.update(Content(self.field.summary))

    def show_summary(self, is_shown: bool) -> None:
        if self._summary:
            self._summary.display = is_shown

    def update_label(self) -> None:
        field, focused = self.field, self.has_focus_within
        label = Content.assemble(
            ("›", "bold $text-primary") if focused else " ",
            (field.spec.label, "bold" if focused else ""),
            (f" {field.spec.symbol}" if field.spec.symbol else "", "bold $text-accent"),
            ("*" if field.modified else "", "$text-warning"),
        )
        self._label.update(label, layout=False)

    def on_descendant_focus(self) -> None:
        self.update_label()

    def on_descendant_blur(self) -> None:
        self.update_label()

    @property
    def is_edited(self) -> bool:
        """Whether the control holds input that has not been accepted yet."""
        return self.read_value() != self.field.value

    def read_value(self) -> Value:
        """Return the control's value, or raise `InputError` if the spec rejects it."""
        raise NotImplementedError

    def reset_control(self) -> None:
        """Discard any edit, and show `field.value`."""
        raise NotImplementedError

    def activate_control(self) -> None:
        """Respond to Enter, such as by opening a list."""


class NumberRow(SettingRow):
    control: NumberInput

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.control = NumberInput(field.spec)
        self._accepted_text = ""

    def show_field(self, previous: Field | None) -> None:
        super().show_field(previous)
        # A decaying epsilon must not overwrite what is being typed over it.
        is_typing = self.is_edited and self.control.has_focus
        if not is_typing and (not previous or previous.value != self.field.value):
            self.reset_control()

    @property
    def is_edited(self) -> bool:
        return self.control.value != self._accepted_text

    def read_value(self) -> Value:
        spec, text = self.field.spec, self.control.value
        return spec.parse(text or ("none" if spec.optional else ""))

    def reset_control(self) -> None:
        value = self.field.value
        self.control.value = self._accepted_text = "" if value is None else format_value(value)
        self.control.select_all()  # so that the next digit replaces the number


class ChoiceRow(SettingRow):
    control: ChoiceSelect

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self._choices = (*field.spec.choices, *field.extra_choices)
        self.control = ChoiceSelect(self._list_options(), str(field.value), self._label)

    def _list_options(self) -> list[tuple[Text, str]]:
        return [(Text(sanitize_text(choice)), choice) for choice in self._choices]

    def show_field(self, previous: Field | None) -> None:
        super().show_field(previous)
        if self._choices != (choices := (*self.field.spec.choices, *self.field.extra_choices)):
            self._choices = choices
            self.control.set_options(self._list_options())
        self.reset_control()

    def read_value(self) -> Value:
        return self.control.selection

    def reset_control(self) -> None:
        self.control.value = str(self.field.value)

    def activate_control(self) -> None:
        self.control.action_show_overlay()


class FlagRow(SettingRow):
    control: FlagSwitch

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.control = FlagSwitch(bool(field.value), animate=False)
        self._state_label = Static()

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._state_label

    def show_field(self, previous: Field | None) -> None:
        super().show_field(previous)
        self._state_label.update(format_value(self.field.value), layout=False)
        self.reset_control()

    def read_value(self) -> Value:
        return self.control.value

    def reset_control(self) -> None:
        self.control.value = bool(self.field.value)

    def activate_control(self) -> None:
        self.control.toggle()


class PromptRow(SettingRow):
    """A row of free text, which is edited in a prompt, since letters are the screen's keys."""

    class Activated(Message):
        """The message that the user asked to edit the text of `row`."""

        def __init__(self, row: "PromptRow") -> None:
            super().__init__()
            self.row = row

    control: Static

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.control = Static(classes="prompt-text")
        self.control.can_focus = True

    def show_field(self, previous: Field | None) -> None:
        super().show_field(previous)
        self.control.update(Content(sanitize_text(str(self.field.value))))

    def read_value(self) -> Value:
        return self.field.value

    def reset_control(self) -> None:
        """Do nothing, since the row holds no edit."""

    def activate_control(self) -> None:
        self.post_message(self.Activated(self))

    @on(events.Click, ".prompt-text")
    def _handle_click(self) -> None:
        self.activate_control()


def create_row(field: Field) -> SettingRow:
    if field.opens_prompt:
        return PromptRow(field)
    row_classes: dict[type, type[SettingRow]] = {bool: FlagRow, str: ChoiceRow}
    return row_classes.get(field.spec.kind, NumberRow)(field)


def step_value(spec: SettingSpec, value: Value, direction: int) -> Value:
    """Return the value after `value` in `direction`: 1, 2, 5, 10 over decades, else linear."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return spec.choices[(spec.choices.index(value) + direction) % len(spec.choices)]
    if spec.high >= MAX_MAGNITUDE:  # a user's, whose range is unknown
        if spec.kind is int or not value or isinstance(value, int):
            return (value or 0) + direction
        return value * 2.0**direction
    if value is None:
        return spec.low if direction > 0 else spec.high
    if spec.optional and value == (spec.high if direction > 0 else spec.low):
        return None
    if spec.low < 0 and spec.high > 100:  # a reward
        return spec.kind(min(spec.high, max(spec.low, round(value) + direction)))  # type: ignore[no-any-return]
    if spec.low > 0 and spec.high / spec.low >= 1000:
        power = math.floor(math.log10(max(value, spec.low)))
        round_values = [float(f"{n}e{power + offset}") for offset in (-1, 0, 1) for n in (1, 2, 5)]
        candidates = [each for each in round_values if (each - value) * direction > 0]
        next_value = min(candidates) if direction > 0 else max(candidates)
    else:
        step = 1 if spec.kind is int else 0.05 if spec.high > 0.1 else 0.005
        next_value = round((round(value / step) + direction) * step, 6)
    clamped: Value = spec.kind(min(spec.high, max(spec.low, next_value)))
    return clamped
