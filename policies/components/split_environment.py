"""Slow environments on two cores: this process steps half of them, and another the rest."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats
from engine.environments.interfaces import Actions, Environment, Observations
from engine.environments.vector import SerialVectorEnvironment
from policies.processes.remote_object import RemoteObject

Factory = Callable[[], Environment]


class _Half:
    """`count` environments that draw from their own `rng`, so that no timing affects them."""

    def __init__(self, create: Factory, count: int, rng: Generator) -> None:
        self._environment = SerialVectorEnvironment([create() for _ in range(count)])
        self._rng = rng

    def reset(self, mask: Bools) -> Observations:
        return self._environment.reset(mask, self._rng)

    def step(self, actions: Actions) -> tuple[Observations, Floats, Bools, Bools]:
        return self._environment.step(actions, self._rng)


class SplitVectorEnvironment:
    """A `VectorEnvironment` of `count` results of `create`, which only this `rng` seeds."""

    def __init__(self, create: Factory, count: int, rng: Generator) -> None:
        self._remote_count = remote_count = count // 2
        remote_rng, local_rng = rng.spawn(2)
        self._remote = RemoteObject(partial(_Half, create, remote_count, remote_rng))
        self._local = _Half(create, count - remote_count, local_rng)
        self._remote_observations = create().observation_space.allocate_batch(remote_count)

    def reset(self, mask: Bools, rng: Generator) -> Observations:
        remote_mask, local_mask = mask[: self._remote_count], mask[self._remote_count :]
        if remote_mask.any():
            self._remote.start_call("reset", remote_mask)
        local_observations = self._local.reset(local_mask)
        if remote_mask.any():
            self._remote_observations = self._remote.finish_call()
        return np.concatenate([self._remote_observations, local_observations])

    def step(self, actions: Actions, rng: Generator) -> tuple[Observations, Floats, Bools, Bools]:
        self._remote.start_call("step", actions[: self._remote_count])
        local = self._local.step(actions[self._remote_count :])
        remote = self._remote.finish_call()
        self._remote_observations = remote[0]
        observations, rewards, terminated, truncated = map(
            np.concatenate, zip(remote, local, strict=True)
        )
        return observations, rewards, terminated, truncated
