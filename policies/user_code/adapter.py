"""Calls a user's agent, validates what it returns, and copies it for evaluation."""

import math
import operator
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from copy import copy
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.random import Generator

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Action
from policies.core.code_errors import UserCodeError, convert_exception
from policies.core.user_files import hide_arguments
from policies.user_code.copying import copy_agent
from policies.user_code.global_generators import preserve_global_generators
from policies.user_code.output import OutputBuffer


class AgentAdapter:
    """Wraps a user's agent. Observations are the agent's own, and actions are numbered from 0.

    Each method raises `UserCodeError` if the agent raises, or returns an invalid result.
    """

    def __init__(
        self,
        agent_class: type,
        observation_space: spaces.Space[Any],
        action_space: spaces.Discrete | spaces.Box,
        rng: Generator,
        settings: Mapping[str, object],
    ) -> None:
        self._box = action_space if isinstance(action_space, spaces.Box) else None
        self.action_count = self.first_action = 0
        if isinstance(action_space, spaces.Discrete):
            self.action_count, self.first_action = int(action_space.n), int(action_space.start)
        for space in (observation_space, action_space):  # an agent may call their `sample`
            space.seed(int(rng.spawn(1)[0].integers(2**32)))
        try:
            with hide_arguments():
                self.instance: Any = agent_class(observation_space, action_space, rng, **settings)
        except (Exception, SystemExit) as error:
            call = f"in __init__({observation_space}, {action_space}, rng)"
            raise convert_exception(error, " ".join(call.split())) from error
        has_method = callable(getattr(self.instance, "get_action_values", None))
        self.has_values = has_method and not self._box
        self._last_array: Any = None  # the continuous action as the agent returned it

    def select_action(self, observation: Any, greedy: bool) -> Action:
        try:
            result = self.instance.select_action(observation, greedy)
        except (Exception, SystemExit) as error:
            raise convert_exception(
                error, f"in {_format_selection(observation, greedy)}"
            ) from error
        if self._box:
            return self._convert_array(result, self._box, observation, greedy)
        try:
            action = operator.index(result) - self.first_action
        except TypeError:
            action = -1
        if not 0 <= action < self.action_count:
            raise UserCodeError(
                f"illegal action: {_format_selection(observation, greedy)} returned "
                f"{_format_value(result, shows_type=True)}; an action is an integer from "
                f"{self.first_action} to {self.first_action + self.action_count - 1}"
            )
        return action

    def _convert_array(
        self, result: Any, box: spaces.Box, observation: Any, greedy: bool
    ) -> Floats:
        """Return `result` clipped to `box`. `update` gets it unclipped, as PPO needs."""
        values = self._convert_values(result)
        if values.size != box.low.size or not np.isfinite(values).all():
            raise UserCodeError(
                f"illegal action: {_format_selection(observation, greedy)} returned "
                f"{_format_value(result, shows_type=True)}; an action is {box.low.size} finite "
                "numbers in an array"
            )
        self._last_array = values.astype(box.dtype).reshape(box.shape)
        return values.clip(box.low.ravel(), box.high.ravel())

    def update(
        self,
        observation: Any,
        action: Action,
        reward: float,
        next_observation: Any,
        terminated: bool,
        truncated: bool,
    ) -> float | dict[str, float] | None:
        """Return the TD error, or the finite numbers of a dict; None for any other result."""
        action = self._last_array if self._box else action + self.first_action
        try:
            result = self.instance.update(
                observation, action, reward, next_observation, terminated, truncated
            )
        except (Exception, SystemExit) as error:
            call = _format_update(
                observation, action, reward, next_observation, terminated, truncated
            )
            raise convert_exception(error, f"in {call}") from error
        if result is None:
            return None
        if isinstance(result, dict):
            numbers = {str(name): _convert_number(value) for name, value in result.items()}
            return {
                name: it for name, it in numbers.items() if it is not None and math.isfinite(it)
            }
        td_error = _convert_number(result)
        if td_error is not None and not math.isfinite(td_error):
            call = _format_update(
                observation, action, reward, next_observation, terminated, truncated
            )
            raise UserCodeError(f"{call} returned {_name_nonfinite(td_error)} as its TD error")
        return td_error

    def get_action_values(self, observation: Any) -> Floats:
        """Return the agent's value of each action for `observation`, in a new array."""
        try:
            result = self.instance.get_action_values(observation)
        except (Exception, SystemExit) as error:
            call = f"in get_action_values({_format_value(observation)})"
            if isinstance(error, KeyError):
                call += ", which must also accept observations that the agent has not seen"
            raise convert_exception(error, call) from error
        values = self._convert_values(result)
        if len(values) != self.action_count:
            problem = f"{_format_value(result)}; it must return {self.action_count} numbers"
        elif not all(map(math.isfinite, values.tolist())):
            problem = f"{_name_nonfinite(values)}: {_format_value(values)}"
        else:
            return values
        raise UserCodeError(f"get_action_values({_format_value(observation)}) returned {problem}")

    def set_attribute(self, name: str, value: float) -> None:
        try:
            setattr(self.instance, name, value)
        except AttributeError:  # such as a property that computes a schedule
            raise InputError(f"the agent's attribute {name} is read-only") from None

    def _convert_values(self, result: Any) -> Floats:
        """Convert `result` (a sequence, tensor or dict by action) to floats; empty if invalid."""
        try:
            if isinstance(result, dict):
                result = [result[self.first_action + each] for each in range(self.action_count)]
            return np.array(result.tolist() if hasattr(result, "detach") else result, float).ravel()
        except (TypeError, ValueError, KeyError, RuntimeError, OverflowError):
            return np.zeros(0)

    def get_attribute(self, name: str) -> object:
        """Return the agent's attribute `name`, or None. A property cannot rebind any other."""
        is_property = isinstance(getattr(type(self.instance), name, None), property)
        return getattr(copy(self.instance) if is_property else self.instance, name, None)

    @contextmanager
    def open_copy(self) -> Iterator[Self]:
        """Yield a copy to evaluate, whose calls change nothing that the agent learns from.

        What the copy prints is shown only if it fails.
        """
        output, adapter = OutputBuffer(), copy(self)
        try:
            with (
                preserve_global_generators(),
                copy_agent(self.instance) as adapter.instance,
                redirect_stdout(output),
                redirect_stderr(output),
            ):
                yield adapter
        except UserCodeError:
            print(output.getvalue(), end="")
            raise


def _convert_number(value: Any) -> float | None:
    try:
        return float(value.detach() if hasattr(value, "detach") else value)
    except (TypeError, ValueError, RuntimeError):  # torch raises the last
        return None


def _format_value(value: object, *, shows_type: bool = False) -> str:
    if isinstance(value, np.ndarray) and not shows_type:
        return np.array2string(value.ravel(), 1000, 3, separator=", ", threshold=12)
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def _format_selection(observation: object, greedy: bool) -> str:
    return f"select_action({_format_value(observation)}, greedy={greedy})"


def _format_update(*arguments: object) -> str:
    return f"update({', '.join(map(_format_value, arguments))})"


def _name_nonfinite(values: Floats | float) -> str:
    return "NaN" if np.isnan(values).any() else "infinity"
