"""The rules of a two-player, zero-sum game, over immutable states."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TypeVar

from engine.environments.interfaces import BaseTask

State = TypeVar("State", bound=Hashable)


class Game(Hashable, Protocol[State]):
    """The players need not alternate, and an action can be anything, such as a pass."""

    action_count: int

    def get_initial_state(self) -> State: ...

    def get_current_player(self, state: State) -> int:
        """Return the player to move in `state`: 0 for the first, 1 for the second."""

    def get_legal_actions(self, state: State) -> list[int]:
        """Return the legal actions in `state`, of which there are none once the game is over."""

    def apply_action(self, state: State, action: int) -> State:
        """Return the state after `action`, or raise `InputError` if it is illegal in `state`."""

    def get_returns(self, state: State) -> tuple[int, int]:
        """Return each player's result in `state`: 1 for a win, -1 for a loss, and otherwise 0."""


@dataclass(frozen=True, kw_only=True)
class GameTask(BaseTask):
    """A game as a problem for self-play, with the names by which people know its parts."""

    game: ClassVar[Game[Any]]
    player_names: ClassVar[tuple[str, str]] = ("X", "O")  # of one character each
    outcome_names = {0: "X wins", 1: "O wins", 2: "draws"}

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(str(action + 1) for action in range(self.game.action_count))

    def format_state(self, state: Any) -> str:
        """Format `state` as lines of text, which stand for the board if the game has no view."""
        return str(state)
