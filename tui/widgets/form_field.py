"""The description of one row of a settings form."""

from typing import NamedTuple

from engine.settings import SettingSpec, Value
from policies.core.gym_arguments import format_env_kwargs
from policies.core.gym_description import PREFIX
from policies.core.specs import EnvironmentSpec

ENV_KWARGS_FIELD = "env-args"  # not an identifier, so no keyword argument of an agent has this name


class Field(NamedTuple):
    spec: SettingSpec
    value: Value
    summary: str = ""  # a sentence about `value`, shown under the row
    primary: bool = True  # if False, the row is in the collapsed section
    modified: bool = False  # whether `value` differs from the recipe's
    lock_reason: str = ""  # if set, a change is rejected with this message
    extra_choices: tuple[str, ...] = ()  # listed after the spec's, and skipped by the arrow keys
    # If True, the row only shows `value`, and setting it asks the form's owner to open a prompt.
    opens_prompt: bool = False


def list_env_kwargs_fields(environment: EnvironmentSpec) -> list[Field]:
    """Return the row for the keyword arguments of `environment`, if it takes any."""
    if not environment.id.startswith(PREFIX):
        return []
    text = format_env_kwargs(environment.env_kwargs) or "none"
    help = "Keyword arguments for gymnasium.make. Press → to edit them."
    spec = SettingSpec(ENV_KWARGS_FIELD, str, help, choices=(text,))
    return [Field(spec, text, modified=bool(environment.env_kwargs), opens_prompt=True)]
