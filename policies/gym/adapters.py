"""Constructs Gymnasium's environments, and gives them this project's interfaces."""

import inspect
import math
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.random import Generator

from engine import InputError
from engine.arrays import Bools, Floats
from engine.environments.interfaces import (
    Action,
    Actions,
    AutoResetVectorEnvironment,
    Discrete,
    Observation,
    Observations,
)
from policies.core.code_errors import UserCodeError, convert_exception, locate_method
from policies.core.episode_seeds import RestoredGenerator
from policies.core.gym_arguments import EnvKwargs, format_env_kwargs
from policies.core.gym_description import BoxObservations, GymDescription
from policies.gym.interface_check import STEP_RESULT
from policies.gym.modules import MODULES_VARIABLE, import_modules
from policies.gym.spaces import encode_with_original, has_large_image

Env = gymnasium.Env[Any, Any]


def make_env(id: str, module: str, env_kwargs: EnvKwargs, **options: Any) -> Env:
    """Call `gymnasium.make` for `id` with the user's `env_kwargs`, which `options` override."""
    with report_env_errors(id, env_kwargs):
        import_modules(module)
        with warnings.catch_warnings(action="ignore"):  # such as that a newer version exists
            return gymnasium.make(id, disable_env_checker=True, **{**env_kwargs, **options})


def get_env_parameters(id: str, module: str) -> Mapping[str, inspect.Parameter] | None:
    """Return the parameters of the constructor of `id`, or None if `id` is not registered."""
    with report_env_errors(id, {}):
        import_modules(module)
        specs = [
            spec
            for spec in gymnasium.registry.values()
            if id in (spec.id, spec.id.removesuffix(f"-v{spec.version}"))
        ]
        if not specs or not (creator := max(specs, key=lambda it: it.version or 0).entry_point):
            return None
        return inspect.signature(
            creator if callable(creator) else load_env_creator(creator)
        ).parameters


@contextmanager
def report_env_errors(id: str, env_kwargs: EnvKwargs) -> Iterator[None]:
    """Raise `InputError` in place of an error that a wrong `id` or `env_kwargs` can cause."""
    try:
        yield
    except UserCodeError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".")
        if isinstance(error, gymnasium.error.UnregisteredEnv):
            reason += (
                f" (if it is your own, name its file with --environment, or set {MODULES_VARIABLE} "
                "to its file or module)"
            )
        elif not (env_kwargs or isinstance(error, gymnasium.error.Error | InputError)):
            if (located := convert_exception(error, f"while making {id}")).traceback:
                raise located from None
        elif not isinstance(error, gymnasium.error.Error | ImportError | TypeError | InputError):
            reason = f"{type(error).__name__}: {reason}"
        if isinstance(error, TypeError) and "required positional" in reason:
            reason += "; give it a default, or pass --env-arg NAME=VALUE"
        arguments = f" with {format_env_kwargs(env_kwargs)}" * bool(env_kwargs)
        raise InputError(f"Gymnasium cannot make {id!r}{arguments}: {reason}") from None


def sample_seed(rng: Generator) -> int:
    return int(rng.integers(2**32))


class GymEnvironment:
    """An `Environment` that steps `env`. Its first reset seeds `env` from `rng`."""

    def __init__(self, env: Env, description: GymDescription) -> None:
        self.env = env
        self.observation_space = description.observations.space
        self.action_space = description.action_space
        self._encode_observation: Callable[[Any], Any] = description.observations.encode_observation
        if has_large_image(env.observation_space):
            self._encode_observation = partial(encode_with_original, self._encode_observation)
        self._decode_action: Callable[[Any], Any] = description.decode_actions
        if not description.box_actions:
            # Gymnasium checks a numpy integer faster than a Python one, whose range it must test.
            actions = description.decode_actions(np.arange(len(description.action_names)))
            self._decode_action = list(actions).__getitem__
        self._seeding_rng: Generator | None = None
        self._info: Any = {}  # of the latest reset or step

    def reset(self, rng: Generator) -> Observation:
        seed = None
        if isinstance(rng, RestoredGenerator):
            self.env.unwrapped.np_random = rng
        elif rng is not self._seeding_rng:  # seeding costs many steps
            seed, self._seeding_rng = sample_seed(rng), rng
        try:
            observation, self._info = self.env.reset(seed=seed)
            return self._encode_observation(observation)
        except Exception as error:
            raise self._convert_error(error, "reset") from None

    def step(self, action: Action, rng: Generator) -> tuple[Observation, float, bool, bool]:
        action = self._decode_action(action)
        try:
            observation, reward, terminated, truncated, self._info = self.env.step(action)
            if not math.isfinite(reward := float(reward)):
                raise InputError(f"its reward is {reward}; return a finite number")
            state = self._encode_observation(observation)
        except Exception as error:
            raise self._convert_error(error, "step", action) from None
        return state, reward, bool(terminated), bool(truncated and not terminated)

    def _convert_error(self, error: Exception, method_name: str, *arguments: object) -> InputError:
        location = locate_method(self.env.unwrapped, method_name)
        call = f"in {method_name}({', '.join(map(str, arguments))})"
        if isinstance(error, InputError):
            return UserCodeError(f"{location}{error} ({call})")
        converted = convert_exception(error, call, location)
        if method_name == "step" and not converted.traceback:  # its result could not be read
            return UserCodeError(f"{converted}; every branch must return `{STEP_RESULT}`")
        return converted

    def render_text(self) -> str | None:
        """The present state, if `env` was made with the render mode "ansi"."""
        return str(self.env.render()) if self.env.render_mode == "ansi" else None


