"""Dialogs that ask for a few settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.widgets import Button, Input

from engine.mazes.cells import MAX_SIDE
from engine.mazes.generators import GENERATORS, MIN_SIDE, generate_maze
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from engine.settings import SettingSpec, Value, get_setting_specs
from policies.recipes import MAX_SEEDS
from policies.training.job import Job
from tui.dialogs.dialog import Dialog, create_buttons
from tui.keys import bind_key
from tui.navigation import NamedMaze
from tui.services import AppServices
from tui.widgets.form import Form
from tui.widgets.form_field import Field

ROWS = SettingSpec("rows", int, "The maze's height in cells.", MIN_SIDE, MAX_SIDE)
COLUMNS = SettingSpec("columns", int, "The maze's width in cells.", MIN_SIDE, MAX_SIDE)
DISCOUNT = SettingSpec(
    "discount",
    float,
    "What a reward is worth one step earlier. Left empty, it is the agent's own.",
    optional=True,
    symbol="γ",
)


class FormDialog(Dialog):
    AUTO_FOCUS = ""
    BINDINGS = [bind_key("enter,space", "submit")]

    def __init__(
        self, title: str, fields: Sequence[tuple[SettingSpec, Value]], submit: Callable[..., Any]
    ) -> None:
        """Show `fields`, and call `submit` with each value as a keyword argument."""
        super().__init__(title, "↑↓ choose · ←→ change, or type")
        self._values = {spec.name: value for spec, value in fields}
        self._submit = submit
        self._form = Form(
            lambda: [Field(spec, self._values[spec.name]) for spec, _ in fields], self._set_value
        )

    def _set_value(self, name: str, value: Value) -> None:
        self._values[name] = value

    def compose_body(self) -> ComposeResult:
        yield self._form
        yield create_buttons(("enter", "ok", "submit"))

    def on_mount(self) -> None:
        self._form.restore_focus()

    @on(Input.Submitted)
    @on(Button.Pressed, "#submit")
    def action_submit(self) -> None:
        if self._form.commit_edits():
            self.close_and_call(lambda: self._submit(**self._values))


class RulesDialog(FormDialog):
    BINDINGS = [bind_key("d", "restore_defaults")]

    def compose_body(self) -> ComposeResult:
        yield self._form
        yield create_buttons(("enter", "ok", "submit"), ("d", "defaults", "defaults"))

    def _set_value(self, name: str, value: Value) -> None:
        values: dict[str, Any] = self._values | {name: value}
        discount = values.pop("discount", None)
        MazeRules(**values).check_discount(discount or 0)
        super()._set_value(name, value)

    @on(Button.Pressed, "#defaults")
    def action_restore_defaults(self) -> None:
        self.close_and_call(lambda: self._submit(**DEFAULT_RULES.get_rule_settings()))


def ask_rules(
    app: AppServices,
    rules: MazeRules,
    discount: float | None,
    set_rules: Callable[[MazeRules, float | None], object],
) -> None:
    """Ask for new `rules`, and for a new `discount` unless that is None; call `set_rules`."""

    def submit_values(discount: float | None = None, **values: Any) -> None:
        set_rules(MazeRules(**values), discount)

    fields = [(spec, getattr(rules, name)) for name, spec in get_setting_specs(MazeRules).items()]
    fields += [] if discount is None else [(DISCOUNT, discount)]
    app.push_screen(RulesDialog("The rules of the maze", fields, submit_values))


def ask_seeds(app: AppServices, job: Job, start_jobs: Callable[[tuple[Job, ...]], object]) -> None:
    spec = SettingSpec(
        "seeds", int, "Each seed is one run. The chart shows their median and range.", 1, MAX_SEEDS
    )
    title = f"Repeat {job.recipe.name}"
    app.push_screen(
        FormDialog(
            title, [(spec, 5)], lambda seeds: start_jobs(tuple(job.repeat_over_seeds(seeds)))
        )
    )


def ask_size(
    app: AppServices, shape: tuple[int, int], resize_maze: Callable[[int, int], object]
) -> None:
    fields = [
        (replace(spec, low=1), side) for spec, side in zip((ROWS, COLUMNS), shape, strict=True)
    ]
    app.push_screen(FormDialog("Resize the maze", fields, resize_maze))


def ask_generator(app: AppServices, on_select: Callable[[NamedMaze], object]) -> None:
    def submit_values(**values: Any) -> None:
        on_select(NamedMaze(f"{values['kind']} {values['seed']}", generate_maze(**values)))

    fields: list[tuple[SettingSpec, Value]] = [
        (
            SettingSpec(
                "kind", str, "Scattered walls and pits, corridors, or rooms.", choices=[*GENERATORS]
            ),
            "corridors",
        ),
        (ROWS, 15),
        (COLUMNS, 21),
        (SettingSpec("density", float, "From 0, open, to 1, crowded."), 0.5),
        (SettingSpec("seed", int, "The same seed gives the same maze.", 0, 2**32 - 1), 0),
    ]
    app.push_screen(FormDialog("Generate a maze", fields, submit_values))
