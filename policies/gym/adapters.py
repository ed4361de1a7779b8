"""Constructs Gymnasium's environments, and gives them this project's interfaces."""

import inspect
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any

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
    Observation,
    Observations,
)
from policies.core.gym_arguments import EnvKwargs, format_env_kwargs
from policies.core.gym_description import BoxObservations, GymDescription

MODULES_VARIABLE = "RLBOOK_GYM_MODULES"

Env = gymnasium.Env[Any, Any]


def make_env(id: str, module: str, env_kwargs: EnvKwargs, **options: Any) -> Env:
    """Call `gymnasium.make` for `id` with the user's `env_kwargs`, which `options` override."""
    with report_env_errors(id, env_kwargs):
        _import_modules(module)
        with warnings.catch_warnings(action="ignore"):  # such as that a newer version exists
            return gymnasium.make(id, disable_env_checker=True, **{**env_kwargs, **options})


def get_env_parameters(id: str, module: str) -> Mapping[str, inspect.Parameter] | None:
    """Return the parameters of the constructor of `id`, or None if `id` is not registered."""
    with report_env_errors(id, {}):
        _import_modules(module)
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


def _import_modules(module: str) -> None:
    """Import `module` and the modules that the user has listed, which register environments."""
    modules = ["policies.envs", module, *os.environ.get(MODULES_VARIABLE, "").split(",")]
    for name in filter(None, map(str.strip, modules)):
        import_module(name)


@contextmanager
def report_env_errors(id: str, env_kwargs: EnvKwargs) -> Iterator[None]:
    """Raise `InputError` in place of an error that a wrong `id` or `env_kwargs` can cause."""
    try:
        yield
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".")
        if isinstance(error, gymnasium.error.UnregisteredEnv):
            reason += f" (if a module registers it, set {MODULES_VARIABLE} to its name)"
        elif not isinstance(error, gymnasium.error.Error | ImportError | TypeError | InputError):
            if not env_kwargs:  # a fault in the environment's code, which needs its traceback
                raise
            reason = f"{type(error).__name__}: {reason}"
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
        self._encode_observation = description.observations.encode_observation
        self._decode_action: Callable[[Any], Any] = description.decode_actions
        if not description.box_actions:
            # Gymnasium checks a numpy integer faster than a Python one, whose range it must test.
            actions = description.decode_actions(np.arange(len(description.action_names)))
            self._decode_action = list(actions).__getitem__
        self._seeding_rng: Generator | None = None

    def reset(self, rng: Generator) -> Observation:
        seed = None if rng is self._seeding_rng else sample_seed(rng)  # seeding costs many steps
        self._seeding_rng = rng
        return self._encode_observation(self.env.reset(seed=seed)[0])

    def step(self, action: Action, rng: Generator) -> tuple[Observation, float, bool, bool]:
        observation, reward, terminated, truncated, _ = self.env.step(self._decode_action(action))
        state = self._encode_observation(observation)
        return state, float(reward), bool(terminated), bool(truncated and not terminated)

    def render_text(self) -> str | None:
        """The present state, if `env` was made with the render mode "ansi"."""
        return str(self.env.render()) if self.env.render_mode == "ansi" else None


def create_adapter(spec: EnvSpec, description: GymDescription) -> GymEnvironment:
    """Create the environment of `spec`, which need not be registered in this process."""
    return GymEnvironment(gymnasium.make(spec), description)


class NativeGymEnvironment(GymEnvironment):
    """An adapter whose states are the observations of `env`, neither converted nor validated."""

    def __init__(self, env: Env, description: GymDescription) -> None:
        # Gymnasium's check that `reset` came first slows each step, and our loops ensure it.
        assert env.spec
        with env:
            super().__init__(gymnasium.make(replace(env.spec, order_enforce=False)), description)
        self._encode_observation = np.asarray  # type: ignore[assignment]

    def step(self, action: int, rng: Generator) -> tuple[Observation, float, bool, bool]:
        observation, reward, terminated, truncated, _ = self.env.step(self._decode_action(action))
        return observation, float(reward), terminated, truncated and not terminated


class GymVectorEnvironment(AutoResetVectorEnvironment):
    """A `VectorEnvironment` that steps an environment's own array implementation.

    That restarts a finished episode by itself, during the next step, and ignores the action. Such
    a step is not a transition, so `pending_resets` marks it beforehand.
    """

    def __init__(self, env: VectorEnv[Any, Any, Any], description: GymDescription) -> None:
        self._env = env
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
    if not isinstance(description.observations, BoxObservations):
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
