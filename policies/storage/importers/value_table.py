"""Reading pickled tic-tac-toe tables: a dict from positions to their values for one player."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from engine import InputError
from engine.arrays import Floats
from engine.games.game_tree import ILLEGAL, UNFINISHED
from engine.games.tictactoe import TicTacToeTask
from policies.core.model import Parameters
from policies.models.value_tables import ValueTables
from policies.storage.importers.safe_pickle import PickledArray, is_pickle, load_pickle

_TASK = TicTacToeTask()
# The marks for the digits 0, 1 and 2, in programs that number a position in base 3.
NUMBERINGS = ("O.X", ".XO")
_MARK_BY_NUMBER = {0: ".", 1: "X", -1: "O", 2: "O"}  # in a printed board
_Q_TABLE_ADVICE = "if it is a Q-table, say whose with --environment"


class PlayerTable(NamedTuple):
    player: int  # 0 for the first
    values: Floats  # [position]; NaN where the table has no entry


def encode_position(board: str, numbering: str = NUMBERINGS[0]) -> int:
    """Encode `board` in base 3, top left first."""
    return int(board.translate(str.maketrans(numbering, "012")), 3)


def read_value_table(data: bytes) -> PlayerTable:
    if data.startswith(b"\x93NUMPY") or not (is_pickle(data) or data.startswith((b"(d", b"}"))):
        raise InputError(
            f"this is neither a saved state_dict nor a pickled table; {_Q_TABLE_ADVICE}"
        )
    table = load_pickle(data)
    if not isinstance(table, dict):
        kind = "an array" if isinstance(table, PickledArray) else f"a {type(table).__name__}"
        raise InputError(f"it holds {kind} instead of a dict of positions; {_Q_TABLE_ADVICE}")
    if not all(isinstance(value, int | float) for value in table.values()):
        raise InputError(f"its values are not single numbers; {_Q_TABLE_ADVICE}")
    if not all(abs(value) < 1e100 for value in table.values()):
        raise InputError("some of its values are NaN or infinite")

    # A key can be a position under either numbering, so take the reading that explains the most.
    readings = [_read_positions(table, numbering) for numbering in NUMBERINGS]
    values = max(readings, key=lambda each: (np.isfinite(each).sum(), abs(_compare_wins(each))))
    count = int(np.isfinite(values).sum())
    if count < min(0.9 * len(table), len(values)) or not count:
        raise InputError(
            f"only {count:,} of its {len(table):,} keys are tic-tac-toe positions in which X "
            "moved first, as base-3 numbers or as printed boards"
        )
    return PlayerTable(_find_player(values), values)


def _read_positions(table: Mapping[Any, float], numbering: str) -> Floats:
    boards = _TASK.tree.states
    entries = {_parse_board(key) or key: value for key, value in table.items()}
    return np.array(
        [
            entries.get(board, entries.get(encode_position(board, numbering), np.nan))
            for board in boards
        ],
        float,
    )


def _parse_board(key: object) -> str | None:
    """Parse a `key` such as "[ 1.  0. -1. ...]", "X O      " or (1, 0, -1, ...) as a board."""
    if isinstance(key, tuple) and all(isinstance(cell, str) for cell in key):
        key = "".join(cell or " " for cell in key)
    if not isinstance(key, str | tuple):
        return None
    text = str(key).upper()
    if re.fullmatch(r"[012]{9}", text):
        text = " ".join(text)
    cells = [_MARK_BY_NUMBER.get(int(each), "?") for each in re.findall(r"(-?\d)\.?0*", text)]
    if not cells:
        cells = re.findall(r"'(.?)'", text) or list(
            text if len(text) == 9 else re.sub(r"[\s|,]", "", text)
        )
    return "".join(cell if cell in ("X", "O", "?") else "." for cell in cells)


def _compare_wins(values: Floats) -> float:
    """Return how much higher `values` are for X's wins than for O's; 0 if either is missing."""
    wins = [values[(_TASK.tree.result == player) & np.isfinite(values)] for player in (0, 1)]
    return float(wins[0].mean() - wins[1].mean()) if all(map(len, wins)) else 0.0


def _find_movers(values: Floats) -> set[int]:
    """Return the players after whose moves `values` has entries."""
    depths = _TASK.tree.depth[np.isfinite(values)]
    return set(((depths[depths > 0] + 1) % 2).tolist())


def _find_player(values: Floats) -> int:
    """Return the player to whom `values` belong, regardless of the file's name."""
    if len(movers := _find_movers(values)) == 1:
        return movers.pop()
    if not (difference := _compare_wins(values)):
        raise InputError(
            "it does not value one player's wins above the other's, so it belongs to neither"
        )
    return int(difference < 0)


def combine_tables(tables: Mapping[int, PlayerTable]) -> tuple[Parameters, list[str]]:
    """Complete `tables` for both players. Return them, and sentences on what was assumed."""
    tree, notes, complete = _TASK.tree, [], {}
    for player, values in tables.values():
        if len(_find_movers(values)) == 1:  # programs that store only their own afterstates use 0
            defaults, description = np.zeros(len(values)), "0"
        else:
            defaults = np.select(
                [tree.result == player, tree.result == 1 - player], [1.0, 0.0], 0.5
            )
            description = "1 for a win, 0 for a loss and 0.5 otherwise"
        complete[player] = np.where(np.isnan(values), defaults, values)
        if missing_count := int(np.isnan(values).sum()):
            notes.append(
                f"{'XO'[player]}'s table has {len(values) - missing_count:,} of the "
                f"{len(values):,} positions; assumed {description} for the rest"
            )
    if len(tables) == 1:
        ((player, values),) = tables.values()
        own = complete[player]
        if len(_find_movers(values)) == 1:  # a position is worth as much as its best successor
            best = np.where(tree.children == ILLEGAL, -np.inf, own[tree.children]).max(axis=1)
            own = np.select(
                [tree.result == UNFINISHED, tree.result == 1 - player], [best, own.min() - 1], own
            )
        complete[1 - player] = 1 - own  # the game is zero-sum
        notes.append("The other seat plays by the same table, with 1 - value for each position")
    return Parameters(ValueTables(), {"values": np.array([complete[0], complete[1]])}), notes
