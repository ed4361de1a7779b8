"""What is known of a Gymnasium environment without constructing it. It is saved with each run."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, field

from engine import InputError
from engine.environments.interfaces import Box, Discrete, Observation
from policies.core.flattening import MAX_BOX_SIZE, flatten_observation
from policies.core.gym_arguments import decode_env_kwargs, encode_env_kwargs, format_env_kwargs

PREFIX = "gym:"
MAX_ACTIONS = 1000
MAX_TABLE_SIZE = 250_000  # states × actions; a run's checkpoints must fit in a policy file
MAX_FINITE_DIMENSIONS = 32

Size = Annotated[int, Meta(ge=1, le=MAX_TABLE_SIZE)]


class FiniteObservations(Struct, frozen=True, tag_field="kind", tag="finite"):
    """One integer or several. Their combinations are numbered as states, the last fastest."""

    sizes: Annotated[tuple[Size, ...], Meta(min_length=1, max_length=MAX_FINITE_DIMENSIONS)]
    starts: tuple[int, ...]  # the lowest value of each
    columns: Size = 1  # if the states are the cells of a grid

    def __post_init__(self) -> None:
        if len(self.starts) != len(self.sizes) or math.prod(self.sizes) % self.columns:
            raise InputError("starts and columns must fit sizes")

    @property
    def space(self) -> Discrete:
        return Discrete(math.prod(self.sizes), self.columns)

    def encode_observation(self, observation: Any) -> int:
        values, state = flatten_observation(observation).tolist(), 0
        if len(values) != len(self.sizes):
            raise self._create_error(observation)
        for value, size, start in zip(values, self.sizes, self.starts, strict=True):
            if value not in range(start, start + size):
                raise self._create_error(observation)
            state = state * size + int(value) - start
        return state

    def decode_state(self, state: Observation) -> int | tuple[int, ...]:
        indices = np.unravel_index(state, self.sizes)
        values = tuple(int(each) + start for each, start in zip(indices, self.starts, strict=True))
        return values if len(values) > 1 else values[0]

    def _create_error(self, observation: object) -> InputError:
        ranges = (f"{a} to {a + n - 1}" for a, n in zip(self.starts, self.sizes, strict=True))
        return InputError(
            f"an observation must be whole numbers from {', '.join(ranges)}, not {observation!r}"
        )


class BoxObservations(Struct, frozen=True, tag_field="kind", tag="box"):
    """A flattened observation. Its bounds serve scaling and tiling, and may be exceeded."""

    low: Annotated[tuple[float, ...], Meta(min_length=1, max_length=MAX_BOX_SIZE)]
    high: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.low) != len(self.high) or not np.less(self.low, self.high).all():
            raise InputError("each value of low must be below that of high")

    @property
    def space(self) -> Box:
        return Box(np.array(self.low), np.array(self.high))

    def encode_observation(self, observation: Any) -> Observation:
        values = flatten_observation(observation).astype(float)
        if len(values) != len(self.low) or np.count_nonzero(np.isfinite(values)) < len(values):
            raise InputError(
                f"an observation must be {len(self.low)} finite numbers, not {values.round(3)}"
            )
        return values

    def decode_state(self, state: Observation) -> Observation:
        return np.round(state, 3)


class BoxActions(Struct, frozen=True):
    """An array of numbers within finite bounds, which are flattened."""

    low: Annotated[tuple[float, ...], Meta(min_length=1, max_length=MAX_ACTIONS)]
    high: tuple[float, ...]
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        if not len(self.low) == len(self.high) == math.prod(self.shape):
            raise InputError("low, high and shape must have the same size")
        if not np.less(self.low, self.high).all():
            raise InputError("each action's lower bound must be below its upper bound")


class GymDescription(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Gymnasium imports whatever precedes a colon in an id, so a file's id must have none.
    id: Annotated[str, Meta(pattern=r"^[\w./-]+\Z", max_length=200)]
    observations: FiniteObservations | BoxObservations
    action_names: Annotated[tuple[str, ...], Meta(min_length=1, max_length=MAX_ACTIONS)]
    first_action: int = 0
    box_actions: BoxActions | None = None  # if set, `action_names` names their components
    max_steps: Annotated[int, Meta(ge=1)] | None = None
    reward_threshold: float | None = None
    model: Literal["deterministic", "stochastic"] | None = None  # if it publishes a true one
    stored_kwargs: dict[str, Any] = field(name="kwargs", default={})  # see `encode_env_kwargs`

    def __hash__(self) -> int:
        return hash((self.id, format_env_kwargs(self.env_kwargs)))  # a dict has no hash

    @property
    def action_space(self) -> Discrete | Box:
        if box := self.box_actions:
            return Box(np.array(box.low), np.array(box.high))
        return Discrete(len(self.action_names))

    def decode_actions(self, actions: Any) -> Any:
        """Return one of a task's `actions`, or a batch of them, as Gymnasium takes it."""
        if box := self.box_actions:
            return np.asarray(actions, np.float32).reshape((*np.shape(actions)[:-1], *box.shape))
        return self.first_action + actions

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The user's keyword arguments for `gymnasium.make`."""
        return decode_env_kwargs(self.stored_kwargs)

    def __post_init__(self) -> None:
        encode_env_kwargs(self.env_kwargs)  # refuses invalid ones in a file
        if isinstance(self.observations, BoxObservations) or self.box_actions:
            if self.model:
                raise InputError("a model needs finite observations and actions")
        elif (size := self.observations.space.n * len(self.action_names)) > MAX_TABLE_SIZE:
            raise InputError(
                f"{self.id} has {size:,} pairs of state and action; the limit is {MAX_TABLE_SIZE:,}"
            )
