"""The rules of Connect Four. A position is its moves as column digits 1 to 7, such as "4453".

An action is a column counted from 0, and a cell is `(column, row)` from the bottom left corner.
"""

from dataclasses import dataclass

from engine.errors import InputError
from engine.games.bitboards import (
    COLUMN_COUNT,
    ROW_COUNT,
    Bitboards,
    drop_disc,
    find_winning_columns,
    get_height,
)
from engine.games.interfaces import GameTask

CELL_COUNT = COLUMN_COUNT * ROW_COUNT
COLUMN_DIGITS = "1234567"

Cell = tuple[int, int]

LINES: tuple[tuple[Cell, ...], ...] = tuple(
    tuple((column + step * right, row + step * up) for step in range(4))
    for right, up in ((1, 0), (0, 1), (1, 1), (1, -1))
    for column in range(COLUMN_COUNT - 3 * right)
    for row in range(ROW_COUNT)
    if 0 <= row + 3 * up < ROW_COUNT
)


def _replay_moves(moves: str) -> tuple[Bitboards, int | None]:
    """Return the board and the winner after `moves`, or raise `InputError` at an illegal one."""
    if not isinstance(moves, str):
        raise InputError(f'a position is a string of column digits such as "4453", not {moves!r}')
    board, winner = Bitboards(0, 0, 0), None
    for index, digit in enumerate(moves):
        column, number = COLUMN_DIGITS.find(digit), index + 1
        if column < 0:
            raise InputError(f"move {number} is {digit!r}, and must be a column from 1 to 7")
        if winner is not None or index == CELL_COUNT:
            raise InputError(f"move {number} is illegal: the game ended with move {index}")
        if get_height(board, column) == ROW_COUNT:
            raise InputError(f"move {number} is illegal: column {digit} is full")
        if find_winning_columns(board) >> column & 1:
            winner = index % 2
        board = drop_disc(board, column)
    return board, winner


def parse_unfinished_position(moves: str) -> Bitboards:
    """Return the board after `moves`, or raise `InputError` if they are illegal or end the game."""
    board, winner = _replay_moves(moves)
    if winner is not None:
        raise InputError(f"the game is over: the {('first', 'second')[winner]} player has won")
    if len(moves) == CELL_COUNT:
        raise InputError("the game is over: the board is full")
    return board


def find_winner(moves: str) -> int | None:
    """Return the winner after `moves`, if any: 0 for the first player, 1 for the second."""
    return _replay_moves(moves)[1]


def get_discs(moves: str) -> dict[Cell, int]:
    """Return the player who owns each occupied cell, in the order of `moves`."""
    _replay_moves(moves)
    return {
        (int(digit) - 1, moves.count(digit, 0, index)): index % 2
        for index, digit in enumerate(moves)
    }


def find_winning_line(moves: str) -> list[Cell]:
    """Return the cells of every line that `moves` have completed."""
    discs = get_discs(moves)
    complete = (line for line in LINES if {discs.get(cell) for cell in line} in ({0}, {1}))
    return sorted({cell for line in complete for cell in line})


class ConnectFour:
    """A `Game` whose actions are the columns from 0 to 6."""

    action_count = COLUMN_COUNT

    def get_initial_state(self) -> str:
        return ""

    def get_current_player(self, state: str) -> int:
        return len(state) % 2

    def get_legal_actions(self, state: str) -> list[int]:
        board, winner = _replay_moves(state)
        columns = range(COLUMN_COUNT) if winner is None else ()
        return [column for column in columns if get_height(board, column) < ROW_COUNT]

    def apply_action(self, state: str, action: int) -> str:
        if action not in range(COLUMN_COUNT):
            raise InputError(f"an action must be from 0 to {COLUMN_COUNT - 1}, not {action!r}")
        _replay_moves(next_state := state + COLUMN_DIGITS[action])
        return next_state

    def get_returns(self, state: str) -> tuple[int, int]:
        return {0: (1, -1), 1: (-1, 1), None: (0, 0)}[find_winner(state)]


@dataclass(frozen=True, kw_only=True)
class ConnectFourTask(GameTask):
    game = ConnectFour()
    player_names = ("●", "○")
    outcome_names = {0: "first wins", 1: "second wins", 2: "draws"}
