"""Describes a Gymnasium environment, which means constructing it."""

import json
import math
import sys
from contextlib import redirect_stdout
from copy import deepcopy
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from msgspec.structs import replace

from engine import InputError
from engine.arrays import Floats
from policies.core.code_errors import convert_exception
from policies.core.flattening import MAX_BOX_SIZE, flatten_observation
from policies.core.gym_arguments import EnvKwargs, decode_env_kwargs, encode_env_kwargs
from policies.core.gym_description import (
    MAX_ACTIONS,
    MAX_FINITE_DIMENSIONS,
    MAX_TABLE_SIZE,
    BoxActions,
    BoxObservations,
    FiniteObservations,
    GymDescription,
)
from policies.gym.adapters import Env, get_env_parameters, make_env, report_env_errors
from policies.gym.interface_check import check_interface, check_spaces
from policies.gym.modules import import_modules
from policies.gym.published_model import MODEL_SAMPLING_ENVS, is_true_model, read_model
from policies.gym.spaces import list_simple_spaces

UNBOUNDED = 1e6  # some environments write the largest float instead of infinity
RANGE_SAMPLE_STEPS = 2000

# From Gymnasium's documentation. Environments do not publish the names of their actions.
_ACTION_NAMES: dict[type, tuple[str, ...]] = {
    FrozenLakeEnv: ("left", "down", "right", "up"),
    CliffWalkingEnv: ("up", "right", "down", "left"),
    TaxiEnv: ("south", "north", "east", "west", "pick up", "drop off"),
    BlackjackEnv: ("stick", "hit"),
}


def describe_environment(id: str, module: str, env_kwargs: EnvKwargs) -> GymDescription:
    """Describe the environment `id`, which `module` may register, as `env_kwargs` configure it."""
    with report_env_errors(id, {}):
        version = import_modules(module)
    kwargs_json = json.dumps(encode_env_kwargs(env_kwargs))
    try:
        with redirect_stdout(sys.stderr):  # standard output is for results, such as JSON
            return _create_description(id, module, kwargs_json, version)
    except InputError:
        raise
    except Exception as error:
        raise convert_exception(error, f"while trying out {id}") from None


@cache
def _create_description(id: str, module: str, kwargs_json: str, version: int) -> GymDescription:
    stored_kwargs = json.loads(kwargs_json)
    if env_kwargs := decode_env_kwargs(stored_kwargs):
        _check_parameters(id, module, env_kwargs)
        _check_behavior(id, module, env_kwargs)
    with make_env(id, module, decode_env_kwargs(stored_kwargs)) as env:
        assert env.spec
        check_spaces(env.unwrapped)
        actions = _describe_actions(env, id)
        if not type(env.unwrapped).__module__.startswith("gymnasium."):
            check_interface(env.unwrapped)
        # Arguments can change the rewards or the difficulty, for which the threshold was set.
        threshold = None if env_kwargs else env.spec.reward_threshold
        description = GymDescription(
            id=env.spec.id,  # with its version, if `id` has none
            observations=_describe_observations(env, id),
            **actions,
            max_steps=env.spec.max_episode_steps,
            reward_threshold=None if threshold is None else float(threshold),
            stored_kwargs=stored_kwargs,
        )
        model = None if description.box_actions else read_model(env)
        if model and is_true_model(model, env, description):
            is_stochastic = (model.probabilities.max(axis=2) < 1).any()
            description = replace(
                description, model="stochastic" if is_stochastic else "deterministic"
            )
    return description


def describe_spaces(id: str, observation_space: Any, action_space: Any) -> GymDescription:
    """Describe an environment that cannot be constructed here, from its spaces alone."""
    env: Any = SimpleNamespace(
        observation_space=observation_space,
        action_space=action_space,
        unwrapped=None,
        reset=lambda seed=None: (observation_space.sample(), {}),
        step=lambda action: (observation_space.sample(), 0.0, False, False, {}),
    )
    observations = _describe_observations(env, id)
    return GymDescription(id=id, observations=observations, **_describe_actions(env, id))


