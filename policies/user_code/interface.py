"""Tells a class every change that it needs in order to be an agent, and writes an adapter."""

import inspect
import re
from collections.abc import Iterable, Mapping
from typing import Any

from policies.core.code_errors import UserCodeError

CONSTRUCTOR_PARAMETERS = "observation_space, action_space, rng"
METHODS = {
    "select_action": "observation, greedy",
    "update": "observation, action, reward, next_observation, terminated, truncated",
    "get_action_values": "observation",
}
# What students call each method, setting and argument. The first pattern that matches counts.
_METHOD_NAMES = {
    "select_action": r"(select|get|choose|pick|sample|take|next)_?action|act|action|policy|predict",
    "update": r"update.*|learn.*|step|train.*|observe|remember|store.*",
}
_SETTING_NAMES = {
    "step_size": r"lr|alpha|learning_rate",
    "discount": r"gamma|discount_(factor|rate)",
    "epsilon": r"eps|(initial|start)_eps(ilon)?|exploration_rate",
}
_ARGUMENT_NAMES = {
    "next_observation": r"s_?[2p]?_|s_?[2p]|.*(next|new|prime).*|(state|obs|observation)_?[2_]",
    "observation": r"s1?|x|.*(state|obs).*",
    "action": r"a1?|act.*",
    "reward": r"r|rew.*",
    "truncated": r"trunc.*",
    "terminated": r"d|.*(done|term).*",
    "greedy": r"greedy|deterministic|eval.*",
    "not greedy": r"train.*|explor.*",
}
_CONSTRUCTOR_NAMES = {
    "SimpleNamespace(observation_space=observation_space, action_space=action_space)": r"env.*",
    "observation_space": r"(obs|observation|state)_space",
    "action_space": r"act(ion)?_space",
    "rng": r"rng",
    "action_space.n": r".*(act|output).*|n_?a",
    "gymnasium.spaces.flatdim(observation_space)": r".*(state|obs|input).*|n_?s",
}


def select_class(classes: Iterable[type]) -> type | None:
    """Return the one of `classes` that is most like an agent, if any has a method of one."""
    counts = {
        each: sum(bool(_find_method(each, name)) for name in _METHOD_NAMES) for each in classes
    }
    return max(filter(counts.get, counts), key=counts.__getitem__, default=None)


def check_interface(
    agent_class: type, source_name: str, *, needs_name: bool, for_exercise: bool = False
) -> None:
    """Raise `UserCodeError` with every change that `agent_class` needs, if it needs any.

    With `needs_name` it must be called Agent. An exercise also reads its values and sets its rates.
    """
    changes = []
    if needs_name:
        changes.append(f"there is no class named Agent; rename {agent_class.__name__}")
    if not _accepts_arguments(agent_class, 3):
        changes.append(
            f"__init__ must take (self, {CONSTRUCTOR_PARAMETERS}), and any further parameter needs "
            "a default"
        )
    elif "env" in _list_parameters(agent_class):
        changes.append(f"__init__ must take (self, {CONSTRUCTOR_PARAMETERS}) in place of env")
    for name, parameters in METHODS.items():
        if name == "get_action_values" and not for_exercise:
            continue
        if not callable(method := getattr(agent_class, name, None)):
            own_name = _find_method(agent_class, name)
            advice = f", for which {own_name} may serve" * bool(own_name)
            changes.append(f"the class has no method {name}(self, {parameters}){advice}")
        elif inspect.isfunction(
            inspect.getattr_static(agent_class, name)
        ) and not _accepts_arguments(method, parameters.count(",") + 2):
            changes.append(f"{name} must take (self, {parameters})")
    if for_exercise:
        own_names = _list_parameters(agent_class)
        changes += [
            f"rename the keyword argument {own_name} to {name}, which the check sets"
            for own_name in own_names
            if (name := _translate_name(own_name, _SETTING_NAMES)) and name not in own_names
        ]
    if len(changes) == 1 and not needs_name:
        raise UserCodeError(f"{source_name}: {changes[0]}")
    if changes:
        numbered = " ".join(f"({index}) {each}." for index, each in enumerate(changes, 1))
        adapter = f"# An adapter for the end of {source_name}:\n{write_adapter(agent_class)}"
        raise UserCodeError(
            f"{source_name} needs these changes, or the adapter that is shown: {numbered}", adapter
        )


