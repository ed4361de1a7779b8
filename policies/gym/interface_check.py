"""Tells a user's environment every way in which it departs from Gymnasium's interface."""

import inspect
from numbers import Integral
from typing import Any

import numpy as np

from policies.core.code_errors import UserCodeError, convert_exception, locate_method

STEP_RESULT = "observation, reward, terminated, truncated, info"


def check_spaces(env: Any) -> None:
    for name in ("observation_space", "action_space"):
        if getattr(env, name, None) is None:
            location = locate_method(env, "__init__")
            raise UserCodeError(f"{location}set self.{name} to one of gymnasium.spaces")


def check_interface(env: Any) -> None:
    """Reset and step the unwrapped `env` once, and raise all that departs from Gymnasium's API."""
    problems: list[str] = []

    def add_problem(method_name: str, text: str) -> None:
        problems.append(locate_method(env, method_name) + text)

    try:
        inspect.signature(env.reset).bind(seed=0, options=None)
        arguments = {"seed": 0}
    except TypeError:
        add_problem(
            "reset", "write reset(self, seed=None, options=None), and call super().reset(seed=seed)"
        )
        arguments = {}
    call = "in reset"
    try:
        result = env.reset(**arguments)
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            add_problem("reset", "reset must return `observation, info`, where info may be {}")
            result = result, {}
        action = env.action_space.sample()
        if (mask := result[1].get("action_mask")) is not None and isinstance(action, Integral):
            action = env.action_space.start + np.argmax(mask)
        call = f"in step({action})"
        result = env.step(action)
    except Exception as error:
        raise convert_exception(error, call) from None
    count = len(result) if isinstance(result, tuple | list) else 1
    if count != 5:
        advice = "; `done` becomes terminated, and truncated may be False" * (count == 4)
        add_problem("step", f"step returns {count} of the 5 values `{STEP_RESULT}`{advice}")
    if problems:
        raise UserCodeError("; ".join(problems))