class MaskedGymEnvironment(GymEnvironment):
    """An adapter for an environment whose `info["action_mask"]` marks its legal actions.

    An illegal action is replaced by a random legal one. It is then never worth more than the best
    legal action, so an agent that knows of no mask still learns the right values.
    """

    def get_action_mask(self) -> Bools:
        mask, all_legal = (
            self._info.get("action_mask"),
            np.ones(cast(Discrete, self.action_space).n, bool),
        )
        return np.array(mask, bool) if np.any(mask) else all_legal

    def step(self, action: int, rng: Generator) -> tuple[Observation, float, bool, bool]:
        mask = self.get_action_mask()
        return super().step(action if mask[action] else int(rng.choice(mask.nonzero()[0])), rng)


def create_adapter(spec: EnvSpec, description: GymDescription) -> GymEnvironment:
    """Create the environment of `spec`, which need not be registered in this process."""
    return GymEnvironment(gymnasium.make(spec), description)


class NativeGymEnvironment(GymEnvironment):
    """An adapter whose states are the observations of `env`, which are not converted."""

    def __init__(self, env: Env, description: GymDescription) -> None:
        # Gymnasium's check that `reset` came first slows each step, and our loops ensure it.
        assert env.spec
        with env:
            super().__init__(gymnasium.make(replace(env.spec, order_enforce=False)), description)
        self._encode_observation = np.asarray


class GymVectorEnvironment(AutoResetVectorEnvironment):
    """A `VectorEnvironment` that steps an environment's own array implementation.

    That restarts a finished episode by itself, during the next step, and ignores the action. Such
    a step is not a transition, so `pending_resets` marks it beforehand.
    """

    def __init__(self, env: VectorEnv[Any, Any, Any], description: GymDescription) -> None:
        self._env = env
        weakref.finalize(self, env.close)
        self._decode_actions = description.decode_actions
        self.pending_resets: Bools = np.zeros(env.num_envs, bool)

    def reset(self, mask: Bools, rng: Generator) -> Observations:
        """Unless `mask` is all true, it must mark the episodes that have just ended."""
        if mask.all():
            self._observations = self._flatten_observations(
                self._env.reset(seed=sample_seed(rng))[0]
            )
            self.pending_resets = ~mask
        return self._observations

    def step(self, actions: Actions, rng: Generator) -> tuple[Observations, Floats, Bools, Bools]:
        observations, rewards, terminated, truncated, _ = self._env.step(
            self._decode_actions(actions)
        )
        self._observations = self._flatten_observations(observations)
        self.pending_resets = terminated | truncated
        return self._observations, rewards, terminated, truncated & ~terminated

    def _flatten_observations(self, observations: Any) -> Observations:
        return np.array(observations, float).reshape(self._env.num_envs, -1)


def make_vector_environment(
    env: Env, description: GymDescription, count: int
) -> GymVectorEnvironment | None:
    """Return `count` vectorized copies of `env`, or None if it has no equivalent vector form."""
    spec = env.spec
    if not spec or not spec.vector_entry_point or spec.additional_wrappers:
        return None
    is_array = isinstance(env.observation_space, gymnasium.spaces.Box)
    if not (is_array and isinstance(description.observations, BoxObservations)):
        return None
    try:
        vector_env = gymnasium.make_vec(spec, count, "vector_entry_point")
    except TypeError:  # the array implementation lacks one of the keyword arguments
        return None
    if (
        vector_env.metadata.get("autoreset_mode") != AutoresetMode.NEXT_STEP
        or vector_env.single_observation_space != env.observation_space
    ):
        return None
    return GymVectorEnvironment(vector_env, description)
