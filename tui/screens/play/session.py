"""One game in Play: its moves, the agents' turns, hints, results and the review afterwards."""

from collections import Counter
from functools import partial
from random import Random
from typing import Any, NamedTuple

from engine import InputError
from engine.games.game_tree import SmallGameTask
from policies.games.analysis import Analysis
from policies.games.levels import Level
from policies.games.policy import ExplainingPolicy, ValueTerm
from policies.games.tables.evaluator import BestResponse
from policies.runs.run import Run
from policies.training.job import Job
from tui.screens.play.analyzer import Analyzer, TableStrength
from tui.screens.play.opponent import Opponent
from tui.screens.play.record import PlayerRecord
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.training_manager import TrainingManager
from tui.views import create_game_view

_MATCH_PAUSE_FRAMES = 12  # before each move of a match
_RANDOM_OPENING_LENGTH = 2  # of a match; more could decide the game
_TERM_COUNT = 4


class Decision(NamedTuple):
    """An agent's move."""

    state: Any
    action: int
    analysis: Analysis  # the mover's own
    ignores_threat: bool  # if so, `action` is random


class GameSession:
    def __init__(self, game_id: str, training_manager: TrainingManager, owner: TaskOwner) -> None:
        job = Job.from_names(game_id)
        self.view = create_game_view(job.recipe.environment, job.task)
        self.game = self.view.task.game
        self.is_solved = isinstance(job.task, SmallGameTask)  # so an exact solver can comment
        self.record = PlayerRecord(game_id, owner)
        self.agent = Opponent(job, training_manager, owner, self.record.get_highest_cleared_level)
        self.analyzer = Analyzer(owner)
        self.player = 0  # the user's side: 0 moves first
        self.cursor = self.game.action_count // 2
        self.message = ""  # why the last key had no effect
        self.substitute: Level | None = None  # the agent that plays the user's side in a match
        self.match_results: Counter[int] = Counter()  # by the substitute's return
        self.show_analysis = False
        self.term_index: int | None = None  # of the highlighted `ValueTerm`
        self._rng = Random()
        self._decision_task: BackgroundTask[Analysis] = BackgroundTask(owner)
        self._reset_board()

    def _reset_board(self) -> None:
        self.moves: list[int] = []
        self.boards = [self.game.get_initial_state()]
        self.has_cleared_level = self._is_result_recorded = False
        self.is_assisted = False  # by a hint, the analysis, the guide or undo, so it is not rated
        self.guide: BestResponse | None = None
        self.is_guide_pending = False
        self._decisions: dict[int, Decision] = {}  # by the index of the move
        self._clear_position_state()
        # Without these moves, two agents would repeat one game.
        while self.substitute and len(self.moves) < _RANDOM_OPENING_LENGTH and not self.is_over:
            self.apply_move(self._rng.choice(self.game.get_legal_actions(self.board)))

    def _clear_position_state(self) -> None:
        self.is_hint_shown = False
        self.queued_action: int | None = None  # chosen during the opponent's turn
        self.review_index: int | None = None  # the number of moves shown of a finished game
        self.animation_frames = 0  # until the last move is in place
        self._pause_frames = 0  # after that, until an agent moves

    @property
    def board(self) -> Any:
        return self.boards[-1]

    @property
    def shown_move_count(self) -> int:
        return len(self.moves) if self.review_index is None else self.review_index

    @property
    def shown_board(self) -> Any:
        return self.boards[self.shown_move_count]

    @property
    def level(self) -> int:
        return self.agent.checkpoint_index + 1

    @property
    def is_over(self) -> bool:
        return not self.game.get_legal_actions(self.board)

    @property
    def is_opponent_turn(self) -> bool:
        return not self.is_over and self.get_mover(-1) != self.player

    @property
    def is_animating(self) -> bool:
        return self.animation_frames + self._pause_frames > 0

    @property
    def is_practice(self) -> bool:
        """Whether this game goes on from one that already has a result."""
        return self._is_result_recorded and not self.is_over

    @property
    def player_return(self) -> int:
        return self.game.get_returns(self.board)[self.player]

    @property
    def moving_level(self) -> Level | None:
        """The agent whose turn it is, if any."""
        if self.is_over:
            return None
        return self.agent.level if self.is_opponent_turn else self.substitute

    @property
    def last_decision(self) -> Decision | None:
        """The latest move on the shown board that an agent made."""
        indices = (index for index in self._decisions if index < self.shown_move_count)
        return self._decisions.get(max(indices, default=-1))

    @property
    def draw_clears_level(self) -> bool:
        """True in the top third of a table's levels, and wherever the user cannot beat it."""
        if not (strength := self.analyzer.strength):
            return False
        is_top_level = 3 * self.agent.checkpoint_index >= 2 * len(self.agent.levels)
        return is_top_level or not strength.best_responses[self.player].get_win_probability()

    @property
    def suggested_action(self) -> int | None:
        """The move of the hint or of the guide, on the user's turn."""
        if self.is_hint_shown and self.analyzer.analysis.result:
            return self.analyzer.analysis.result.best_actions[0]
        if self.guide and not self.is_opponent_turn:
            return next(iter(self.guide.find_winning_moves(self.board)), None)
        return None

    @property
    def has_value_terms(self) -> bool:
        level = self.agent.level
        return level is not None and isinstance(level.player.policy, ExplainingPolicy)

    def list_value_terms(self) -> list[ValueTerm]:
        """Return the largest terms of the shown board's value, if the user has asked for them."""
        if self.term_index is None or not (self.shown_move_count and self.agent.levels):
            return []
        policy = self.agent.levels[-1].player.policy
        assert isinstance(policy, ExplainingPolicy)
        return policy.explain_value(self.shown_board, _TERM_COUNT)

    def get_mover(self, index: int) -> int:
        """Return the player to move in `boards[index]`."""
        return self.game.get_current_player(self.boards[index])

    def start_game(self, player: int | None = None) -> None:
        """Start a game as `player`, one level higher if the previous game cleared its level."""
        # A win against a chosen run unlocks nothing in the default one, which may have replaced it.
        if self.has_cleared_level and self.level < self.agent.unlocked_count:
            self.agent.shift_checkpoint(1)
        self.player = self.player if player is None else player
        self._reset_board()

    def select_run(self, run: Run) -> None:
        self.agent.select_run(run)
        self._reset_board()

    def shift_level(self, offset: int) -> None:
        previous_level = self.level
        self.agent.shift_checkpoint(offset)
        if self.level != previous_level:
            self.match_results.clear()
            self._reset_board()

    def move_cursor(self, row_offset: int, column_offset: int) -> None:
        row, column = divmod(self.cursor, column_count := self.view.column_count)
        action = (row + row_offset) * column_count + column + column_offset
        if 0 <= column + column_offset < column_count and 0 <= action < self.game.action_count:
            self.cursor = action

    def check_user_can_move(self) -> None:
        if self.is_over:
            raise InputError("the game is over. Enter starts another")
        if self.substitute:
            raise InputError("two agents are playing; m takes over")

    def play_move(self, action: int) -> None:
        """Make the user's move `action` now or, on the opponent's turn, right after its move."""
        self.message = ""
        self.check_user_can_move()
        if self.is_opponent_turn:
            self.queued_action, self._pause_frames = action, 0
        elif action in self.game.get_legal_actions(self.board):
            self.apply_move(action)
        else:
            raise InputError(self.view.describe_illegal_action(action))
        self.cursor = action

    def apply_move(self, action: int) -> None:
        """Apply `action` for the side whose turn it is."""
        self.boards.append(self.game.apply_action(self.board, action))
        self.moves.append(action)
        self._clear_position_state()
        self.animation_frames = self.view.count_animation_frames(self.board)
        if self.moving_level:
            self._pause_frames = _MATCH_PAUSE_FRAMES if self.substitute else self.view.pause_frames
        if self.is_over and not self._is_result_recorded:  # undo does not erase a result
            self._is_result_recorded = True
            self._record_result()

    def advance_animation(self) -> None:
        if self.animation_frames:
            self.animation_frames -= 1
        else:
            self._pause_frames -= 1

    def _record_result(self) -> None:
        result, self.record.last_change = self.player_return, None
        if self.substitute:
            self.match_results[result] += 1
            return
        self.has_cleared_level = result >= (0 if self.draw_clears_level else 1) and not self.guide
        # A run that the user chose has other levels than the default opponent.
        is_cleared = self.has_cleared_level and not self.agent.is_pinned
        self.record.add_game(
            self.level, result, is_cleared=is_cleared, is_rated=not self.is_assisted
        )

    def _rewind_game(self, move_count: int) -> None:
        """Keep only the first `move_count` moves."""
        del self.boards[move_count + 1 :], self.moves[move_count:]
        self._decisions = {key: each for key, each in self._decisions.items() if key < move_count}
        self._clear_position_state()
        self.is_assisted, self.record.last_change = True, None

    def _list_user_move_indices(self) -> list[int]:
        return [index for index in range(len(self.moves)) if self.get_mover(index) == self.player]

    def undo_move(self) -> None:
        """Return to the position before the user's last move."""
        if not (indices := self._list_user_move_indices()):
            raise InputError("there is nothing to undo")
        self._rewind_game(indices[-1])

    def show_hint(self) -> None:
        if self.moving_level or not self.agent.level:
            raise InputError("wait for your turn")
        self.is_hint_shown = True

    def select_next_term(self) -> None:
        """Highlight each of the value's terms in turn, and then none."""
        index = 0 if self.term_index is None else self.term_index + 1
        self.term_index = index if index < _TERM_COUNT else None

    def show_position(self, move_count: int) -> None:
        """Show a finished game as it was after `move_count` moves."""
        self.animation_frames = 0
        self.review_index = max(0, move_count) if move_count < len(self.moves) else None

    def replay_game(self) -> None:
        """Play on from the shown position, or else from the turning point."""
        index, review = self.review_index, self.analyzer.review.result
        if index is None:
            if not review:
                raise InputError("wait for the evaluation of the game")
            if self.substitute:
                self.player = self.get_mover(review.turning_point)
            # The user gets to correct their own mistake, or to exploit the opponent's.
            later = (i for i in self._list_user_move_indices() if i >= review.turning_point)
            index = next(later, len(self.moves) - 1)
        self.substitute = None
        self._rewind_game(index)

    def start_match(self, substitute: Level) -> None:
        self.substitute = substitute
        self.match_results.clear()
        self.start_game()

    def end_match(self) -> None:
        """Let the user take over. The game does not count, since an agent played part of it."""
        self.substitute, self.is_assisted, self._is_result_recorded = None, True, True
        if self.is_over:
            self.start_game()

    def request_guide(self) -> None:
        if self.has_cleared_level:  # the guide is for the next level
            self.start_game()
        self.is_guide_pending = True

    def _start_guide(self, strength: TableStrength) -> None:
        """Guide this game if no other is likelier to be won, and otherwise a new one."""
        self.is_guide_pending = False
        initial = [response.get_win_probability() for response in strength.best_responses]
        response = strength.best_responses[self.player]
        current = 0 if self.is_over else response.get_win_probability(self.board)
        if not (current or any(initial)):
            raise InputError(
                "no forced win exists: it cannot be beaten on either side. [ is a weaker level"
            )
        if current < max(initial):
            self.player = max((self.player, 1 - self.player), key=initial.__getitem__)
            self._reset_board()
        self.guide, self.is_assisted = strength.best_responses[self.player], True

    def update_tasks(self) -> None:
        """Request whatever the present state needs, and make a move that has arrived."""
        agent = self.agent
        agent.load_latest_save()
        if not (agent.run and agent.level):
            return
        try:
            strength = self.analyzer.request_strength(agent.level.player.policy)
            if strength and self.is_guide_pending:
                self._start_guide(strength)
            self._update_turn()
        finally:  # a refused move must not leave the analysis of an earlier position
            self._update_analyzer(agent.level)
        self.record.update_level_ratings(agent.run, agent.levels, is_training=bool(agent.handle))

    def _update_turn(self) -> None:
        level, state, queued_action = self.moving_level, self.board, self.queued_action
        if self.is_animating or not level:
            self._decision_task.cancel()
            if queued_action is not None and not self.is_animating:
                self.queued_action = None
                self.play_move(queued_action)
            return
        player = level.player
        process = self.analyzer.search_process if player.simulations else None
        analyze = partial(player.analyze_position, state)
        if analysis := self._decision_task.request_result((player, state), analyze, process):
            action = self._rng.choice(player.list_choices(analysis))
            decision = Decision(state, action, analysis, player.ignores_threat(analysis))
            self._decisions[len(self.moves)] = decision
            self.apply_move(action)
            self.queued_action = None if self.is_over else queued_action
            self._update_turn()

    def _update_analyzer(self, level: Level) -> None:
        board, strongest = self.shown_board, self.agent.levels[-1].player
        is_requested = self.is_hint_shown or self.show_analysis
        is_analyzed = is_requested and bool(self.game.get_legal_actions(board))
        self.is_assisted |= is_analyzed and not self.is_over
        # The values of a table show what this level has learned so far.
        analyst = level.player if self.is_solved and not self.is_hint_shown else strongest
        self.analyzer.request_analysis(analyst, board if is_analyzed else None)
        is_reviewed = self.is_over and not self.is_animating
        self.analyzer.request_review(strongest, tuple(self.boards) if is_reviewed else None)

    def kill_processes(self) -> None:
        self.analyzer.search_process.kill_process()
        self.record.cancel_measurement()
