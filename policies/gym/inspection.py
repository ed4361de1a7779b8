"""Describes a Gymnasium environment, which means constructing it."""

import json
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from msgspec.structs import replace

from engine import InputError
from policies.core.gym_arguments import EnvKwargs, decode_env_kwargs, encode_env_kwargs
from policies.core.gym_description import (
    MAX_ACTIONS,
    MAX_BOX_SIZE,
    BoxActions,
    BoxObservations,
    FiniteObservations,
    GymDescription,
)
from policies.gym.adapters import Env, get_env_parameters, make_env, report_env_errors
from policies.gym.published_model import MODEL_SAMPLING_ENVS, is_true_model, read_model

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
    return _create_description(id, module, json.dumps(encode_env_kwargs(env_kwargs)))


@cache
def _create_description(id: str, module: str, kwargs_json: str) -> GymDescription:
    stored_kwargs = json.loads(kwargs_json)
    if env_kwargs := decode_env_kwargs(stored_kwargs):
        _check_parameters(id, module, env_kwargs)
        _check_behavior(id, module, env_kwargs)
    with make_env(id, module, decode_env_kwargs(stored_kwargs)) as env:
        assert env.spec
        # Arguments can change the rewards or the difficulty, for which the threshold was set.
        threshold = None if env_kwargs else env.spec.reward_threshold
        description = GymDescription(
            id=env.spec.id,  # with its version, if `id` has none
            observations=_describe_observations(env, id),
            **_describe_actions(env, id),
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
        env.reset(seed=0)
        env.step(env.action_space.sample())


def check_description(saved: GymDescription, module: str) -> None:
    """Refuse a saved run whose weights would be misread in the environment as it is installed."""

    def get_layout(description: GymDescription) -> tuple[object, ...]:
        observations = description.observations
        layout = (
            len(observations.low) if isinstance(observations, BoxObservations) else observations
        )
        actions = len(description.action_names), description.first_action, description.box_actions
        return layout, actions, description.model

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
        names = _ACTION_NAMES.get(type(env.unwrapped)) if _has_own_spaces(env) else None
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
    space = env.observation_space
    if isinstance(space, spaces.Box) and 0 < space.low.size <= MAX_BOX_SIZE:
        return _describe_box(env, space)
    if isinstance(space, spaces.MultiDiscrete):
        sizes, starts = space.nvec.ravel().tolist(), space.start.ravel().tolist()
        return FiniteObservations(tuple(sizes), tuple(starts))
    parts: Any = space.spaces if isinstance(space, spaces.Tuple) else [space]
    if not parts or not all(isinstance(part, spaces.Discrete) for part in parts):
        raise InputError(
            f"{id} has the observation space {_name_space(space)}; supported are Discrete, a Tuple "
            f"of Discrete, MultiDiscrete, and a Box of at most {MAX_BOX_SIZE:,} values"
        )
    own, columns = env.unwrapped, 1
    if isinstance(own, FrozenLakeEnv | CliffWalkingEnv) and _has_own_spaces(env):
        columns = own.ncol if isinstance(own, FrozenLakeEnv) else own.shape[1]
    sizes, starts = [int(part.n) for part in parts], [int(part.start) for part in parts]
    return FiniteObservations(tuple(sizes), tuple(starts), columns)


def _describe_box(env: Env, space: spaces.Box) -> BoxObservations:
    """A missing bound becomes the extreme of random play, widened by a quarter of the range."""
    low, high = space.low.astype(float).ravel(), space.high.astype(float).ravel()
    if (low < -UNBOUNDED).any() or (high > UNBOUNDED).any():
        env.action_space.seed(0)
        samples = [np.array(env.reset(seed=0)[0], float).ravel()]
        for _ in range(RANGE_SAMPLE_STEPS):
            observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
            samples.append(np.array(observation, float).ravel())
            if terminated or truncated:
                env.reset()
        margin = np.ptp(samples, axis=0) / 4
        low = np.where(low < -UNBOUNDED, np.min(samples, axis=0) - margin, low)
        high = np.where(high > UNBOUNDED, np.max(samples, axis=0) + margin, high)
    high = np.where(high > low, high, low + 1)  # a constant must still have a range to divide by
    return BoxObservations(tuple(low.tolist()), tuple(high.tolist()))
