"""Remake the positions that give a Connect Four policy its score, in about a minute:

    python -m scripts.connect_four_positions

They come from seeded random games. The labels are computed by BitBully, Markus Thill's solver,
which is licensed under the AGPL and installed with the `bench` dependency group alone.
"""

from functools import cache
from random import Random

import bitbully

from engine.games.bitboards import COLUMN_COUNT, find_safe_columns, find_winning_columns
from engine.games.connect_four import ConnectFour, parse_unfinished_position
from policies.games.connect_four.evaluator import POSITIONS_PATH

POSITION_COUNT = 1000
MAX_MOVE_COUNT = 32


@cache
def get_solver() -> bitbully.BitBully:
    return bitbully.BitBully()


def solve_columns(moves: str) -> dict[int, int]:
    """Column from 1 -> above 0 for a win, 0 for a draw, below 0 for a loss; sooner is larger."""
    board = bitbully.Board([int(digit) - 1 for digit in moves])
    return {column + 1: score for column, score in get_solver().score_all_moves(board).items()}


def find_optimal_columns(moves: str) -> list[int]:
    """The columns that keep the position's win, draw or loss."""
    results = {column: max(-1, min(1, score)) for column, score in solve_columns(moves).items()}
    return sorted(column for column in results if results[column] == max(results.values()))


def list_open_columns(moves: str) -> list[int]:
    """The columns from which the agent's built-in rules leave it to choose."""
    board = parse_unfinished_position(moves)
    safe_columns = 0 if find_winning_columns(board) else find_safe_columns(board)
    return [column + 1 for column in range(COLUMN_COUNT) if safe_columns >> column & 1]


def generate_positions(rng: Random) -> dict[str, list[int]]:
    """Only positions in which the built-in rules allow an error, so that learning decides."""
    positions: dict[str, list[int]] = {}
    while len(positions) < POSITION_COUNT:
        moves = ConnectFour().get_initial_state()
        for _ in range(rng.randint(0, MAX_MOVE_COUNT)):
            if columns := list_open_columns(moves):
                moves += str(rng.choice(columns))
        if len(columns := list_open_columns(moves)) > 1:
            optimal_columns = find_optimal_columns(moves)
            if set(columns) - set(optimal_columns):
                positions[moves] = optimal_columns
    return positions


if __name__ == "__main__":
    lines = (
        f"{moves}\t{''.join(map(str, columns))}\n"
        for moves, columns in sorted(generate_positions(Random(0)).items())
    )
    POSITIONS_PATH.write_text("".join(lines))
