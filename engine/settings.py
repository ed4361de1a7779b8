"""Settings with valid ranges. The form, the options and the saved metadata all derive from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

import numpy as np

from engine.errors import InputError

Value = bool | int | float | str | None
Config = TypeVar("Config")

_BOOLEANS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}


@dataclass(frozen=True)
class SettingSpec:
    """The meaning of one setting, and the values that are valid for it."""

    name: str
    kind: type
    help: str
    low: float = 0
    high: float = 1
    choices: Sequence[str] = ()
    optional: bool = False  # whether None is allowed
    default: Value = None
    symbol: str = ""  # in the textbook's notation
    primary: bool = False  # shown without unfolding the form
    live: bool = False  # can change during a run
    requires: str = ""  # a capability of the environment, without which the setting is absent
    wider_high: tuple[str, float] | None = None  # a capability, and the `high` that it allows

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @property
    def limits(self) -> str:
        if self.kind is bool:
            return "on or off"
        if self.kind is str:
            return "one of " + ", ".join(self.choices)
        number = "a whole number" if self.kind is int else "a number"
        bounds = f"from {format_value(self.low)} to {format_value(self.high)}"
        return f"{number} {bounds}" + ", or none" * self.optional

    def is_valid(self, value: object) -> bool:
        if value is None:
            return self.optional
        if self.kind is str:
            return isinstance(value, str) and value in self.choices
        if self.kind is bool or isinstance(value, bool):
            return self.kind is bool and isinstance(value, bool)
        return isinstance(value, int | self.kind) and self.low <= value <= self.high  # type: ignore[operator]

    def validate_value(self, value: object) -> Value:
        """Return `value` as a built-in of type `kind`, or raise `InputError`."""
        if isinstance(value, np.generic):
            value = value.item()
        if not self.is_valid(value):
            raise self._create_error(value)
        return None if value is None else self.kind(value)

    def parse(self, text: str) -> Value:
        """Return the value that a user has typed as `text`, or raise `InputError`."""
        word = text.strip().lower()
        try:
            if word == "none":
                return self.validate_value(None)
            if self.kind is bool:
                return _BOOLEANS[word]
            if self.kind is int and all(len(group) == 3 for group in word.split(",")[1:]):
                word = word.replace(",", "")  # thousands separators, as `format_value` writes them
            return self.validate_value(self.kind(word))
        except (KeyError, ValueError):
            raise self._create_error(text) from None

    def _create_error(self, value: object) -> InputError:
        return InputError(f"{self.label} must be {self.limits}, not {value!r}")


def format_value(value: Value) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:g}"
    return f"{value:,}" if isinstance(value, int) else value


def define_setting(default: Value, help: str, *limits: float, **options: Any) -> Any:
    """Return a dataclass field with a `SettingSpec`, of the type of `limits` or `default`."""
    kind = type(limits[0] if limits else default)
    bounds: dict[str, Any] = dict(zip(("low", "high"), limits, strict=False))
    spec = SettingSpec("", kind, help, default=default, **bounds, **options)
    return field(default=default, metadata={"spec": spec})


def get_setting_specs(config_class: type) -> dict[str, SettingSpec]:
    """Return the specs of the `define_setting` fields of the dataclass `config_class`, by name."""
    return {
        each.name: replace(each.metadata["spec"], name=each.name)
        for each in fields(config_class)
        if "spec" in each.metadata
    }


def create_from_settings(config_class: type[Config], settings: Mapping[str, object]) -> Config:
    """Create an instance of a dataclass from those of `settings` that are its fields."""
    names = {each.name for each in fields(config_class)}  # type: ignore[arg-type]
    return config_class(**{name: settings[name] for name in names & settings.keys()})
