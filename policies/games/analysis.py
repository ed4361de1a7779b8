"""What a policy, with or without search, makes of one position."""

from typing import NamedTuple

from policies.components.tree_search import DRAW, ILLEGAL, LOSS, UNPROVEN, WIN, Tree


class MoveAnalysis(NamedTuple):
    """Values and results are for the player to move, from -1 for a loss to 1 for a win."""

    learned_value: float
    search_value: float  # `learned_value` until the search visits the move
    visits: int = 0
    result: int | None = None  # if proven


class Analysis(NamedTuple):
    moves: dict[int, MoveAnalysis]  # by legal action
    best_actions: list[int]  # several if they are equally good
    expected_line: list[int]  # the actions of both players

    @property
    def value(self) -> float:
        """The position's value for the player to move."""
        return self.moves[self.best_actions[0]].search_value


def find_best_actions(moves: dict[int, MoveAnalysis]) -> list[int]:
    """Return the proven wins of `moves`, or else the most visited, unless a proven draw is better.

    In a lost position, the most visited move is the one that was hardest to refute.
    """

    def get_rank(move: MoveAnalysis) -> tuple[float, ...]:
        return move.result == WIN, move.result != LOSS, move.visits, move.search_value

    draws = [action for action, move in moves.items() if move.result == DRAW]
    others = {action: move for action, move in moves.items() if move.result != DRAW}
    best = max(others.values(), key=get_rank, default=None)
    if best is None or (draws and best.search_value < 0):
        return draws
    return [action for action, move in others.items() if get_rank(move) == get_rank(best)]


def read_node(tree: Tree, node: int) -> dict[int, MoveAnalysis]:
    """Return what the search in `tree` has found for each legal action of `node`."""
    edges = tree.edges[node][["value", "visits", "result"]].tolist()
    return {
        action: MoveAnalysis(value, value, visits, None if result == UNPROVEN else result)
        for action, (value, visits, result) in enumerate(edges)
        if result != ILLEGAL
    }
