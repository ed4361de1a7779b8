"""Key bindings that describe themselves, for the key bar, the command palette and help."""

from dataclasses import replace
from typing import Any

from textual.binding import ActiveBinding, Binding
from textual.screen import Screen

_KEYPAD_KEYS = {"plus": "add", "minus": "subtract"}  # their names under the kitty protocol


def bind_key(keys: str, action: str, label: str = "", help: str = "", display: str = "") -> Binding:
    """Bind the comma-separated `keys` to `action`.

    With `help`, the binding is listed in help. With a `label`, it is a candidate for the key bar,
    which takes a screen's enabled bindings in the order of `BINDINGS`: list the main ones first.
    """
    names = keys.split(",")
    names += [_KEYPAD_KEYS[name] for name in names if name in _KEYPAD_KEYS]
    return Binding(",".join(names), action, label, key_display=display or names[0], tooltip=help)


def _group_bindings(first: Binding, *others: Binding) -> list[Binding]:
    """Group `others` with `first`, which stands for them all in the key bar and in help."""
    group = Binding.Group(first.description)
    return [replace(binding, group=group) for binding in (first, *others)]


def bind_pair(
    decrement_keys: str, increment_keys: str, action: str, label: str, help: str, display: str
) -> list[Binding]:
    """Bind `decrement_keys` to `action(-1)` and `increment_keys` to `action(1)`, as one entry."""
    return _group_bindings(
        bind_key(decrement_keys, f"{action}(-1)", label, help, display),
        bind_key(increment_keys, f"{action}(1)"),
    )


def bind_brackets(action: str, label: str, help: str) -> list[Binding]:
    return bind_pair("left_square_bracket", "right_square_bracket", action, label, help, "[]")


def bind_minus_plus(action: str, label: str, help: str) -> list[Binding]:
    return bind_pair("minus", "plus,equals_sign", action, label, help, "-/+")


def bind_arrows(action: str, label: str, help: str) -> list[Binding]:
    """Bind the arrow keys to `action(0)` to `action(3)`, in the maze's order of actions."""
    return _group_bindings(
        bind_key("up", f"{action}(0)", label, help, "↑↓←→"),
        *(bind_key(key, f"{action}({n})") for n, key in enumerate(("down", "left", "right"), 1)),
    )


def get_active_bindings(screen: Screen[Any]) -> list[ActiveBinding]:
    """Return a binding for each enabled action of `screen`, its focused widget, then the app."""
    by_action: dict[tuple[object, str], ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.binding.key not in _KEYPAD_KEYS.values():
            by_action.setdefault((active.node, active.binding.action), active)
    return sorted(
        by_action.values(),
        key=lambda active: (active.node is screen.app, active.node is not screen),
    )
