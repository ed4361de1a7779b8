"""The dialog that sets up a sweep."""

from collections.abc import Callable
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import Button, Input, SelectionList, Static

from engine.settings import Value, format_value
from policies.core.specs import EnvironmentSpec
from policies.training.sweep import SweepRequest
from tui.dialogs.dialog import Dialog, create_buttons
from tui.dialogs.gym import ask_env_kwargs
from tui.formats import sanitize_text
from tui.keys import bind_key
from tui.screens.runs.sweep_setup import SweepSetup
from tui.widgets.form import Form
from tui.widgets.form_field import ENV_KWARGS_FIELD
from tui.widgets.frame import user_action
from tui.widgets.text_input import TextInput


class DialogForm(Form):
    def action_move_focus(self, direction: int) -> None:
        """Move the focus in `direction`, on to the dialog's other controls at either end."""
        (self.screen.focus_next if direction > 0 else self.screen.focus_previous)()


class RecipeList(SelectionList[str]):
    BINDINGS = [bind_key("enter", "screen.submit"), bind_key("right", "app.focus_next")]


class SweepDialog(Dialog):
    AUTO_FOCUS = "RecipeList"
    BINDINGS = [
        bind_key("enter", "submit"),
        bind_key("up", "app.focus_previous"),
        bind_key("down", "app.focus_next"),
    ]

    def __init__(self, setup: SweepSetup, start_sweep: Callable[[SweepRequest], object]) -> None:
        super().__init__("Sweep", "space select · tab next · ↑↓ choose · ←→ change")
        self._setup, self._start_sweep = setup, start_sweep
        self._form = DialogForm(setup.list_fields, self._set_value)
        self._recipe_list = RecipeList(id="recipes", classes="framed")
        self._recipe_list.border_title = "Recipes"
        self._values_label, self._inherited, self._error = Static(), Static(), Static(id="error")
        self._values_input = TextInput(id="sweep-values", max_length=1000, compact=True)
        self._listed_environment: EnvironmentSpec | None = None

    def compose_body(self) -> ComposeResult:
        yield Container(self._recipe_list, self._form, id="sweep-choices")
        yield from (self._values_label, self._values_input, self._inherited, self._error)
        yield create_buttons(("enter", "run", "submit"))

    def on_mount(self) -> None:
        self._update_controls()

    def _set_value(self, name: str, value: Value) -> None:
        if name == ENV_KWARGS_FIELD:
            ask_env_kwargs(self.app, self._setup.environment, self._replace_environment)
        else:
            self._setup.set_value(name, value)

    def _replace_environment(self, environment: EnvironmentSpec) -> None:
        self._setup.replace_environment(environment)
        self._update_controls()

    @on(Form.Changed)
    def _update_controls(self) -> None:
        setup, spec = self._setup, self._setup.varied_spec
        if setup.environment != self._listed_environment:
            self._listed_environment = setup.environment
            with self._recipe_list.prevent(SelectionList.SelectedChanged):
                self._recipe_list.clear_options().add_options(
                    (Content(name), name, name in setup.recipe_names) for name in setup.recipes
                )
            self._recipe_list.highlighted = list(setup.recipes).index(setup.recipe_names[0])
        self._form.update_fields()
        label = f"Values of {spec.label}, separated by commas" if spec else ""
        self._values_label.update(Content(label))
        self._values_input.value, self._values_input.visible = setup.values_text, bool(spec)
        inherited = ", ".join(
            f"{name.replace('_', ' ')} {format_value(value)}"
            for name, value in setup.inherited_settings.items()
        )
        self._inherited.update(Content.styled(inherited and f"From the run: {inherited}", "dim"))
        self.show_error("")

    @on(SelectionList.SelectedChanged)
    def _select_recipes(self) -> None:
        self._setup.select_recipes(self._recipe_list.selected)
        self._update_controls()

    @on(Input.Changed, "#sweep-values")
    def _store_values(self) -> None:
        self._setup.values_text = self._values_input.value

    def show_error(self, message: str) -> None:
        self._error.update(Content(sanitize_text(message)))

    @on(Input.Submitted)
    @on(Button.Pressed, "#submit")
    @user_action
    def action_submit(self) -> None:
        if self._form.commit_edits():
            self.close_and_call(partial(self._start_sweep, self._setup.create_request()))
