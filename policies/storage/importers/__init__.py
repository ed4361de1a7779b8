"""Converting the files that students' programs save into runs. Nothing in a file is run."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from engine import InputError
from engine.environments.interfaces import Task
from engine.environments.maze import MazeTask
from engine.settings import Value
from policies.core.files import decode_file_name, read_limited, wrap_file_errors
from policies.core.gym_arguments import EnvKwargs, format_env_kwargs
from policies.core.gym_description import PREFIX
from policies.core.metrics import stack_rows
from policies.core.model import Parameters
from policies.core.specs import EnvironmentSpec
from policies.recipes import find_recipe
from policies.registry import find_environment
from policies.runs.run import IMPORTED_RECIPE, Run, RunInfo, create_task
from policies.runs.stored_models import AnyModel
from policies.storage.importers.containers import Container, read_container
from policies.storage.importers.network import list_readings, read_maze_network
from policies.storage.importers.q_table import read_q_table
from policies.storage.importers.stable_baselines import (
    is_stable_baselines_file,
    read_stable_baselines,
)
from policies.storage.importers.state_dicts import is_torch_file
from policies.storage.importers.value_table import PlayerTable, combine_tables, read_value_table

MAX_BYTES = 16 * 1024 * 1024  # a checkpoint of two 512-wide networks with Adam's state takes 5 MiB


class ImportResult(NamedTuple):
    run: Run
    notes: list[str]  # what was assumed, as sentences
    mode_scores: dict[str, float | None]  # for a maze network


def import_files(
    paths: Sequence[Path],
    mode: str = "random",
    environment_id: str | None = None,
    env_kwargs: EnvKwargs | None = None,
) -> ImportResult:
    """Import one or both players' tic-tac-toe tables; a maze network, evaluated in `mode`; or a
    Q-table or network of the environment `environment_id`, with its arguments `env_kwargs`."""
    if env_kwargs and not environment_id:
        raise InputError("--env-arg needs --environment, with the id of a gym: environment")
    environment = find_environment(environment_id, env_kwargs) if environment_id else None
    tables: dict[int, PlayerTable] = {}
    for path in paths:
        with wrap_file_errors(path):
            data = _read_file(path)
            if import_policy := _select_importer(data, environment, mode):
                if len(paths) > 1:
                    raise InputError("a network or a Q-table is imported alone, with no other file")
                return import_policy(data, paths)
            table = read_value_table(data)
            if table.player in tables:
                raise InputError(
                    f"this is a second table for the {('first', 'second')[table.player]} player"
                )
            tables[table.player] = table
    parameters, notes = combine_tables(tables)
    run = _create_run(find_environment("tictactoe"), "book", parameters, paths, {})
    return ImportResult(run, notes, {})


def _read_file(path: Path) -> bytes:
    data = read_limited(path, MAX_BYTES)
    if not data:
        raise InputError("the file is empty")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(
            "this is a Git LFS pointer, and not the file; run `git lfs pull` beside it"
        )
    if data.lstrip()[:14].lower() == b"<!doctype html":
        raise InputError("this is a web page, and not the file; download the raw file")
    return data


def _select_importer(
    data: bytes, environment: EnvironmentSpec | None, mode: str
) -> Callable[[bytes, Sequence[Path]], ImportResult] | None:
    """Return the importer of `data`, or None if it can only be a table of tic-tac-toe."""
    if is_stable_baselines_file(data) or is_torch_file(data):
        if environment and environment.id != "maze":
            return partial(_import_network, environment=environment)
        if is_stable_baselines_file(data):
            raise InputError("a zip of Stable-Baselines3 needs --environment, such as gym:ID")
        return partial(_import_maze_network, mode=mode)
    if environment and environment.id == "tictactoe":
        return None
    container, notes = read_container(data), list[str]()
    if container and container.gym_id:
        environment = _find_named_environment(container, environment, notes)
    return partial(_import_q_table, environment=environment, notes=notes) if environment else None


def _find_named_environment(
    container: Container, chosen: EnvironmentSpec | None, notes: list[str]
) -> EnvironmentSpec:
    """Return the environment that `container` names, unless the user has `chosen` another."""
    import gymnasium

    # A file is often older than Gymnasium, which keeps only the newest version of an environment.
    name = container.gym_id
    gym_id = name if name in gymnasium.registry else re.sub(r"-v\d+$", "", name)
    if chosen and (chosen.env_kwargs or not chosen.id.startswith(PREFIX + gym_id)):
        return chosen
    environment = find_environment(PREFIX + gym_id, container.env_kwargs)
    arguments = f" with {format_env_kwargs(container.env_kwargs)}" * bool(container.env_kwargs)
    notes.append(f"It names {name}; took {environment.id}{arguments}")
    return environment


def _import_maze_network(data: bytes, paths: Sequence[Path], mode: str) -> ImportResult:
    recipe = find_recipe("maze", "book")
    recipe.specs["mode"].validate_value(mode)
    try:
        parameters, notes = read_maze_network(data)
    except InputError as error:
        advice = "; if it is not for the maze, say whose it is with --environment"
        raise InputError(f"{error}{advice * ('instead of' in str(error))}") from None
    runs = {
        each: _create_run(recipe.environment, recipe.name, parameters, paths, {"mode": each})
        for each in recipe.specs["mode"].choices
    }
    return ImportResult(runs[mode], notes, {each: run.info.score for each, run in runs.items()})


def _import_network(
    data: bytes, paths: Sequence[Path], environment: EnvironmentSpec
) -> ImportResult:
    """Import the reading of `data` that has the highest return."""
    if "maze" in environment.provides or {"control", "box-control"}.isdisjoint(
        environment.provides
    ):
        raise InputError(f"no network can be imported for {environment.id}")
    task = cast(Task, create_task(environment, {}, None))
    is_zip = is_stable_baselines_file(data)
    readings = [read_stable_baselines(data, task)] if is_zip else list_readings(data, task)
    results = [
        ImportResult(_create_run(environment, IMPORTED_RECIPE, parameters, paths, {}), notes, {})
        for parameters, notes in readings
    ]
    returns = [each.run.info.evaluation.get("mean_return", -math.inf) for each in results]
    best = results[returns.index(max(returns))]
    if len(results) > 1:
        best.notes[-1] += ", since a state_dict does not say, and no usual alternative does better"
    return best


def _import_q_table(
    data: bytes, paths: Sequence[Path], environment: EnvironmentSpec, notes: list[str]
) -> ImportResult:
    if not {"discrete", "control"} <= set(environment.provides):
        raise InputError(
            f"a Q-table needs numbered states and actions, which {environment.id} lacks"
        )
    task = create_task(environment, {}, None)
    assert isinstance(task, Task)
    parameters, table_notes = read_q_table(data, task)
    settings: dict[str, Value] = {"mode": task.mode} if isinstance(task, MazeTask) else {}
    run = _create_run(environment, "q-learning", parameters, paths, settings)
    return ImportResult(run, notes + table_notes, {})


def _create_run(
    environment: EnvironmentSpec,
    recipe: str,
    parameters: Parameters,
    paths: Sequence[Path],
    settings: dict[str, Value],
) -> Run:
    task = create_task(environment, settings, None)
    policy = environment.create_policy(parameters, task)
    metrics = environment.create_evaluator(task).evaluate_policy(policy)
    info = RunInfo(
        environment=environment.id,
        gym=environment.gym,
        recipe=recipe,
        settings=settings,
        seed=0,
        model=cast(AnyModel, policy.model),
        score=metrics.pop("score", None),
        evaluation=metrics,
        created=datetime.now(UTC),
        origin="imported from " + " and ".join(decode_file_name(path.name) for path in paths),
    )
    return Run(info, policy, stack_rows([]))
