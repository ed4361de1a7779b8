"""Runs a script, and logs the episodes of the environments that it makes through Gymnasium.

    python -P observer.py LOG SCRIPT [ARGUMENT...]

It imports nothing of this project, whose package names a script may use for its own modules. It
wraps two methods of the wrapper that `gymnasium.make` always adds, so the script's objects stay as
they are. The log is a sequence of pickled lists, each of the events since the last.
"""

import atexit
import os
import pickle
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from gymnasium.wrappers import OrderEnforcing, TimeLimit

FLUSH_SECONDS = 0.2
MAX_RECORDED_STEPS = 1000
RECORDING_RATIO = 1.25  # of the numbers of two episodes in a row that are logged with their actions


@contextmanager
def suppress_errors() -> Iterator[None]:
    """Let the script go on if its spaces or rewards are of a kind that cannot be logged."""
    with suppress(Exception):
        yield


class Episode:
    def __init__(self, env: Any, seed: int | None) -> None:
        self.id = env.spec.id
        rng = env.np_random if seed is None else np.random.default_rng(seed)
        self.start = rng.bit_generator.state
        self.actions: list[Any] = []
        self.rewards: list[Any] = []


class Observer:
    def __init__(self, log_path: str) -> None:
        self._log_path, self._process_id = log_path, os.getpid()
        self._episodes: WeakKeyDictionary[Any, Episode] = WeakKeyDictionary()
        self._counts: dict[str, int] = {}
        self._next_recordings: dict[str, float] = {}
        self._last_episodes: dict[str, Episode] = {}
        self._events: list[tuple[Any, ...]] = []
        self._start_time = self._flush_time = perf_counter()

    def install_hooks(self) -> None:
        reset, step, episodes = OrderEnforcing.reset, OrderEnforcing.step, self._episodes
        limited_step = TimeLimit.step

        def observe_reset(wrapper: Any, *, seed: int | None = None, options: Any = None) -> Any:
            self._end_episode(wrapper, terminated=False)
            if wrapper.unwrapped.spec and os.getpid() == self._process_id:
                self._start_episode(wrapper, seed if isinstance(seed, int) else None)
            return reset(wrapper, seed=seed, options=options)

        def observe_step(wrapper: Any, action: Any) -> Any:
            result = step(wrapper, action)
            if episode := episodes.get(wrapper):
                episode.actions.append(
                    action if isinstance(action, int | np.integer) else copy(action)
                )
                episode.rewards.append(result[1])
                if result[2] or result[3]:
                    self._end_episode(wrapper, result[2])
            return result

        def observe_limit(wrapper: Any, action: Any) -> Any:
            result = limited_step(wrapper, action)
            if result[3]:
                self._end_episode(wrapper.env, terminated=False)
            return result

        OrderEnforcing.reset, OrderEnforcing.step = observe_reset, observe_step  # type: ignore[method-assign,assignment]
        TimeLimit.step = observe_limit  # type: ignore[method-assign,assignment]

    @suppress_errors()
    def _start_episode(self, wrapper: Any, seed: int | None) -> None:
        env = wrapper.unwrapped
        if (id := env.spec.id) not in self._counts:
            self._counts[id], self._next_recordings[id] = 0, 1
            arguments = {name: repr(value) for name, value in env.spec.kwargs.items()}
            self._events.append(
                ("environment", id, arguments, env.observation_space, env.action_space)
            )
        self._episodes[wrapper] = Episode(env, seed)

    @suppress_errors()
    def _end_episode(self, wrapper: Any, terminated: bool) -> None:
        if not (episode := self._episodes.pop(wrapper, None)) or not episode.actions:
            return
        id, now = episode.id, perf_counter()
        self._counts[id] += 1
        self._last_episodes[id] = episode
        total, length = float(np.asarray(sum(episode.rewards)).sum()), len(episode.rewards)
        self._events.append(
            ("episode", id, total, length, bool(terminated), now - self._start_time)
        )
        if self._counts[id] >= self._next_recordings[id]:
            self._next_recordings[id] = self._counts[id] * RECORDING_RATIO
            self._add_recording(episode)
        if now - self._flush_time > FLUSH_SECONDS:
            self._flush_events()

    def _add_recording(self, episode: Episode) -> None:
        actions = [
            np.asarray(each).ravel().tolist() for each in episode.actions[:MAX_RECORDED_STEPS]
        ]
        rewards = np.ravel(episode.rewards[:MAX_RECORDED_STEPS]).tolist()
        event = "recording", episode.id, self._counts[episode.id], episode.start, actions, rewards
        self._events.append(event)

    @suppress_errors()
    def finish_log(self) -> None:
        for episode in self._last_episodes.values():
            self._add_recording(episode)
        self._flush_events()

    def _flush_events(self) -> None:
        if os.getpid() == self._process_id:  # and not a fork of it
            with Path(self._log_path).open("ab") as log:
                log.write(pickle.dumps(self._events))
        self._events, self._flush_time = [], perf_counter()


if __name__ == "__main__":
    observer = Observer(sys.argv[1])
    observer.install_hooks()
    atexit.register(observer.finish_log)
    del sys.argv[:2]
    sys.path.insert(0, str(Path(sys.argv[0]).resolve().parent))
    runpy.run_path(sys.argv[0], run_name="__main__")
