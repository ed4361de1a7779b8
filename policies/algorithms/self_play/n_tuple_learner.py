"""The `Learner` that runs the algorithm of `n_tuple_td.py`, with a step size that falls linearly.

A step is one batch of games. Two threads each learn from half of it with their own copy of the
weights, and then the copies are averaged. So no result depends on timing or on the number of cores.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import zip_longest
from typing import Self

import numpy as np
from numpy.random import Generator

from engine.environments.interfaces import Task
from engine.games.connect_four import CELL_COUNT, COLUMN_DIGITS
from policies.algorithms.self_play.n_tuple_td import NTupleTDConfig, learn_from_games
from policies.compilation.compiler import compile_function
from policies.components.n_tuples import (
    Network,
    compute_game_indices,
    compute_values,
    copy_weights,
    create_initial_weights,
)
from policies.components.self_play import MOVE, Moves, Workspace
from policies.core.interfaces import Progress
from policies.core.model import Parameters, Weights
from policies.core.update_trace import AfterstateGameScene, AfterstateMove, Equation, UpdateTrace
from policies.models.n_tuples import NTuples

FINAL_STEP_SIZE_SHARE = 0.01


class NTupleTD:
    steps_per_call = 1

    def __init__(self, config: NTupleTDConfig, rng: Generator, weights: Weights | None) -> None:
        self._config, self._rng = config, rng
        self.hyperparameters = {"epsilon": config.epsilon, "step_size": config.step_size}
        weights = weights or create_initial_weights(rng)
        self._networks = [Network(**copy_weights(weights)) for _ in range(2)]
        self._workspaces = [Workspace.allocate_workspace() for _ in self._networks]
        self._game_count = 0
        self._learn_from_games: Callable[..., None] | None = None
        self._second_thread = ThreadPoolExecutor(1)

    @classmethod
    def create(
        cls, config: NTupleTDConfig, task: Task, rng: Generator, weights: Weights | None
    ) -> Self:
        return cls(config, rng, weights)

    @property
    def can_compile(self) -> bool:
        return self._learn_from_games is None

    def compile_loop(self) -> None:
        """Compile `learn_from_games`. It is never interpreted, which would round differently."""
        games, lengths = np.zeros((0, CELL_COUNT), MOVE), np.zeros(0, np.int64)
        arguments = self._networks[0], self._workspaces[0], games, lengths, 0.0, 0.0, 0.0
        self._learn_from_games = compile_function(learn_from_games, *arguments)

    def _get_step_size(self) -> float:
        progress = self._game_count / self._config.episodes
        return self.hyperparameters["step_size"] * (1 - (1 - FINAL_STEP_SIZE_SHARE) * progress)

    def _run_on_two_threads(self, run_half: Callable[[int], None]) -> None:
        second_half = self._second_thread.submit(run_half, 1)
        run_half(0)
        second_half.result()

    def _average_weights(self, half: int) -> None:
        first, second = self._networks
        for copies in ((first.tables, second.tables), (first.output, second.output)):
            one, other = (np.split(weights, 2)[half] for weights in copies)
            one += other
            one *= 0.5
            other[:] = one

    def _run_batch(self) -> tuple[Progress, Moves]:
        """Learn from one batch of games. Return the progress and the moves of the last game."""
        if self.can_compile:
            self.compile_loop()
        config, rng = self._config, self._rng
        count = min(config.batch, config.episodes - self._game_count)
        games, lengths = np.zeros((count, CELL_COUNT), MOVE), np.zeros(count, np.int64)
        games["uniform"] = rng.random(games.shape)
        opening_lengths = rng.integers(config.opening_moves + 1, size=(count, 1))
        games["is_opening"] = np.arange(CELL_COUNT) < opening_lengths
        settings = self.hyperparameters["epsilon"], config.trace_decay, self._get_step_size()

        def learn_from_half(half: int) -> None:
            assert self._learn_from_games
            network, workspace = self._networks[half], self._workspaces[half]
            share = slice(count // 2, None) if half else slice(count // 2)
            self._learn_from_games(network, workspace, games[share], lengths[share], *settings)

        self._run_on_two_threads(learn_from_half)
        self._run_on_two_threads(self._average_weights)
        self._game_count += count

        errors = (games["target"] - games["value"])[games["is_learned"]]
        has_winner = games["target"][np.arange(count), lengths - 1] == 1
        outcomes = np.where(has_winner, (lengths - 1) % 2, 2)
        progress = Progress(
            step_count=1,
            update_count=len(errors),
            error_count=len(errors),
            squared_error=float(errors @ errors),
            diverged=not np.isfinite(self._networks[0].output).all(),
            returns=np.array([1.0, -1.0, 0.0])[outcomes],  # the first player's
            lengths=lengths,
            outcomes=outcomes,
        )
        return progress, games[-1, : lengths[-1]]

    def advance(self, step_count: int, episode_count: int) -> Progress:
        return self._run_batch()[0]

    def advance_with_trace(self) -> Progress:
        step_size = self._get_step_size()
        progress, moves = self._run_batch()
        position = "".join(COLUMN_DIGITS[column] for column in moves["column"])
        players = np.arange(len(moves)) % 2
        new_values = compute_values(self._networks[0], players, compute_game_indices(position)[1:])
        updates = [
            self._trace_update(move, reply, {"α": step_size, "new V(S)": new_value})
            for move, reply, new_value in zip(moves[:-2], moves[1:], new_values, strict=False)
        ]
        traced_moves = zip_longest(moves["column"].tolist(), moves["explored"].tolist(), updates)
        scene = AfterstateGameScene(position, [AfterstateMove(*each) for each in traced_moves])
        progress.trace = replace(updates[-1], scene=scene)
        return progress

    def _trace_update(
        self, move: np.void, reply: np.void, other_terms: dict[str, float]
    ) -> UpdateTrace:
        terms = {
            "V(S)": move["value"],
            "max V(S')": reply["best_value"],
            "G'": reply["target"],
            "λ": self._config.trace_decay,
            "G": move["target"],
            "δ": move["target"] - move["value"],
            **other_terms,
        }
        formula, note = "−((1 − {λ}) × {max V(S')} + {λ} × {G'})", ""
        if reply["explored"]:
            formula, note = "−1 × {max V(S')}", "The reply was exploratory, so G ignores it."
        equations = Equation("G", formula), Equation("δ", "{G} − {V(S)}")
        return UpdateTrace({name: float(term) for name, term in terms.items()}, equations, note)

    def skip_episodes(self, episode_count: int) -> None:
        self._game_count += episode_count

    def set_hyperparameter(self, name: str, value: float) -> None:
        self.hyperparameters[name] = value

    def get_parameters(self) -> Parameters:
        return Parameters(NTuples(), copy_weights(self._networks[0]._asdict()))
