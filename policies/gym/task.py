"""Any Gymnasium environment as a task."""

import re
import weakref
from collections.abc import Callable
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.environments.interfaces import (
    Discrete,
    Environment,
    Observation,
    Space,
    Task,
    VectorEnvironment,
)
from engine.environments.tabular import TabularEnvironment, TabularModel
from engine.settings import define_setting
from policies.core.gym_arguments import format_env_kwargs
from policies.core.gym_description import GymDescription

if TYPE_CHECKING:
    from policies.gym.adapters import Env, GymEnvironment

DEFAULT_MAX_STEPS = 1000
MAX_VARIANT_LENGTH = 64  # it is part of a file name, and an argument can be a whole map


@dataclass(frozen=True, kw_only=True)
class GymTask(Task):
    """A Gymnasium environment as a task. Constructing it waits until a member needs it."""

    default_settings = {"discount": 0.99}

    max_moves: int | None = define_setting(
        None,
        "The step limit; none means Gymnasium's, or 1,000 if it has none.",
        1,
        100_000,
        optional=True,
    )
    gym: GymDescription
    module: str = ""  # the module or file that the user named in order to register the environment

    @property
    def max_steps(self) -> int:
        return self.max_moves or self.gym.max_steps or DEFAULT_MAX_STEPS

    @cached_property
    def observation_space(self) -> Space:
        return self.gym.observations.space

    @cached_property
    def action_space(self) -> Space:
        return self.gym.action_space

    @property
    def action_names(self) -> tuple[str, ...]:
        return self.gym.action_names

    @property
    def variant(self) -> str:
        words = re.findall(r"-?[\w.]+", format_env_kwargs(self.gym.env_kwargs))
        return "-".join([self.gym.id, *words])[:MAX_VARIANT_LENGTH].rstrip("-")

    @property
    def solved_return(self) -> float | None:
        """Gymnasium's threshold, which holds only for its own step limit."""
        return self.gym.reward_threshold if self.max_moves in (None, self.gym.max_steps) else None

    def format_observation(self, observation: Observation) -> str:
        return str(self.gym.observations.decode_state(observation))

    @cached_property
    def model(self) -> TabularModel | None:
        from policies.gym.published_model import read_model

        if not self.gym.model:
            return None
        with closing(self._make_env()) as env:
            return read_model(env)

    def create_environment(self) -> Environment:
        """Return an environment that steps the model, which can be compiled, or else an adapter."""
        space = self.observation_space
        if self.model and isinstance(space, Discrete):
            return TabularEnvironment.create(self.model, self.max_steps, space.columns)
        return self._create_adapter(max_episode_steps=self.training_max_steps)

    def create_vector_environment(self, count: int) -> VectorEnvironment | None:
        from policies.gym.adapters import make_vector_environment

        if self.model or self.has_action_mask:
            return None
        with closing(self._make_env()) as env:
            return make_vector_environment(env, self.gym, count)

    def get_remote_factory(self) -> Callable[[], Environment] | None:
        """Offer only Gymnasium's own classes, since a user's may depend on this process's state."""
        from policies.gym.adapters import create_adapter

        with closing(self._make_env(max_episode_steps=self.training_max_steps)) as env:
            spec = env.spec
        is_built_in = spec and str(spec.entry_point).startswith("gymnasium.envs.")
        if not spec or not is_built_in or spec.additional_wrappers or self.model:
            return None
        return None if self.has_action_mask else partial(create_adapter, spec, self.gym)

    def create_native_environment(self, max_steps: int) -> Environment | None:
        """Return an adapter whose states are the `Box`'s own vectors, unless actions are masked."""
        from policies.gym.adapters import NativeGymEnvironment

        if self.has_action_mask or isinstance(self.observation_space, Discrete):
            return None
        env = self._make_env(max_episode_steps=max_steps)
        return _close_when_unused(NativeGymEnvironment(env, self.gym))

    def create_gym_spaces(self) -> tuple[Any, Any]:
        """Copies of the environment's own observation space and action space."""
        with closing(self._make_env()) as env:
            return deepcopy((env.observation_space, env.action_space))

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """The environment's "render_modes" and "render_fps", with defaults if it omits them."""
        with closing(self._make_env()) as env:
            own = env.metadata
        return {"render_modes": own.get("render_modes") or (), "render_fps": own.get("render_fps")}

    def create_rendering_environment(self, mode: str = "ansi") -> "GymEnvironment":
        """Return the environment itself, made with the render mode `mode` if it has that."""
        has_mode = mode in self.metadata["render_modes"]
        return self._create_adapter(render_mode=mode) if has_mode else self._create_adapter()

    def _create_adapter(self, **options: Any) -> "GymEnvironment":
        from policies.gym.adapters import GymEnvironment, MaskedGymEnvironment

        adapter_class = MaskedGymEnvironment if self.has_action_mask else GymEnvironment
        return _close_when_unused(adapter_class(self._make_env(**options), self.gym))

    @cached_property
    def has_action_mask(self) -> bool:
        """Whether a reset reports legal actions. A model gives every action a result instead."""
        if self.gym.model or self.gym.box_actions:
            return False
        with closing(self._make_env()) as env:
            mask = env.reset(seed=0)[1].get("action_mask", ())
        return bool(np.shape(mask) == (self.action_count,))

    def _make_env(self, **options: Any) -> "Env":
        from policies.gym.adapters import make_env
        from policies.gym.inspection import check_description

        check_description(self.gym, self.module)
        options.setdefault("max_episode_steps", self.max_steps)
        return make_env(self.gym.id, self.module, self.gym.env_kwargs, **options)


def _close_when_unused(adapter: "GymEnvironment") -> "GymEnvironment":
    """Close the environment of `adapter` once nothing refers to that, or else at exit."""
    weakref.finalize(adapter, adapter.env.close)
    return adapter
