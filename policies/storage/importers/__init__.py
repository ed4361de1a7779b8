"""Converting the files that students' programs save into runs. Nothing in a file is run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, cast

from engine import InputError
from engine.environments.interfaces import Task
from engine.environments.maze import MazeTask
from engine.settings import Value
from policies.core.files import decode_file_name, read_limited, wrap_file_errors
from policies.core.gym_arguments import EnvKwargs
from policies.core.metrics import stack_rows
from policies.core.model import Parameters
from policies.core.specs import EnvironmentSpec
from policies.recipes import find_recipe
from policies.registry import find_environment
from policies.runs.run import Run, RunInfo, create_task
from policies.runs.stored_models import AnyModel
from policies.storage.importers.network import is_torch_file, read_network
from policies.storage.importers.q_table import read_q_table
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
    """Import a maze network, evaluated in `mode`; one or both players' tic-tac-toe tables; or a
    Q-table of the environment `environment_id`, with its keyword arguments `env_kwargs`."""
    if env_kwargs and not environment_id:
        raise InputError("--env-arg needs --environment, with the id of a gym: environment")
    environment = find_environment(environment_id, env_kwargs) if environment_id else None
    tables: dict[int, PlayerTable] = {}
    for path in paths:
        with wrap_file_errors(path):
            data = read_limited(path, MAX_BYTES)
            if not data:
                raise InputError("the file is empty")
            is_network = is_torch_file(data)
            is_q_table = environment_id not in (None, "tictactoe")
            if (is_network or is_q_table) and len(paths) > 1:
                raise InputError("a network or a Q-table is imported alone, not with other files")
            if is_network and environment_id in (None, "maze"):
                return _import_network(data, paths, mode)
            if is_network:
                raise InputError(f"only maze networks can be imported, not {environment_id}'s")
            if environment and is_q_table:
                return _import_q_table(data, paths, environment)
            table = read_value_table(data)
            if table.player in tables:
                raise InputError(
                    f"this is a second table for the {('first', 'second')[table.player]} player"
                )
            tables[table.player] = table
    parameters, notes = combine_tables(tables)
    run = _create_run(find_environment("tictactoe"), "book", parameters, paths, {})
    return ImportResult(run, notes, {})


def _import_network(data: bytes, paths: Sequence[Path], mode: str) -> ImportResult:
    recipe = find_recipe("maze", "book")
    recipe.specs["mode"].validate_value(mode)
    parameters, notes = read_network(data)
    runs = {
        each: _create_run(recipe.environment, recipe.name, parameters, paths, {"mode": each})
        for each in recipe.specs["mode"].choices
    }
    return ImportResult(runs[mode], notes, {each: run.info.score for each, run in runs.items()})


def _import_q_table(
    data: bytes, paths: Sequence[Path], environment: EnvironmentSpec
) -> ImportResult:
    if not {"discrete", "control"} <= set(environment.provides):
        raise InputError(
            f"a Q-table needs numbered states and actions, which {environment.id} lacks"
        )
    task = create_task(environment, {}, None)
    assert isinstance(task, Task)
    parameters, notes = read_q_table(data, task)
    settings: dict[str, Value] = {"mode": task.mode} if isinstance(task, MazeTask) else {}
    return ImportResult(
        _create_run(environment, "q-learning", parameters, paths, settings), notes, {}
    )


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