def list_argument_names(id: str, module: str) -> list[str]:
    """Return the names of the keyword arguments that the environment `id` is known to take."""
    names = [
        name
        for name, parameter in (get_env_parameters(id, module) or {}).items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]
    return [*(name for name in names if name != "render_mode"), "max_episode_steps"]


def _check_parameters(id: str, module: str, env_kwargs: EnvKwargs) -> None:
    """Check `env_kwargs` against the constructor, which would take the text "flase" for True."""
    if (parameters := get_env_parameters(id, module)) is None:
        return
    names = list_argument_names(id, module)
    takes_any_name = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    for name, value in env_kwargs.items():
        if name not in names and not takes_any_name:
            raise InputError(f"{id} has no argument {name!r}; choose from {', '.join(names)}")
        default = parameters[name].default if name in parameters else None
        if isinstance(default, bool) and value not in (True, False):
            raise InputError(f"{name} must be True or False, not {value!r}")
        if isinstance(default, int | float) and not isinstance(value, int | float | None):
            raise InputError(f"{name} must be a number, not {value!r}")


def _check_behavior(id: str, module: str, env_kwargs: EnvKwargs) -> None:
    """Refuse `env_kwargs` that the constructor accepts, but with which `id` cannot be learned."""
    with (
        make_env(id, module, deepcopy(env_kwargs)) as env,
        make_env(id, module, deepcopy(env_kwargs)) as second_env,
        report_env_errors(id, env_kwargs),
    ):
        model, second_model = read_model(env), read_model(second_env)
        if not model and type(env.unwrapped) in MODEL_SAMPLING_ENVS:
            raise InputError("it has no start state, or probabilities outside 0 to 1")
        if not all(map(np.array_equal, model or (), second_model or ())):
            raise InputError(
                "each instance differs, so training and evaluation would not share one; "
                "give a fixed map or a seed"
            )
        if type(env.unwrapped).__module__.startswith("gymnasium."):  # a user's has its own check
            env.reset(seed=0)
            env.step(env.action_space.sample())


def check_description(saved: GymDescription, module: str) -> None:
    """Refuse a saved run whose weights would be misread in the environment as it is installed."""

    def get_layout(description: GymDescription) -> tuple[object, ...]:
        observations = description.observations
        layout: object = observations
        if isinstance(saved.observations, BoxObservations):  # which can stand for integers too
            is_box = isinstance(observations, BoxObservations)
            layout = len(observations.low if is_box else observations.sizes)  # type: ignore[union-attr]
        actions = len(description.action_names), description.first_action, description.box_actions
        return layout, actions, saved.model and description.model

    if get_layout(saved) != get_layout(describe_environment(saved.id, module, saved.env_kwargs)):
        raise InputError(f"the spaces or the model of {saved.id} differ from those of this run")


def _has_own_spaces(env: Env) -> bool:
    own = env.unwrapped
    return env.action_space is own.action_space and env.observation_space is own.observation_space


def _name_space(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Box):
        return f"Box of shape {space.shape}"
    return str(space) if isinstance(space, spaces.Discrete) else type(space).__name__


def _describe_actions(env: Env, id: str) -> dict[str, Any]:
    """Return the fields of `GymDescription` that describe the actions of `env`."""
    space = env.action_space
    if isinstance(space, spaces.Discrete) and space.n <= MAX_ACTIONS:
        start = int(space.start)
        names = _ACTION_NAMES.get(type(env.unwrapped))
        names = names if names and _has_own_spaces(env) else None
        numbers = tuple(f"action {start + index}" for index in range(space.n))
        return {"action_names": names or numbers, "first_action": start}
    if isinstance(space, spaces.Box) and space.dtype.kind == "f" and space.low.size <= MAX_ACTIONS:
        if not (np.abs([space.low, space.high]) <= UNBOUNDED).all():
            raise InputError(f"{id} has actions without bounds; give its Box a low and a high")
        low, high = (tuple(each.ravel().tolist()) for each in (space.low, space.high))
        numbers = tuple(f"action {index}" for index in range(len(low)))
        return {"action_names": numbers, "box_actions": BoxActions(low, high, space.shape)}
    raise InputError(
        f"{id} has the action space {_name_space(space)}; supported are a Discrete one of at most "
        f"{MAX_ACTIONS:,} actions, and a Box of as many floats"
    )


