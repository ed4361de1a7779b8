"""A form of settings, built from `SettingSpec`s and validated in place."""

from collections.abc import Callable
from dataclasses import replace

from textual import events, on
from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.dom import DOMNode
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Collapsible, Input, OptionList, Select, Static, Switch

from engine import InputError
from engine.settings import Value
from tui.drawing.canvas import wrap_text
from tui.formats import format_count, format_sentence, sanitize_text
from tui.keys import bind_key, bind_pair
from tui.widgets.form_field import Field
from tui.widgets.setting_row import NumberRow, PromptRow, SettingRow, create_row, step_value

_ARROW_BINDINGS = [
    *bind_pair("up", "down", "move_focus", "setting", "Choose a setting", "↑↓"),
    *bind_pair("left", "right", "step_value", "change", "Change it, or type a number", "←→"),
]
_HINT_HEIGHT = 3
_CHOICE_MARGIN = 15  # the columns of a row that its label, its arrow and the scrollbar take


class SecondarySettings(Collapsible):
    def on_resize(self) -> None:
        """Scroll the rows into view. They are mounted too late for `Collapsible` to do so."""
        if not self.collapsed and self.has_focus_within:
            self.scroll_visible(animate=False)


class Form(Widget):
    BINDINGS = [
        # With priority, since `Input` and the scrolling container bind the arrows too.
        *(replace(binding, priority=True) for binding in _ARROW_BINDINGS),
        bind_key("enter", "activate_control", "", "Open a list, or set what was typed"),
        bind_key("escape", "discard_edit", "cancel", display="esc"),
    ]

    class Changed(Message):
        """The message that the form's `set_value` accepted a value."""

    def __init__(
        self,
        get_fields: Callable[[], list[Field]],
        set_value: Callable[[str, Value], None],
        *,
        title: str = "",
    ) -> None:
        """Show the rows of `get_fields`. `set_value` rejects a value by raising `InputError`."""
        super().__init__(classes="framed" if title else None)
        self._get_fields, self._set_value, self.border_title = get_fields, set_value, title
        self._rows: dict[tuple[str, type, bool], SettingRow] = {}  # in display order
        self._errors: dict[SettingRow, str] = {}
        self._last_focused: Widget | None = None
        self._primary_group = VerticalGroup(id="primary-settings")
        self._secondary_group = VerticalGroup()
        self._fields: list[Field] = []
        self._was_collapsed = True
        self._shows_summaries = True  # under their rows; otherwise the hint shows one
        self._collapsible = SecondarySettings(self._secondary_group)
        self._hint = Static(id="form-hint")

    def compose(self) -> ComposeResult:
        yield VerticalScroll(self._primary_group, self._collapsible, can_focus=False)
        yield self._hint

    def on_mount(self) -> None:
        self.update_fields()

    def update_fields(self) -> None:
        """Show the result of `get_fields`, keeping the rows that exist already.

        Collapsed rows are not mounted, since each widget slows every change of screen.
        """
        if not self._primary_group.is_mounted:
            return
        fields = self._get_fields()
        if fields == self._fields and self._collapsible.collapsed == self._was_collapsed:
            return
        self._fields, self._was_collapsed = fields, self._collapsible.collapsed
        stale_rows, self._rows = self._rows, {}
        previous_rows: dict[bool, SettingRow] = {}
        for field in sorted(fields, key=lambda field: not field.primary):
            if not field.primary and self._collapsible.collapsed:
                break
            key = field.spec.name, field.spec.kind, field.primary
            if row := stale_rows.pop(key, None):
                row.set_field(field)
            else:
                row = create_row(field)
                group = self._primary_group if field.primary else self._secondary_group
                if previous_row := previous_rows.get(field.primary):
                    group.mount(row, after=previous_row)
                else:
                    group.mount(row, before=0)
            self._rows[key] = previous_rows[field.primary] = row
        for row in stale_rows.values():
            self._errors.pop(row, None)
            row.remove()

        secondary = [field for field in fields if not field.primary]
        marker = "*" if any(field.modified for field in secondary) else ""
        self._collapsible.title = format_count(len(secondary), "more setting") + marker
        self._collapsible.display = bool(secondary)
        self._fit_rows()

    def reset_fields(self) -> None:
        """Show fields that may be unrelated to the last, discard edits, and focus the first."""

        def list_controls(fields: list[Field]) -> list[tuple[str, bool, bool]]:
            return [(spec.name, spec.low < 0, spec.optional) for spec, *_ in fields]

        if list_controls(self._get_fields()) != list_controls(self._fields):
            for row in self._rows.values():
                row.remove()
            self._rows, self._fields = {}, []
        self._errors, self._last_focused = {}, None
        self.update_fields()
        for row in self._rows.values():
            if row.control.is_mounted:
                row.reset_control()
        self.call_after_refresh(self.restore_focus)  # once the rows are mounted

    def on_resize(self) -> None:
        self._fit_rows()

    def _fit_rows(self) -> None:
        """Put a long choice under its label, and summaries in the hint if they would hide a row."""
        width, height = self.size
        rows = [row for row in self._rows.values() if row.field.primary and width]
        row_count = summary_height = 0
        for row in rows:
            is_long = (
                isinstance(value := row.field.value, str) and len(value) > width - _CHOICE_MARGIN
            )
            row.set_class(is_long, "-stacked")
            row_count += 1 + is_long + row.styles.margin.height
            summary_height += len(wrap_text(row.field.summary, width - 2))
        spare_height = height - row_count - 1  # one row opens the other settings
        self._shows_summaries = not summary_height or summary_height + _HINT_HEIGHT <= spare_height
        for row in rows:
            row.show_summary(self._shows_summaries)
        hint_height = None if self._shows_summaries else max(_HINT_HEIGHT, min(spare_height, 6))
        if hint_height or self._hint.styles.inline.has_rule("height"):  # None always costs a layout
            self._hint.styles.height = hint_height
        self._update_hint()

    def commit_edits(self) -> bool:
        """Commit every edited row. If one is rejected, focus it and return False."""
        for row in list(self._rows.values()):
            if not self._commit_row(row):
                self.screen.set_focus(row.focus_target)
                return False
        return True

    def restore_focus(self) -> None:
        """Focus the control that had the focus last, or the first."""
        if self._last_focused and self._last_focused.is_attached:
            self._last_focused.focus()
        elif self._rows:
            # Unlike `focus`, this acts at once, ahead of any keys that are already queued.
            self.screen.set_focus(next(iter(self._rows.values())).focus_target)

    def _find_row(self, widget: DOMNode | None) -> SettingRow | None:
        ancestors = widget.ancestors if widget else []
        return next((row for row in self._rows.values() if row in ancestors), None)

    @property
    def _focused_row(self) -> SettingRow | None:
        return self._find_row(self.screen.focused)

    def _commit_row(self, row: SettingRow) -> bool:
        is_pending = row.is_mounted and row.is_edited
        return not is_pending or self._apply_value(row, row.read_value)

    def _apply_value(self, row: SettingRow, get_value: Callable[[], Value]) -> bool:
        try:
            if row.field.lock_reason:
                raise InputError(row.field.lock_reason)
            self._set_value(row.field.spec.name, get_value())
        except InputError as error:
            if row.field.lock_reason or not isinstance(row, NumberRow):  # no text to correct
                row.reset_control()
            self._set_error(row, format_sentence(error))
            return False
        self.update_fields()
        row.reset_control()
        self._set_error(row, "")
        self.post_message(self.Changed())
        return True

    def _set_error(self, row: SettingRow, message: str) -> None:
        self._errors[row] = message
        row.set_class(bool(message) and row.is_edited, "-invalid")
        self._update_hint()
        self.refresh_bindings()  # they depend on whether a row is being edited

    def _update_hint(self) -> None:
        row = self._focused_row
        if not row:
            hint = Content("Enter shows or hides them." if self.has_focus_within else "")
        elif isinstance(self.screen.focused, OptionList):
            hint = Content("Choose with ↑↓ or type a name. Enter picks it; esc closes the list.")
        elif error := self._errors.get(row):
            hint = Content.styled(sanitize_text(error), "bold $text-error")
        elif isinstance(row, NumberRow) and row.is_edited:
            hint = Content.styled(f"Type {row.field.spec.limits}.", "$text-accent")
        elif row.field.summary and not self._shows_summaries:
            hint = Content(row.field.summary)
        else:
            hint = Content(row.field.spec.help)
        if hint != self._hint.content:
            self._hint.update(hint, layout=False)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        row = self._find_row(event.widget)
        self._last_focused = row.control if row else event.widget
        self._errors = {row: error for row, error in self._errors.items() if row.is_edited}
        self._update_hint()

    @on(Input.Changed)
    def _handle_typing(self, event: Input.Changed) -> None:
        if (row := self._find_row(event.input)) and row.is_edited:
            if row.field.lock_reason:
                self._commit_row(row)  # rejects the first character
            else:
                self._set_error(row, "")
        elif row:
            row.remove_class("-invalid")

    @on(Input.Submitted)
    @on(Input.Blurred)
    @on(Select.Changed)
    @on(Switch.Changed)
    def _handle_finished_edit(self, event: Message) -> None:
        if row := self._find_row(event.control):
            self._commit_row(row)

    def on_prompt_row_activated(self, event: PromptRow.Activated) -> None:
        self._apply_value(event.row, event.row.read_value)

    @on(Collapsible.Expanded)
    @on(Collapsible.Collapsed)
    def _handle_toggle(self) -> None:
        self.update_fields()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if isinstance(self.screen.focused, OptionList):  # the open list of a `Select`
            return False
        row = self._focused_row
        is_typing = isinstance(row, NumberRow) and row.is_edited
        return {
            "step_value": not is_typing,  # then the arrows move the text cursor
            "discard_edit": is_typing,
            "activate_control": not self.screen.is_modal,  # a dialog takes Enter to submit
        }.get(action, True)

    def action_move_focus(self, direction: int) -> None:
        move_focus = self.screen.focus_next if direction > 0 else self.screen.focus_previous
        move_focus("Form *")

    def action_step_value(self, direction: int) -> None:
        if row := self._focused_row:
            self._apply_value(row, lambda: step_value(row.field.spec, row.field.value, direction))
        else:
            self._collapsible.collapsed = direction < 0

    def action_activate_control(self) -> None:
        if row := self._focused_row:
            row.activate_control()

    def action_discard_edit(self) -> None:
        if row := self._focused_row:
            row.reset_control()
            self._set_error(row, "")
