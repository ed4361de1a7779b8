"""Episodes of a user's agent or script, which Watch replays without the code that chose them."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import (
    Action,
    Actions,
    Discrete,
    Observation,
    Observations,
    Task,
)
from policies.core.episode_seeds import SEED_WORD_COUNT
from policies.core.model import Model, Parameters, Shapes, Weights

MAX_STEPS = 1000  # of a shown episode, since a greedy policy can loop for ever
CANNOT_ACT = (
    "this run holds recorded episodes, and not the code that chose their actions; Watch replays "
    "them, and `eval --agent FILE.py` evaluates your agent"
)


class Recording(NamedTuple):
    seed: int
    actions: Sequence[Action]
    episode_return: float  # by which a replay is known to be true
    values: Sequence[Floats] = ()  # of each action at each step, if the agent has any


class RecordedEpisodes(Model, frozen=True, tag="recorded-episodes"):
    episode_count: Annotated[int, Meta(ge=1, le=100)]
    step_count: Annotated[int, Meta(ge=1, le=MAX_STEPS)]  # to which each episode is padded
    action_size: Annotated[int, Meta(ge=0)]  # the numbers in a continuous action, or 0
    value_count: Annotated[int, Meta(ge=0)]

    @property
    def has_values(self) -> bool:
        return self.value_count > 0

    def get_weight_shapes(self) -> Shapes:
        steps = self.episode_count, self.step_count
        return {
            "seeds": (self.episode_count, SEED_WORD_COUNT),
            "lengths": (self.episode_count,),
            "returns": (self.episode_count,),
            "actions": (*steps, self.action_size or 1),
            **({"values": (*steps, self.value_count)} if self.value_count else {}),
        }

    def fits_task(self, task: Task) -> bool:
        space = task.action_space
        if isinstance(space, Discrete):
            return not self.action_size and self.value_count in (0, space.n)
        return (self.action_size, self.value_count) == (len(space.low), 0)

    def compute_action_values(self, weights: Weights, observation: Observation) -> Floats:
        raise InputError(CANNOT_ACT)

    def select_actions(self, weights: Weights, observations: Observations) -> Actions:
        raise InputError(CANNOT_ACT)

    def get_recording(self, weights: Weights, index: int) -> Recording:
        """Return the episode at `index`, modulo `episode_count`."""
        row = {name: array[index % self.episode_count] for name, array in weights.items()}
        steps = slice(max(1, int(row["lengths"])))
        seed = sum(int(word) % 2**32 << 32 * shift for shift, word in enumerate(row["seeds"]))
        actions = row["actions"][steps]
        return Recording(
            seed,
            list(actions) if self.action_size else list(map(int, actions[:, 0])),
            float(row["returns"]),
            list(row["values"][steps]) if self.value_count else (),
        )


def store_recordings(recordings: Sequence[Recording], task: Task) -> Parameters:
    """Return `recordings` as a model, whose shapes are the same for every checkpoint of a run."""
    space, values = task.action_space, recordings[0].values
    model = RecordedEpisodes(
        len(recordings),
        min(task.max_steps, MAX_STEPS),
        0 if isinstance(space, Discrete) else len(space.low),
        len(values[0]) if values else 0,
    )
    weights = {name: np.zeros(shape) for name, shape in model.get_weight_shapes().items()}
    for index, (seed, actions, episode_return, values) in enumerate(recordings):
        length = len(actions)
        weights["seeds"][index] = [(seed >> 32 * it) % 2**32 for it in range(SEED_WORD_COUNT)]
        weights["lengths"][index], weights["returns"][index] = length, episode_return
        weights["actions"][index, :length] = np.reshape(actions, (length, -1))
        if values:
            weights["values"][index, :length] = values
    return Parameters(model, dict(weights))