def _describe_observations(env: Env, id: str) -> FiniteObservations | BoxObservations:
    """Number the states if a table can hold them, and otherwise give the bounds of a network."""
    space, actions = env.observation_space, env.action_space
    low, high = (flatten_observation(_get_bound(space, end, id)).astype(float) for end in (0, 1))
    if not 0 < len(low) <= MAX_BOX_SIZE:
        raise InputError(f"{id} has {len(low):,} observed values; the limit is {MAX_BOX_SIZE:,}")
    parts = list_simple_spaces(space)
    is_countable = all(np.dtype(part.dtype).kind in "iub" for part in parts)
    # A table has a column for each action. With continuous ones, a network takes states as one-hot.
    max_count = MAX_TABLE_SIZE // actions.n if isinstance(actions, spaces.Discrete) else 1000
    is_small = (
        len(low) <= MAX_FINITE_DIMENSIONS and math.prod((high - low + 1).tolist()) <= max_count
    )
    if not (isinstance(space, spaces.Discrete) or (is_countable and is_small)):
        return _describe_box(env, low, high)
    own, columns = env.unwrapped, 1
    if isinstance(own, FrozenLakeEnv | CliffWalkingEnv) and _has_own_spaces(env):
        columns = own.ncol if isinstance(own, FrozenLakeEnv) else own.shape[1]
    sizes, starts = (tuple(map(int, each)) for each in (high - low + 1, low))
    return FiniteObservations(sizes, starts, columns)


def _get_bound(space: spaces.Space[Any], end: int, id: str) -> Any:
    """Return the lowest observation of `space` if `end` is 0, and the highest if it is 1."""
    match space:
        case spaces.Box():
            return space.high if end else space.low
        case spaces.Discrete():
            return space.start + end * (space.n - 1)
        case spaces.MultiDiscrete():
            return space.start + end * (space.nvec - 1)
        case spaces.MultiBinary():
            return np.full(space.shape, end)
        case spaces.Tuple() | spaces.Dict() if parts := list_simple_spaces(space):
            return [_get_bound(part, end, id) for part in parts]
    raise InputError(
        f"{id} has the observation space {_name_space(space)}; supported are Box, Discrete, "
        "MultiDiscrete, MultiBinary, and a Dict or Tuple of those"
    )


def _describe_box(env: Env, low: Floats, high: Floats) -> BoxObservations:
    """A missing bound becomes the extreme of random play, widened by a quarter of the range."""
    if (low < -UNBOUNDED).any() or (high > UNBOUNDED).any():
        env.action_space.seed(0)
        observation, info = env.reset(seed=0)
        samples = [flatten_observation(observation).astype(float)]
        for _ in range(RANGE_SAMPLE_STEPS):
            mask = (
                info.get("action_mask") if isinstance(env.action_space, spaces.Discrete) else None
            )
            action = env.action_space.sample(None if mask is None else np.array(mask, np.int8))
            observation, _, terminated, truncated, info = env.step(action)
            samples.append(flatten_observation(observation).astype(float))
            if terminated or truncated:
                info = env.reset()[1]
        margin = np.ptp(samples, axis=0) / 4
        low = np.where(low < -UNBOUNDED, np.min(samples, axis=0) - margin, low)
        high = np.where(high > UNBOUNDED, np.max(samples, axis=0) + margin, high)
    high = np.where(high > low, high, low + 1)  # a constant must still have a range to divide by
    return BoxObservations(tuple(low.tolist()), tuple(high.tolist()))
