"""The rules of a two-player game with alternating moves, over immutable states."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TypeVar

from engine.environments.interfaces import BaseTask

State = TypeVar("State", bound=Hashable)


class Game(Protocol[State]):
    action_count: int

    def get_initial_state(self) -> State: ...

    def get_current_player(self, state: State) -> int:
        """0 for the first player, 1 for the second."""

    def get_legal_actions(self, state: State) -> list[int]:
        """Empty once the game is over."""

    def apply_action(self, state: State, action: int) -> State:
        """Raise `InputError` if `action` is illegal."""

    def get_returns(self, state: State) -> tuple[int, int]:
        """For each player: 1 for a win, -1 for a loss, and 0 for a draw or an unfinished game."""


@dataclass(frozen=True, kw_only=True)
class GameTask(BaseTask):
    """A two-player game as a problem for self-play."""

    game: ClassVar[Game[Any]]
