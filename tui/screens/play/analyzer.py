"""What Play computes in the background: a position's analysis, a review, a table's strength."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from policies.games.analysis import Analysis
from policies.games.matches import Player
from policies.games.policy import GamePolicy
from policies.games.review import GameReview, review_game
from policies.games.tables.evaluator import BestResponse, ResultRates, compute_rates_against_random
from policies.games.tables.policy import TablePolicy
from policies.processes.function_process import FunctionProcess
from tui.state.background_task import BackgroundTask, TaskOwner

Result = TypeVar("Result")

_REVIEW_SHARE = 0.1  # of the agent's simulations, for each position of a finished game


class TableStrength(NamedTuple):
    rates: ResultRates  # against a random player
    best_responses: list[BestResponse]  # by the user's side


def _measure_strength(policy: TablePolicy) -> TableStrength:
    best_responses = [BestResponse(policy, 1 - side) for side in (0, 1)]
    return TableStrength(compute_rates_against_random(policy), best_responses)


class SearchTask(Generic[Result]):
    """A result without search stands in for the one with it, which may wait for the compiler."""

    def __init__(self, owner: TaskOwner, process: FunctionProcess) -> None:
        self._process = process
        self._learned: BackgroundTask[Result] = BackgroundTask(owner)
        self._searched: BackgroundTask[Result] = BackgroundTask(owner)

    @property
    def result(self) -> Result | None:
        return self._searched.result or self._learned.result

    @property
    def is_searching(self) -> bool:
        return self._searched.is_pending

    def request_result(
        self, agent: Player, subject: Hashable, compute: Callable[[Any, int], Result], share: float
    ) -> None:
        """Request `compute(subject, simulations)` with a `share` of the simulations of `agent`.

        None for `subject` discards the result.
        """
        if subject is None:
            self._learned.cancel()
            self._searched.cancel()
            return
        self._learned.request_result((agent, subject), partial(compute, subject, 0))
        if simulations := int(share * agent.simulations):
            search = partial(compute, subject, simulations)
            self._searched.request_result((agent, subject), search, self._process)


class Analyzer:
    def __init__(self, owner: TaskOwner) -> None:
        # Loading numba and compiling the search would delay keys, and quitting, for seconds.
        self.search_process = FunctionProcess()
        self.analysis: SearchTask[Analysis] = SearchTask(owner, self.search_process)
        self.review: SearchTask[GameReview] = SearchTask(owner, self.search_process)
        self._strength_task: BackgroundTask[TableStrength] = BackgroundTask(owner)

    @property
    def strength(self) -> TableStrength | None:
        return self._strength_task.result

    def request_strength(self, policy: GamePolicy) -> TableStrength | None:
        """Return the exact strength of `policy`, once it is known. Only a table has one."""
        if isinstance(policy, TablePolicy):
            self._strength_task.request_result(policy, partial(_measure_strength, policy))
        return self.strength

    def request_analysis(self, agent: Player, state: Hashable) -> None:
        self.analysis.request_result(agent, state, agent.policy.analyze_position, 1)

    def request_review(self, agent: Player, states: tuple[Any, ...] | None) -> None:
        self.review.request_result(agent, states, partial(review_game, agent.policy), _REVIEW_SHARE)