def write_adapter(own_class: Any) -> str:
    """Return a class Agent that calls `own_class`, with `...` wherever a name gives no clue."""
    settings, arguments = {}, []
    for name, parameter in _list_parameters(own_class).items():
        setting, default = _translate_name(name, _SETTING_NAMES), parameter.default
        if default is parameter.empty and not setting:
            arguments.append(f"{name}={_translate_name(name, _CONSTRUCTOR_NAMES) or '...'}")
        elif setting or type(default) in (bool, int, float, str):
            settings[setting or name] = "..." if default is parameter.empty else repr(default)
            arguments.append(f"{name}={setting or name}")
    attributes = getattr(getattr(own_class.__init__, "__code__", None), "co_names", ())
    epsilon = next((it for it in attributes if it in ("epsilon", "eps")), "")
    table = next((it for it in attributes if re.fullmatch(r"(?i)q(_?(table|values?))?", it)), "")
    selection = _write_call(own_class, "select_action")

    text = "from types import SimpleNamespace\n" * ("SimpleNamespace" in str(arguments))
    text += "import gymnasium\n" * ("gymnasium" in str(arguments))
    keywords = "".join(f", {name}={default}" for name, default in settings.items())
    text += (
        f"\n\nclass Agent:\n    inner_class = {own_class.__name__}\n\n"
        f"    def __init__(self, {CONSTRUCTOR_PARAMETERS}{keywords}):\n"
        "        self.inner = self.inner_class(\n"
        + "".join(f"            {each},\n" for each in arguments)
        + f"        )\n\n    def select_action(self, {METHODS['select_action']}):\n"
    )
    if epsilon and "greedy" not in selection:
        text += (
            f"        epsilon = self.inner.{epsilon}\n"
            f"        if greedy:\n            self.inner.{epsilon} = 0\n"
            f"        action = {selection}\n"
            f"        if greedy:\n            self.inner.{epsilon} = epsilon\n"
            "        return action\n"
        )
    else:
        text += f"        return {selection}\n"
    text += f"\n    def update(self, {METHODS['update']}):\n"
    text += f"        {_write_call(own_class, 'update')}\n"
    if table:
        text += (
            "\n    def get_action_values(self, observation):\n"
            f"        return self.inner.{table}[observation]\n"
        )
    return text


def _write_call(own_class: type, name: str) -> str:
    if not (own_name := _find_method(own_class, name)):
        return "..."
    arguments = []
    for each, parameter in list(_list_parameters(getattr(own_class, own_name)).items())[1:]:
        value = _translate_name(each, _ARGUMENT_NAMES)
        value = value if value.removeprefix("not ") in METHODS[name].split(", ") else ""
        if value or parameter.default is parameter.empty:
            arguments.append(f"{each}={value or '...'}")
    return f"self.inner.{own_name}({', '.join(arguments)})"


def _find_method(own_class: type, name: str) -> str:
    """Return the method of `own_class` that most likely does the work of `name`, or ""."""
    methods = {
        own_name: len(_list_parameters(method))
        for base in own_class.__mro__
        if not base.__module__.startswith("torch")  # a module's own `train` is no update
        for own_name, method in vars(base).items()
        if inspect.isfunction(method) and re.fullmatch(_METHOD_NAMES.get(name, name), own_name)
    }
    return max(methods, key=methods.__getitem__, default="")


def _list_parameters(function: Any) -> dict[str, inspect.Parameter]:
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # a subclass of a built-in type
        return {}
    return {
        name: it
        for name, it in parameters.items()
        if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)
    }


def _accepts_arguments(function: Any, argument_count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(argument_count))
    except (TypeError, ValueError):
        return False
    return True


def _translate_name(name: str, patterns: Mapping[str, str]) -> str:
    matches = (key for key, pattern in patterns.items() if re.fullmatch(pattern, name.lower()))
    return next(matches, "")
