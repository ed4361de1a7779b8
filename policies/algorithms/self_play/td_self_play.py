"""Temporal-difference self-play on afterstates (Sutton and Barto, section 1.5).

Each player moves to the position that its own table values most. After a game, in each table and
from the last position to the first, skipping exploratory moves:

    V(S) ← V(S) + α [V(S') − V(S)]

A step is one game.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.games.game_tree import DRAW, ILLEGAL, RETURNS, UNFINISHED, GameTree, SmallGameTask
from engine.settings import define_setting
from policies.components.hyperparameters import define_epsilon, define_step_size
from policies.core.interfaces import Progress, RunConfig
from policies.core.model import Parameters, Weights
from policies.core.update_trace import Equation, GameScene, TracedMove, UpdateTrace
from policies.models.value_tables import ValueTables


@dataclass(frozen=True, kw_only=True)
class TDSelfPlayConfig(RunConfig):
    step_size: float = define_step_size(0.1)
    discount: float = define_setting(
        1.0,
        "Below 1, a slow win is worth less than a quick one.",
        0.7,
        1.0,
        symbol="γ",
        primary=True,
    )
    epsilon: float = define_epsilon()
    symmetry: bool = define_setting(False, "Rotated and mirrored boards share one value.")
    random_starts: bool = define_setting(
        False, "Begin games anywhere, so no position is neglected."
    )
    off_policy: bool = define_setting(False, "Skip the opponent's exploratory moves too.")
    tolerance: float = define_setting(
        0.0, "In play, values this close count as equally good.", 0.0, 0.1
    )


class Episode(NamedTuple):
    positions: list[int]  # in which a move was made
    final_position: int
    explored: tuple[list[int], list[int]]  # [player] -> the positions of its random moves


def create_initial_values(tree: GameTree, discount: float) -> Floats:
    """Return values by [player, position]: 1 for a win, 0 for a loss, and otherwise 0.5.

    These are the only rewards. `discount` moves the values of a later end towards 0.5.
    """
    quickest_win = tree.depth[tree.result < DRAW].min(initial=tree.depth.max())
    advantages = 0.5 * discount ** (tree.depth - quickest_win) * RETURNS[tree.result]
    return np.array([0.5 + advantages, 0.5 - advantages])


class TDSelfPlay:
    steps_per_call = 500

    def __init__(
        self, config: TDSelfPlayConfig, task: SmallGameTask, rng: Generator, weights: Weights | None
    ) -> None:
        self._config = config
        self._tree = tree = task.tree
        self.hyperparameters = {"epsilon": config.epsilon, "step_size": config.step_size}
        # Lists and `random`, which are faster than numpy for one number at a time.
        self._draw_uniform = Random(rng.bytes(16)).random
        values = weights["values"] if weights else create_initial_values(tree, config.discount)
        self._tables: list[list[float]] = values.tolist()
        # With symmetry, games are played among canonical positions, whose values the rest share.
        self._entries = (
            task.find_canonical_positions() if config.symmetry else np.arange(len(tree.states))
        )
        children = np.where(tree.children == ILLEGAL, ILLEGAL, self._entries[tree.children])
        self._children = [[each for each in row if each != ILLEGAL] for row in children.tolist()]
        self._players: list[int] = tree.players.tolist()
        starts = np.flatnonzero(tree.result == UNFINISHED) if config.random_starts else [tree.root]
        self._starts: list[int] = sorted(set(self._entries[starts].tolist()))

    def _play_episode(self) -> Episode:
        draw_uniform, epsilon = self._draw_uniform, self.hyperparameters["epsilon"]
        position = self._starts[int(draw_uniform() * len(self._starts))]
        positions = []
        explored: tuple[list[int], list[int]] = ([], [])
        while children := self._children[position]:
            positions.append(position)
            player = self._players[position]
            if draw_uniform() < epsilon:
                explored[player].append(position)
                position = children[int(draw_uniform() * len(children))]
            else:
                table, best_value, tie_count = self._tables[player], -1e9, 0
                for child in children:
                    value = table[child]
                    if value > best_value:
                        position, best_value, tie_count = child, value, 1
                    elif value == best_value:
                        tie_count += 1
                        if draw_uniform() * tie_count < 1:  # each tied move is equally likely
                            position = child
        return Episode(positions, position, explored)

    def _get_skipped_positions(self, episode: Episode, player: int) -> list[int]:
        """Return the positions of `episode` that get no backup in the table of `player`.

        A random move says nothing of what a position is worth under greedy play.
        """
        if self._config.off_policy:
            return episode.explored[0] + episode.explored[1]
        return episode.explored[player]

    def _update_tables(self, episode: Episode, progress: Progress) -> None:
        step_size, squared_error = self.hyperparameters["step_size"], 0.0
        for player, table in enumerate(self._tables):
            skipped = self._get_skipped_positions(episode, player)
            next_value = table[episode.final_position]
            for position in reversed(episode.positions):
                value = table[position]
                if position not in skipped:
                    td_error = next_value - value
                    table[position] = value = value + step_size * td_error
                    squared_error += td_error * td_error
                next_value = value
            progress.update_count += len(episode.positions) - len(skipped)
        progress.squared_error += squared_error

    def _run_episodes(self, count: int) -> tuple[Progress, Episode]:
        """Play and learn from `count` episodes. Return the progress and the last episode."""
        progress, final_positions, lengths = Progress(step_count=count), [], []
        for _ in range(count):
            episode = self._play_episode()
            self._update_tables(episode, progress)
            final_positions.append(episode.final_position)
            lengths.append(len(episode.positions))
        progress.error_count = progress.update_count
        progress.lengths = np.array(lengths)
        progress.outcomes = self._tree.result[final_positions]
        progress.returns = RETURNS[progress.outcomes].astype(float)
        return progress, episode

    @classmethod
    def create(
        cls, config: TDSelfPlayConfig, task: SmallGameTask, rng: Generator, weights: Weights | None
    ) -> Self:
        return cls(config, task, rng, weights)

    def advance(self, step_count: int, episode_count: int) -> Progress:
        return self._run_episodes(min(step_count, episode_count))[0]

    def advance_with_trace(self) -> Progress:
        tree, old_values = self._tree, self.get_parameters().weights["values"]
        progress, episode = self._run_episodes(1)
        shown = [episode.positions[0]]  # the same game, in one orientation from move to move
        moves = []
        for position, next_position in pairwise([*episode.positions, episode.final_position]):
            children = tree.children[shown[-1]]
            is_legal = children != ILLEGAL
            action = int(np.argmax(is_legal & (self._entries[children] == next_position)))
            values = np.where(is_legal, old_values[tree.players[position], children], -np.inf)
            first, second = (
                self._trace_backup(episode, player, position, next_position, old_values)
                for player in (0, 1)
            )
            explored = any(position in positions for positions in episode.explored)
            greedy_actions = np.flatnonzero(values == values.max()).tolist()
            moves.append(TracedMove(action, explored, greedy_actions, (first, second)))
            shown.append(int(children[action]))
        scene = GameScene([tree.states[position] for position in shown], moves)
        progress.trace = replace(moves[-1].backups[0], scene=scene)
        return progress

    def _trace_backup(
        self, episode: Episode, player: int, position: int, next_position: int, old_values: Floats
    ) -> UpdateTrace:
        """Trace the backup of `position` for `player`. A skipped one has no equation."""
        table = self._tables[player]
        terms = {
            "V(S)": float(old_values[player, position]),
            "V(S')": table[next_position],
            "α": self.hyperparameters["step_size"],
            "new V(S)": table[position],
        }
        if position in self._get_skipped_positions(episode, player):
            return UpdateTrace(terms, ())
        return UpdateTrace(terms, (Equation("new V(S)", "{V(S)} + {α} × ({V(S')} − {V(S)})"),))

    def set_hyperparameter(self, name: str, value: float) -> None:
        self.hyperparameters[name] = value

    def get_parameters(self) -> Parameters:
        values = np.array([np.fromiter(table, float, len(table)) for table in self._tables])
        model = ValueTables(self._config.tolerance, len(self._entries))
        return Parameters(model, {"values": values.take(self._entries, axis=1)})
