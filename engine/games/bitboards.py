"""A Connect Four board as two integers, on which compiled loops apply the rules.

The cell `(column, row)` is bit `7 * column + row`. The seventh bit of a column is always 0, so that
a shift never joins two columns into one line. A set of columns is an integer with one bit each.
"""

from typing import NamedTuple

import numpy as np

from engine.compilable import compilable

COLUMN_COUNT = 7
ROW_COUNT = 6
_COLUMN_BITS = ROW_COUNT + 1
_FIRST_COLUMN = (1 << ROW_COUNT) - 1
_BOTTOM_ROW = sum(1 << _COLUMN_BITS * column for column in range(COLUMN_COUNT))
_ALL_CELLS = _BOTTOM_ROW * _FIRST_COLUMN
_BIT_COUNTS = np.array([bits.bit_count() for bits in range(2**ROW_COUNT)])


class Bitboards(NamedTuple):
    own: int  # the discs of the player to move
    occupied: int
    move_count: int


@compilable
def get_height(board: Bitboards, column: int) -> int:
    return int(_BIT_COUNTS[board.occupied >> _COLUMN_BITS * column & _FIRST_COLUMN])


@compilable
def get_key(board: Bitboards) -> int:
    """Return a number that identifies `board`."""
    return board.own + board.occupied


@compilable
def drop_disc(board: Bitboards, column: int) -> Bitboards:
    """Return `board` after a move in `column`, which must not be full."""
    # The addition carries up to the column's lowest empty cell.
    occupied = board.occupied | (board.occupied + (1 << _COLUMN_BITS * column))
    return Bitboards(board.own ^ board.occupied, occupied, board.move_count + 1)


@compilable
def _find_threats(discs: int, occupied: int) -> int:
    """Return the cells outside `occupied` that would complete a line of `discs`."""
    threats = discs << 1 & discs << 2 & discs << 3  # on top of three
    for step in range(_COLUMN_BITS - 1, _COLUMN_BITS + 2):  # diagonal, horizontal, diagonal
        two_left = discs << step & discs << 2 * step
        two_right = discs >> step & discs >> 2 * step
        threats |= two_left & (discs << 3 * step | discs >> step)
        threats |= two_right & (discs >> 3 * step | discs << step)
    return threats & (_ALL_CELLS ^ occupied)


@compilable
def _find_playable_cells(board: Bitboards) -> int:
    return (board.occupied + _BOTTOM_ROW) & _ALL_CELLS


@compilable
def _to_columns(cells: int) -> int:
    columns = 0
    for column in range(COLUMN_COUNT):
        columns |= ((cells >> _COLUMN_BITS * column & _FIRST_COLUMN) != 0) << column
    return columns


@compilable
def find_legal_columns(board: Bitboards) -> int:
    return _to_columns(_find_playable_cells(board))


@compilable
def find_winning_columns(board: Bitboards) -> int:
    """Return the mask of the columns in which the player to move on `board` wins at once."""
    return _to_columns(_find_playable_cells(board) & _find_threats(board.own, board.occupied))


@compilable
def find_safe_columns(board: Bitboards) -> int:
    """Return the mask of the columns of `board` after which the opponent cannot win at once.

    The result holds only if the player to move has no winning column.
    """
    cells = _find_playable_cells(board)
    threats = _find_threats(board.own ^ board.occupied, board.occupied)
    blocks = cells & threats
    if blocks & (blocks - 1):  # more than one
        return 0
    if blocks:
        cells = blocks
    return _to_columns(cells & ~(threats >> 1))  # a disc below a threat makes it playable
