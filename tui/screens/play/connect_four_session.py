"""Connect Four in Play: the falling disc, the agents' moves, hints, and the review of a game."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np

from engine import InputError
from engine.games.bitboards import ROW_COUNT
from engine.games.connect_four import ConnectFour
from policies.games.connect_four.analysis import Analysis
from policies.games.connect_four.levels import Level
from policies.games.connect_four.matches import Player
from policies.processes.function_process import FunctionProcess
from tui.screens.play.connect_four_analysis import TUPLE_COUNT, Analyzer
from tui.screens.play.connect_four_opponent import ENVIRONMENT_ID, ConnectFourOpponent
from tui.screens.play.connect_four_ratings import Ratings
from tui.screens.play.game_session import GameSession
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.training_manager import TrainingManager

# The frames after a disc lands and before an agent moves, against the user and in a match.
_PAUSE_FRAMES, _MATCH_PAUSE_FRAMES = 2, 12
_RANDOM_OPENING_LENGTH = 2  # more could decide the game


class Decision(NamedTuple):
    side: int
    column: int  # from 1
    analysis: Analysis  # the mover's own
    ignores_threat: bool  # if so, `column` is random


def _decide_move(agent: Player, moves: str, seed: int) -> Decision:
    column = agent.select_column(moves, np.random.default_rng(seed))
    analysis = agent.policy.analyze_position(moves, agent.simulations)
    return Decision(len(moves) % 2, column, analysis, agent.ignores_threat(analysis))


class ConnectFourSession(GameSession[str]):
    game = ConnectFour()
    score_prefix = ENVIRONMENT_ID
    agent: ConnectFourOpponent

    def __init__(self, training_manager: TrainingManager, owner: TaskOwner) -> None:
        self.substitute: Level | None = None  # the agent that plays the user's side in a match
        self.match_results: Counter[int] = Counter()  # by the substitute's return
        super().__init__()
        self.agent = ConnectFourOpponent(training_manager, owner, self.get_highest_cleared_level)
        self.ratings = Ratings(self.scores, owner)
        # Loading numba and compiling the search would delay keys, and quitting, for seconds.
        self._search_process = FunctionProcess()
        self.analyzer = Analyzer(owner, self._search_process)
        self.show_analysis = False
        self.tuple_index: int | None = None  # of the lit tuple
        self._decision_task: BackgroundTask[Decision] = BackgroundTask(owner)

    def _reset_board(self) -> None:
        super()._reset_board()
        self._clear_position_state()
        self.is_assisted = False  # by a hint, the analysis or undo, so that it is not rated
        self._decisions: dict[str, Decision] = {}  # by the position after the move
        if self.substitute:  # or two agents would repeat one game
            for _ in range(_RANDOM_OPENING_LENGTH):
                self.apply_move(self._rng.randrange(self.game.action_count))

    def _clear_position_state(self) -> None:
        self.is_hint_shown = False
        self.queued_action: int | None = None  # chosen during the opponent's turn
        self.review_index: int | None = None  # the number of moves shown of a finished game
        self.falling_row: int | None = None  # of the last disc, until it lands
        self._pause_frames = 0

    def start_game(self, player: int | None = None) -> None:
        # A win against a chosen run unlocks nothing in the default one, which may have replaced it.
        self.has_cleared_level &= self.level < self.agent.unlocked_count
        super().start_game(player)

    def find_agent(self) -> None:
        self.agent.find_default_run()

    @property
    def shown_board(self) -> str:
        return self.board[: self.review_index]

    @property
    def is_animating(self) -> bool:
        return self.falling_row is not None or self._pause_frames > 0

    @property
    def is_practice(self) -> bool:
        """Whether this game goes on from one that already has a result."""
        return self._is_result_recorded and not self.is_over

    @property
    def moving_level(self) -> Level | None:
        """The agent whose turn it is, if any."""
        if self.is_over:
            return None
        return self.agent.level if self.is_opponent_turn else self.substitute

    @property
    def last_decision(self) -> Decision | None:
        """Of the latest move on the shown board that an agent made."""
        board = self.shown_board
        return self._decisions.get(board) or self._decisions.get(board[:-1])

    def drop_disc(self, action: int) -> None:
        self.check_unfinished()
        if self.substitute:
            raise InputError("two agents are playing; m takes over")
        if action not in self.game.get_legal_actions(self.board):
            raise InputError(f"column {action + 1} is full")
        self.cursor = action
        if self.is_opponent_turn:
            self.queued_action = action
        else:
            self.apply_move(action)

    def apply_move(self, action: int) -> None:
        self._clear_position_state()
        self.falling_row = ROW_COUNT - 1
        self._pause_frames = _MATCH_PAUSE_FRAMES if self.substitute else _PAUSE_FRAMES
        super().apply_move(action)

    def advance_animation(self) -> None:
        if self.falling_row is None:
            self._pause_frames -= 1
        elif self.falling_row > self.board.count(self.board[-1]):
            self.falling_row -= 1
        else:
            self.falling_row = None

    def _record_result(self) -> None:
        self.ratings.last_change = None
        if self.substitute:
            self.match_results[self.player_return] += 1
            return
        try:
            super()._record_result()
        finally:  # a score that cannot be stored still counts until the app closes
            if not self.is_assisted:
                self.ratings.add_result(self.agent.checkpoint_index, (self.player_return + 1) / 2)

    def rewind_game(self, move_count: int) -> None:
        super().rewind_game(move_count)
        self._clear_position_state()
        self.is_assisted, self.ratings.last_change = True, None

    def show_hint(self) -> None:
        self.check_unfinished()
        if self.moving_level or not self.agent.level:
            raise InputError("wait for your turn")
        self.is_hint_shown = True

    def select_next_tuple(self) -> None:
        """Light each of the tuples in turn, and then none."""
        index = 0 if self.tuple_index is None else self.tuple_index + 1
        self.tuple_index = index if index < TUPLE_COUNT else None

    def show_position(self, move_count: int) -> None:
        """Show a finished game as it was after `move_count` moves."""
        self.falling_row = None
        self.review_index = max(0, move_count) if move_count < len(self.moves) else None

    def replay_game(self) -> None:
        """Play on from the shown position, or else from the turning point."""
        index, review = self.review_index, self.analyzer.review
        if index is None:
            if not review:
                raise InputError("wait for the evaluation of the game")
            index = review.turning_point
            if self.substitute:
                self.player = index % 2
            # The user gets to correct their own mistake, or to exploit the opponent's.
            index = min(index + (index % 2 != self.player), len(self.moves) - 1)
        self.substitute = None
        self.rewind_game(index)

    def start_match(self, substitute: Level) -> None:
        self.start_game()  # which collects a cleared level
        self.substitute = substitute
        self.match_results.clear()
        self._reset_board()

    def end_match(self) -> None:
        """The user takes over. The game does not count, since an agent played part of it."""
        self.substitute, self.is_assisted, self._is_result_recorded = None, True, True
        if self.is_over:
            self.start_game()

    def shift_level(self, offset: int) -> None:
        super().shift_level(offset)
        self.match_results.clear()

    def update_tasks(self) -> None:
        """Request whatever the present state needs, and make a move that has arrived."""
        agent = self.agent
        agent.load_latest_save()
        if not (agent.run and agent.levels):
            return
        self._update_turn()
        self._update_analyzer(agent.levels[-1].player)
        self.ratings.update_levels(agent.run, agent.levels, is_training=bool(agent.handle))

    def _update_turn(self) -> None:
        level, queued_action = self.moving_level, self.queued_action
        if self.is_animating or not level:
            self._decision_task.cancel()
            if queued_action is not None and not self.is_animating:
                self.queued_action = None
                self.drop_disc(queued_action)
            return
        decide = partial(_decide_move, level.player, self.board, self._rng.getrandbits(32))
        key, process = (
            (level.player, self.board),
            self._search_process if level.player.simulations else None,
        )
        if decision := self._decision_task.request_result(key, decide, process):
            self._decisions[f"{self.board}{decision.column}"] = decision
            self.apply_move(decision.column - 1)
            self.queued_action = None if self.is_over else queued_action

    def _update_analyzer(self, analyst: Player) -> None:
        board, is_over = self.shown_board, self.is_over
        is_requested = self.is_hint_shown or self.show_analysis
        is_analyzed = is_requested and bool(self.game.get_legal_actions(board))
        self.is_assisted |= is_analyzed and not is_over
        self.analyzer.request_analysis(analyst, board if is_analyzed else None)
        self.analyzer.request_tuples(analyst, None if self.tuple_index is None else board)
        is_reviewed = is_over and not self.is_animating
        self.analyzer.request_review(analyst, self.board if is_reviewed else None)

    def kill_processes(self) -> None:
        self._search_process.kill_process()
        self.ratings.cancel_measurement()
