"""A user's agent with its settings, which derive from the keyword arguments of its constructor."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from engine.settings import SettingSpec, Value
from policies.components.hyperparameters import define_discount, define_epsilon, define_step_size
from policies.core.specs import AgentSource, UserAgent
from policies.user_code.process import LOAD_TIMEOUT_SECONDS, IsolatedProcess
from policies.user_code.source import create_source

MAX_MAGNITUDE = 10**12
MAX_TEXT_LENGTH = 200
_HELP = "A keyword argument of your agent."
_STANDARD_SPECS: dict[str, SettingSpec] = {
    "step_size": replace(define_step_size(0.5).metadata["spec"], low=0.0),
    "discount": define_discount().metadata["spec"],
    "epsilon": define_epsilon().metadata["spec"],
}


@dataclass(frozen=True)
class UnboundedSettingSpec(SettingSpec):
    """A numeric setting whose valid range is unknown."""

    low: float = -MAX_MAGNITUDE
    high: float = MAX_MAGNITUDE

    @property
    def limits(self) -> str:
        return {int: "a whole number", float: "a number"}.get(self.kind, super().limits)


@dataclass(frozen=True)
class FreeSettingSpec(SettingSpec):
    """A setting whose default is text, or None, which implies no type for other values."""

    @property
    def limits(self) -> str:
        text = f"text of at most {MAX_TEXT_LENGTH} characters"
        return f"a number, none, or {text}" if self.optional else text

    def is_valid(self, value: object) -> bool:
        if isinstance(value, str):
            return len(value) <= MAX_TEXT_LENGTH and value.isprintable()
        is_number = isinstance(value, int | float) and abs(value) <= MAX_MAGNITUDE
        return self.optional and (value is None or is_number)

    def validate_value(self, value: Any) -> Value:
        value = value.item() if isinstance(value, np.generic) else value
        if not self.is_valid(value):
            raise self._create_error(value)
        return value  # type: ignore[no-any-return]

    def parse(self, text: str) -> Value:
        if self.optional:
            for kind in (int, float, bool):
                spec = UnboundedSettingSpec("", kind, "", optional=True)
                with suppress(ValueError):
                    return spec.parse(text)
        return self.validate_value(text)


def inspect_agent(source: AgentSource) -> UserAgent:
    """Load the class of `source`, which runs its file, and return the agent with its settings."""
    specs = (_create_spec(each) for each in list_parameters(source.load_class()))
    return UserAgent(source, {spec.name: spec for spec in specs if spec})


def start_inspection(source: AgentSource) -> IsolatedProcess[UserAgent]:
    """Start a process that calls `inspect_agent`, so that `source` does not run in this one."""
    return IsolatedProcess(partial(_yield_agent, source), LOAD_TIMEOUT_SECONDS)


def _yield_agent(source: AgentSource) -> Iterator[UserAgent]:
    yield inspect_agent(source)


def resolve_recipe(recipe: object) -> str | UserAgent | None:
    """Load `recipe` if it is an agent's class or .py file; return a name or None unchanged."""
    if recipe is None or (isinstance(recipe, str) and not recipe.endswith(".py")):
        return recipe
    return inspect_agent(create_source(recipe))


def list_parameters(agent_class: type) -> list[inspect.Parameter]:
    """List the parameters of `agent_class` that have a default, after the three required ones.

    A constructor with `**kwargs` is taken to pass them on to that of its base class.
    """
    parameters: dict[str, inspect.Parameter] = {}
    for each_class in agent_class.__mro__[:-1]:
        if "__init__" not in vars(each_class):
            continue
        own = list(inspect.signature(vars(each_class)["__init__"]).parameters.values())
        for index, each in enumerate(own):
            if each.default is not each.empty and (index > 3 or each.kind == each.KEYWORD_ONLY):
                parameters.setdefault(each.name, each)
        if own[-1].kind != own[-1].VAR_KEYWORD:
            break
    return list(parameters.values())


def _create_spec(parameter: inspect.Parameter) -> SettingSpec | None:
    """Create the setting of `parameter`, or None if no setting can hold its default (a tuple)."""
    name, default = parameter.name, parameter.default
    if isinstance(default, np.generic):
        default = default.item()
    if type(default) not in (bool, int, float, str, type(None)):
        return None
    spec: SettingSpec
    if standard := _STANDARD_SPECS.get(name):
        spec = replace(standard, name=name, default=default, optional=default is None)
        if spec.is_valid(default):
            return replace(spec, default=spec.validate_value(default))
        if name == "discount":  # other code reads a run's discount as a number from 0 to 1
            return None
    if default is None or isinstance(default, str):
        spec = FreeSettingSpec(name, str, _HELP, optional=default is None)
    else:
        kind = float if parameter.annotation in (float, "float") else type(default)
        spec = UnboundedSettingSpec(name, kind, _HELP)
    if not spec.is_valid(default):
        return None
    return replace(spec, default=spec.validate_value(default), primary=True)
