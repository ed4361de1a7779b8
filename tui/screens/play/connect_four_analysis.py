"""What the full-strength agent makes of a position and of a finished game, in the background."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from policies.games.connect_four.analysis import Analysis
from policies.games.connect_four.matches import Player
from policies.games.connect_four.policy import ConnectFourPolicy, TupleContribution
from policies.processes.function_process import FunctionProcess
from tui.state.background_task import BackgroundTask, TaskOwner

TUPLE_COUNT = 4
REVIEW_SHARE = 0.1  # of the agent's simulations, for each position of a finished game
BLUNDER_LOSS = 0.5  # in value: half of the difference between a win and a draw


class GameReview(NamedTuple):
    values: list[float]  # [number of moves made] -> the value for the first player
    turning_point: int  # the index of a move
    blunders: list[int]  # the indices of moves, in order, with `turning_point`


def _compute_losses(values: Sequence[float]) -> list[float]:
    """Return the value that each move lost for its player. `values` are the first player's."""
    return [
        (-1) ** index * (before - after) for index, (before, after) in enumerate(pairwise(values))
    ]


def find_turning_point(values: Sequence[float]) -> int:
    """The index of the loser's move that lost the most value; in a draw, of either player's."""
    losses = _compute_losses(values)
    candidates = [index for index in range(len(losses)) if (-1) ** index * values[-1] <= 0]
    return max(candidates, key=losses.__getitem__)


def find_blunders(values: Sequence[float]) -> list[int]:
    """Return the indices of the turning point and of every move that lost `BLUNDER_LOSS`."""
    indices = {index for index, loss in enumerate(_compute_losses(values)) if loss >= BLUNDER_LOSS}
    return sorted(indices | {find_turning_point(values)})


def _review_game(policy: ConnectFourPolicy, moves: str, simulations: int) -> GameReview:
    values = policy.evaluate_game(moves, simulations)
    return GameReview(values, find_turning_point(values), find_blunders(values))


class Analyzer:
    """A result without search stands in for each one with it, which may wait for the compiler."""

    def __init__(self, owner: TaskOwner, search_process: FunctionProcess) -> None:
        self._search_process = search_process
        self._learned_analysis: BackgroundTask[Analysis] = BackgroundTask(owner)
        self._searched_analysis: BackgroundTask[Analysis] = BackgroundTask(owner)
        self._learned_review: BackgroundTask[GameReview] = BackgroundTask(owner)
        self._searched_review: BackgroundTask[GameReview] = BackgroundTask(owner)
        self._tuples: BackgroundTask[list[TupleContribution]] = BackgroundTask(owner)

    @property
    def analysis(self) -> Analysis | None:
        return self._searched_analysis.result or self._learned_analysis.result

    @property
    def has_searched(self) -> bool:
        return self._searched_analysis.result is not None

    @property
    def review(self) -> GameReview | None:
        return self._searched_review.result or self._learned_review.result

    @property
    def is_review_final(self) -> bool:
        return self._searched_review.result is not None

    @property
    def tuples(self) -> list[TupleContribution]:
        return self._tuples.result or []

    def request_analysis(self, agent: Player, moves: str | None) -> None:
        """Here and below, None for `moves` discards the result."""
        if moves is None:
            self._learned_analysis.cancel()
            self._searched_analysis.cancel()
            return
        key, analyze = (agent, moves), partial(agent.policy.analyze_position, moves)
        self._learned_analysis.request_result(key, partial(analyze, 0))
        search = partial(analyze, agent.simulations)
        self._searched_analysis.request_result(key, search, self._search_process)

    def request_review(self, agent: Player, moves: str | None) -> None:
        if moves is None:
            self._learned_review.cancel()
            self._searched_review.cancel()
            return
        key, review = (agent, moves), partial(_review_game, agent.policy, moves)
        self._learned_review.request_result(key, partial(review, 0))
        search = partial(review, int(REVIEW_SHARE * agent.simulations))
        self._searched_review.request_result(key, search, self._search_process)

    def request_tuples(self, agent: Player, moves: str | None) -> None:
        if moves:
            explain = partial(agent.policy.explain_value, moves, TUPLE_COUNT)
            self._tuples.request_result((agent, moves), explain)
        else:
            self._tuples.cancel()
