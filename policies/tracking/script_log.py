"""Reads what `observer.py` logs of a script, and turns it into a run."""

import ast
import pickle
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, cast

import gymnasium
import numpy as np
from msgspec.structs import replace

from engine import InputError
from engine.environments.interfaces import Task
from policies.core.checkpoint import Checkpoint, CheckpointInfo
from policies.core.episode_seeds import pack_state
from policies.core.files import decode_file_name
from policies.core.gym_description import PREFIX, GymDescription
from policies.core.metrics import OUTCOME_METRICS, Row, stack_rows
from policies.core.user_files import compute_digest
from policies.gym.inspection import describe_spaces
from policies.models.recorded_episodes import Recording, store_recordings
from policies.registry import create_gym_spec, find_environment
from policies.runs.run import Run, RunInfo, StopReason, create_task
from policies.runs.stored_models import AnyModel
from policies.training.history import thin_checkpoints

MAX_ROW_COUNT = 1000


@dataclass
class EnvironmentLog:
    """The episodes of all the script's environments that have the same id."""

    id: str
    arguments: dict[str, str]  # the `repr` of each
    observation_space: Any
    action_space: Any
    episodes: list[tuple[float, int, bool, float]] = field(default_factory=list)  # with the seconds
    recordings: dict[int, tuple[Any, ...]] = field(default_factory=dict)  # by the episode's number
    step_count: int = 0

    @property
    def recent_return(self) -> float:
        """The mean return of the last tenth of the episodes."""
        return float(np.mean([each[0] for each in self.episodes[len(self.episodes) * 9 // 10 :]]))


class ScriptLog:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.environments: dict[str, EnvironmentLog] = {}

    def read_new_events(self) -> EnvironmentLog | None:
        """Read what was appended, and return the environment that has taken the most steps."""
        while True:
            position = self._file.tell()
            try:
                events = pickle.load(self._file)  # which only the user's own script has written
            except (EOFError, pickle.UnpicklingError):  # the rest is still being written
                self._file.seek(position)
                break
            for kind, id, *fields in events:
                if kind == "environment":
                    self.environments[id] = EnvironmentLog(id, *fields)
                elif kind == "episode":
                    self.environments[id].episodes.append(tuple(fields))
                    self.environments[id].step_count += fields[1]
                else:
                    self.environments[id].recordings[fields[0]] = tuple(fields[1:])
        logs = (log for log in self.environments.values() if log.episodes)
        return max(logs, key=lambda log: log.step_count, default=None)


def create_run(log: EnvironmentLog, script: Path, code: bytes, stop_reason: StopReason) -> Run:
    """Return the run of `log`. It has no score, since it holds no policy to evaluate."""
    environment = create_gym_spec(gym := _describe_environment(log))
    task = cast(Task, create_task(environment, {}, None))
    step_totals = np.cumsum([0, *(each[1] for each in log.episodes)]).tolist()
    history = []
    for number, (start, actions, rewards) in log.recordings.items():
        actions = np.array(actions[: task.max_steps]) - gym.first_action
        seed = pack_state(start) if start["bit_generator"] == "PCG64" else 0
        recording = Recording(seed, list(actions), sum(rewards[: task.max_steps]))
        policy = environment.create_policy(store_recordings([recording], task), task)
        history.append(Checkpoint(CheckpointInfo(number, step_totals[number], None, {}), policy))
    *checkpoints, last = thin_checkpoints(history)
    name = decode_file_name(script.name)
    info = RunInfo(
        environment=environment.id,
        gym=gym,
        recipe=name,
        agent_digest=compute_digest(code),
        settings={},
        seed=0,
        model=cast(AnyModel, last.policy.model),
        score=None,
        episodes=len(log.episodes),
        updates=log.step_count,
        seconds=log.episodes[-1][3],
        created=datetime.now(UTC),
        origin=f"tracked from {name}",
        stop_reason=stop_reason,
        checkpoints=[each.info for each in checkpoints],
    )
    return Run(info, last.policy, stack_rows(_list_rows(log)), tuple(checkpoints))


def _describe_environment(log: EnvironmentLog) -> GymDescription:
    """Describe the environment as it is installed, or else by its spaces."""
    with suppress(InputError, ValueError, SyntaxError, gymnasium.error.Error):
        defaults = gymnasium.spec(log.id).kwargs
        env_kwargs = {
            name: ast.literal_eval(text)
            for name, text in log.arguments.items()
            if name != "render_mode" and text != repr(defaults.get(name))
        }
        # A replay must step the environment itself, since its model draws other random numbers.
        gym = cast(GymDescription, find_environment(PREFIX + log.id, env_kwargs).gym)
        return replace(gym, model=None)
    return describe_spaces(log.id, log.observation_space, log.action_space)


def _list_rows(log: EnvironmentLog) -> list[Row]:
    returns, lengths, terminated, seconds = np.array(log.episodes, float).T
    step_totals, termination_counts = lengths.cumsum(), terminated.cumsum()
    ends = np.linspace(0, len(returns), 1 + min(len(returns), MAX_ROW_COUNT)).round().astype(int)
    rows: list[Row] = []
    for start, end in pairwise(ends.tolist()):
        count = termination_counts[end - 1]
        rows.append(
            {
                "episodes": end,
                "steps": step_totals[end - 1],
                "updates": step_totals[end - 1],  # as for a user's agent
                "seconds": seconds[end - 1],
                "episode_return": returns[start:end].mean(),
                "episode_steps": lengths[start:end].mean(),
                **dict(zip(OUTCOME_METRICS, (count, 0, end - count), strict=True)),
            }
        )
    return rows
