"""The class that a student submits, and the keyword arguments that a check gives it."""

import inspect
import re
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

from policies.core.code_errors import UserCodeError
from policies.core.specs import AgentSource
from policies.course.exercises.recording import Recording, record_agent
from policies.course.exercises.trials import Trial
from policies.user_code.definition import list_parameters
from policies.user_code.output import OutputBuffer

TD_PARAMETERS = "step_size", "discount", "epsilon"


class Submission:
    def __init__(self, source: AgentSource, on_trial_start: Callable[[], None]) -> None:
        self.swaps_arguments = False  # whether `update` gets terminated before next_observation
        self._source, self._on_trial_start = source, on_trial_start
        self._class = agent_class = source.load_class(for_exercise=True)
        self._names = [each.name for each in list_parameters(agent_class)]
        parameters = inspect.signature(agent_class).parameters.values()
        self._takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters)

    def find_parameter(self, name: str) -> str | None:
        """Return the agent's parameter called `name`, or the only one that could stand for it."""
        others = [each for each in self._names if each not in (*TD_PARAMETERS, "initial_value")]
        if name in self._names:
            return name
        if name not in TD_PARAMETERS and len(others) == 1:
            return others[0]
        return name if self._takes_any and not self._names else None

    def has_swapped_parameters(self) -> bool:
        """Return whether the name of the fourth parameter of `update` suggests `terminated`."""
        code = getattr(inspect.getattr_static(self._class, "update"), "__code__", None)
        names: Sequence[str] = code.co_varnames[: code.co_argcount] if code else ()
        return len(names) > 4 and bool(re.search("term|done", names[4]))

    def record_trial(
        self, trial: Trial, names: Sequence[str], optional: Sequence[str] = ()
    ) -> Recording:
        """Run a new agent with the settings in `names`. It must take all but the `optional`."""
        arguments, descriptions = {}, []
        for name in names:
            value = getattr(trial.settings, name)
            if parameter := self.find_parameter(name):
                arguments[parameter] = value
            elif name not in optional:
                raise UserCodeError(
                    f"{self._source.name}: __init__ has no keyword argument {name}, "
                    "which the check must set"
                )
            if name != "discount" or name not in optional:  # a bandit has no use for it
                descriptions.append(f"{name}={value:g}")
        context = f"in {trial.world.description}, with {', '.join(descriptions)}"
        self._on_trial_start()
        with redirect_stdout(OutputBuffer()):  # the first load has shown this output
            agent_class = self._source.load_class()
        if self.swaps_arguments:
            agent_class = _swap_update_arguments(agent_class)
        try:
            return record_agent(agent_class, arguments, trial, context)
        except UserCodeError as error:
            raise UserCodeError(f"{error}\nThis was {context}.", error.traceback) from error


def _swap_update_arguments(agent_class: Any) -> type:
    """Return a subclass of `agent_class` that passes terminated before next_observation."""

    def update(self: object, *arguments: object) -> object:
        *first, next_observation, terminated, truncated = arguments
        return agent_class.update(self, *first, terminated, next_observation, truncated)

    return type(agent_class.__name__, (agent_class,), {"update": update})
