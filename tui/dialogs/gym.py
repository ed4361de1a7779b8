"""Dialogs that ask for a Gymnasium environment, or for its keyword arguments."""

from collections.abc import Callable
from functools import partial

from engine import InputError
from policies.core.gym_arguments import EnvKwargs, format_env_kwargs, parse_env_kwargs_line
from policies.core.gym_description import PREFIX
from policies.core.specs import EnvironmentSpec
from policies.registry import ENVIRONMENTS, find_environment, is_environment_name
from tui.dialogs.dialog import Callback, Prompt
from tui.services import AppServices


def ask_gym_id(
    app: AppServices, submit: Callable[[str, EnvKwargs], Callback], initial_id: str = ""
) -> None:
    """Ask for an id and arguments, and pass them to `submit`, which acts as `Prompt`'s does."""

    def submit_texts(id_text: str, arguments: str) -> Callback:
        if not (gym_id := id_text.strip().removeprefix(PREFIX)):
            raise InputError("type an id, such as LunarLander-v3")
        is_file = gym_id not in ENVIRONMENTS and is_environment_name(gym_id)
        return submit(gym_id if is_file else PREFIX + gym_id, parse_env_kwargs_line(arguments))

    id_label = "Its id, such as Taxi-v4; or MODULE:ID or FILE.py, which runs your code"
    arguments_label = "Any arguments, such as is_slippery=False map_name=8x8"
    app.push_screen(
        Prompt(
            "Open a Gymnasium environment",
            id_label,
            initial_id,
            submit_texts,
            optional_labels=[arguments_label],
        )
    )


def ask_env_kwargs(
    app: AppServices, environment: EnvironmentSpec, on_select: Callable[[EnvironmentSpec], object]
) -> None:
    """Ask for new arguments of `environment`, and call `on_select` with the result."""
    from policies.gym.inspection import list_argument_names  # late: it imports Gymnasium

    assert environment.gym
    gym_id, module = environment.gym.id, environment.gym_module

    def submit_arguments(text: str) -> Callback:
        changed = find_environment(f"{PREFIX}{module}:{gym_id}", parse_env_kwargs_line(text))
        return partial(on_select, changed)

    names = ", ".join(list_argument_names(gym_id, module))
    label = f"NAME=VALUE, with spaces between several. It takes {names}."
    current = format_env_kwargs(environment.env_kwargs)
    app.push_screen(Prompt(f"Arguments of {gym_id}", label, current, submit_arguments))
