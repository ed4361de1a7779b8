"""Figures that are tables of state values."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.environments import blackjack
from engine.environments.grid import GridTask
from engine.environments.tabular import find_nonterminal_states
from policies.components.agent_learner import AgentLearner
from policies.core.plot import ValueTable
from policies.training.job import Job
from policies.training.sweep_measurements import RunBatch, create_template

_ACTION_SYMBOLS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_TIE_TOLERANCE = 1e-4  # above the error that dynamic programming leaves at its default threshold


@dataclass(frozen=True)
class TableMeasurement:
    """The values at the end of a run, and after each of `stages` episodes on the way."""

    stages: tuple[int, ...] = ()
    shows_actions: bool = False
    is_reference: bool = False  # whether its tables are only there for comparison

    def prepare_job(self, job: Job) -> AgentLearner | None:
        return create_template(job)

    def get_x(self, job: Job) -> Ints:
        return np.arange(job.agent_task.observation_space.n)  # type: ignore[union-attr]

    def _list_stages(self, job: Job) -> list[int]:
        total = job.config.episodes
        return [*(stage for stage in self.stages if stage < total), total]

    def measure_run(self, batch: RunBatch) -> Floats:
        """Return, for each stage, a row of V and, with `shows_actions`, a row of Q per action."""
        learner, rows, start = batch.create_learner(), [], 0
        for stage in self._list_stages(batch.job):
            batch.train_between(learner, start, stage)
            weights, start = learner.get_parameters().weights, stage
            rows.append(weights["v"] if "v" in weights else weights["q"].max(axis=1))
            rows.extend(weights["q"].T if self.shows_actions else ())
        return np.array(rows)

    def create_tables(self, job: Job, label: str, rows: Floats) -> Iterator[ValueTable]:
        """Yield the tables of each stage of `job`. `rows` is the mean result of `measure_run`."""
        stages, task = self._list_stages(job), job.task
        unit = "episode" if job.recipe.algorithm.samples_episodes else "sweep"
        for stage, stage_rows in zip(stages, np.split(rows, len(stages)), strict=True):
            is_final = stage == stages[-1]
            name = f"After {stage:,} {unit}{'s' * (stage != 1)}"
            if is_final and unit == "sweep":  # it has converged sooner
                name = label
            create = _create_grid_tables if isinstance(task, GridTask) else _create_blackjack_tables
            for table, states in create(task, name):
                actions = (
                    _format_greedy_actions(task, stage_rows[1:].T)[states].tolist()
                    if self.shows_actions
                    else ()
                )
                yield table._replace(
                    values=stage_rows[0][states],
                    actions=tuple(map(tuple, actions)),
                    is_result=is_final and not self.is_reference,
                )


def _format_greedy_actions(task: Any, action_values: Floats) -> NDArray[np.str_]:
    """Return each state's symbols of the best actions in `action_values`; none if terminal."""
    symbols = [_ACTION_SYMBOLS.get(name, name[0].upper()) for name in task.action_names]
    is_best = action_values >= action_values.max(axis=1, keepdims=True) - _TIE_TOLERANCE
    is_best &= np.isin(np.arange(len(is_best)), find_nonterminal_states(task.model))[:, None]
    return np.array(["".join(compress(symbols, row)) for row in is_best])


def _create_grid_tables(task: Any, name: str) -> Iterator[tuple[ValueTable, Ints]]:
    """Yield an empty table called `name`, and the state of each [row, column] of the grid."""
    shape = task.layout.shape
    rows, columns = (tuple(map(str, range(length))) for length in shape)
    yield ValueTable(name, np.zeros(shape), rows, columns), np.arange(np.prod(shape)).reshape(shape)


def _create_blackjack_tables(task: Any, name: str) -> Iterator[tuple[ValueTable, Ints]]:
    """Yield the two empty tables of hands and their states. Sums rise upwards, as in the book."""
    sums = range(blackjack.MAX_SUM, blackjack.MIN_SUM - 1, -1)
    cards = tuple("A" if card == blackjack.ACE else str(card) for card in blackjack.CARDS)
    states = np.arange(np.prod(blackjack.DECISION_SHAPE)).reshape(blackjack.DECISION_SHAPE)
    for kind, cells in (("usable ace", states[1, ::-1]), ("no usable ace", states[0, ::-1])):
        labels = tuple(map(str, sums)), cards, "player's sum", "dealer's card"
        yield ValueTable(f"{name}, {kind}", np.zeros(cells.shape), *labels), cells
