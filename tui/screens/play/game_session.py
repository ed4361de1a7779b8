"""What Play does for any `Game`: moves, undo, sides, levels and the score."""

from abc import ABC, abstractmethod
from random import Random
from typing import Generic

from engine import InputError
from engine.games.interfaces import Game, State
from policies.runs.run import Run
from tui.screens.shared.agent_selection import AgentSelection
from tui.state.score_keeper import ScoreKeeper

RESULT_NAMES = {1: "wins", 0: "draws", -1: "losses"}  # by the player's return


class GameSession(ABC, Generic[State]):
    game: Game[State]
    score_prefix: str  # of its keys in the score store

    def __init__(self) -> None:
        self.scores = ScoreKeeper()
        self.agent: AgentSelection  # its checkpoints are the levels
        self.player = 0  # the user's side: 0 moves first
        self.cursor = self.game.action_count // 2
        self.message = ""  # why the last key had no effect
        self._rng = Random()
        self._reset_board()

    @abstractmethod
    def find_agent(self) -> None:
        """Select the best saved run as the opponent, or start training one."""

    def handle_opponent_change(self) -> None:
        """Hook: the run or the level may have changed."""

    def _reset_board(self) -> None:
        self.moves: list[int] = []
        self.boards = [self.game.get_initial_state()]
        self.has_cleared_level = False
        self._is_result_recorded = False

    def start_game(self, player: int | None = None) -> None:
        """Start a game, one level higher if the previous game cleared its level."""
        if self.has_cleared_level and not self.agent.is_at_last_checkpoint:
            self.agent.shift_checkpoint(1)
        self.player = self.player if player is None else player
        self._reset_board()
        self.handle_opponent_change()

    def select_run(self, run: Run) -> None:
        self.agent.select_run(run)
        self._reset_board()
        self.handle_opponent_change()

    def shift_level(self, offset: int) -> None:
        previous_level = self.level
        self.agent.shift_checkpoint(offset)
        if self.level != previous_level:
            self._reset_board()
            self.handle_opponent_change()

    @property
    def level(self) -> int:
        return self.agent.checkpoint_index + 1

    def get_highest_cleared_level(self) -> int:
        """Levels count from 1, so this is also the index of the next one."""
        return self.scores.get_highest_level(self.score_prefix)

    def get_result_count(self, player_return: int) -> int:
        return self.scores.counts[f"{self.score_prefix}.{RESULT_NAMES[player_return]}"]

    @property
    def board(self) -> State:
        return self.boards[-1]

    @property
    def opponent(self) -> int:
        return 1 - self.player

    @property
    def is_over(self) -> bool:
        return not self.game.get_legal_actions(self.board)

    @property
    def is_opponent_turn(self) -> bool:
        return not self.is_over and self.game.get_current_player(self.board) == self.opponent

    @property
    def player_return(self) -> int:
        return self.game.get_returns(self.board)[self.player]

    def find_last_move_index(self, side: int) -> int | None:
        movers = list(map(self.game.get_current_player, self.boards[:-1]))
        return max((index for index, mover in enumerate(movers) if mover == side), default=None)

    def check_unfinished(self) -> None:
        if self.is_over:
            raise InputError("the game is over; n starts another")

    def apply_move(self, action: int) -> None:
        """Move for the side whose turn it is."""
        self.boards.append(self.game.apply_action(self.board, action))
        self.moves.append(action)
        if self.is_over and not self._is_result_recorded:  # undo does not erase a result
            self._is_result_recorded = True
            self._record_result()

    def _is_level_cleared(self) -> bool:
        return self.player_return == 1

    def _record_result(self) -> None:
        self.has_cleared_level = self._is_level_cleared()
        increments = {f"{self.score_prefix}.{RESULT_NAMES[self.player_return]}": 1}
        # A run that the user chose has other levels than the default opponent.
        if self.has_cleared_level and not self.agent.is_pinned:
            increments[f"{self.score_prefix}.level.{self.level}"] = 1
        self.scores.add_counts(increments)

    def rewind_game(self, move_count: int) -> None:
        """Keep only the first `move_count` moves."""
        del self.boards[move_count + 1 :], self.moves[move_count:]

    def undo_move(self) -> None:
        """Return to the position before the player's last move."""
        index = self.find_last_move_index(self.player)
        if index is None:
            raise InputError("there is nothing to undo")
        self.rewind_game(index)
