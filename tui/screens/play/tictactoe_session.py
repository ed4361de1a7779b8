"""Tic-tac-toe in Play: the opponent's exact strength, and the solver's hints."""

from dataclasses import dataclass
from functools import partial

from engine import InputError
from engine.games.tictactoe import PLAYERS, TicTacToe
from engine.solvers.minimax import compute_optimal_moves
from policies.games.tictactoe.grading import BestResponse, ResultRates, compute_rates_against_random
from policies.games.tictactoe.policy import TicTacToePolicy
from policies.training.job import Job
from tui.formats import KEYS
from tui.screens.play.game_session import GameSession
from tui.screens.shared.agent_selection import AgentSelection
from tui.state.background_task import BackgroundTask, TaskOwner
from tui.state.training_manager import TrainingManager

_OTHER_MARK = {"X": "O", "O": "X"}


@dataclass(frozen=True)
class OpponentEvaluation:
    rates: ResultRates  # against a random player
    best_responses: dict[str, BestResponse]  # by the player's mark

    def can_be_beaten_by(self, mark: str) -> bool:
        return self.best_responses[mark].get_win_probability() > 0


def _evaluate_opponent(policy: TicTacToePolicy) -> OpponentEvaluation:
    compute_optimal_moves()  # fills the cache that `find_losing_move` reads after a game
    best_responses = {mark: BestResponse(policy, other) for mark, other in _OTHER_MARK.items()}
    return OpponentEvaluation(compute_rates_against_random(policy), best_responses)


class TicTacToeSession(GameSession[str]):
    game = TicTacToe()
    score_prefix = "play"

    def __init__(self, training_manager: TrainingManager, owner: TaskOwner) -> None:
        super().__init__()
        self.agent = AgentSelection(
            training_manager, lambda run: run.levels, self.get_highest_cleared_level
        )
        self.evaluation: OpponentEvaluation | None = None  # None while it is being computed
        self.show_values = False
        self._evaluated_policy: TicTacToePolicy | None = None
        self._evaluation_task = BackgroundTask(owner)

    def _reset_board(self) -> None:
        super()._reset_board()
        self.guide: BestResponse | None = None
        self.is_guide_pending = False

    def find_agent(self) -> None:
        self.agent.find_or_train(
            lambda info: info.environment == "tictactoe", Job.from_names("tictactoe")
        )
        self.handle_opponent_change()

    def handle_opponent_change(self) -> None:
        def store_evaluation(evaluation: OpponentEvaluation) -> None:
            self.evaluation = evaluation
            if self.is_guide_pending:
                self.start_guide()

        if self.policy and self.policy is not self._evaluated_policy:
            self._evaluated_policy, self.evaluation, self.guide = self.policy, None, None
            self._evaluation_task.submit(partial(_evaluate_opponent, self.policy), store_evaluation)

    @property
    def policy(self) -> TicTacToePolicy | None:
        policy = self.agent.checkpoint and self.agent.checkpoint.policy
        return policy if isinstance(policy, TicTacToePolicy) else None

    @property
    def draw_clears_level(self) -> bool:
        """True in the top third of the levels, and wherever the player cannot win."""
        is_top_level = 3 * self.agent.checkpoint_index >= 2 * len(self.agent.checkpoints)
        evaluation = self.evaluation
        return is_top_level or bool(
            evaluation and not evaluation.can_be_beaten_by(self.player_mark)
        )

    @property
    def player_mark(self) -> str:
        return PLAYERS[self.player]

    @property
    def opponent_mark(self) -> str:
        return PLAYERS[self.opponent]

    def take_square(self, square: int) -> None:
        self.make_opponent_move()  # a quick player need not wait for the opponent's delay
        self.check_unfinished()
        if self.is_opponent_turn:
            raise InputError("wait for your opponent, or press o to choose one")
        if self.board[square] != ".":
            raise InputError(f"square {KEYS[square]} is taken")
        self.cursor = square
        self.apply_move(square)

    def make_opponent_move(self) -> None:
        if self.is_opponent_turn and self.policy:
            self.apply_move(self._rng.choice(self.policy.best_moves(self.board)))

    def _is_level_cleared(self) -> bool:
        return self.player_return >= (0 if self.draw_clears_level else 1) and not self.guide

    def start_guide(self) -> None:
        """Guide this game if it has the highest win probability, and otherwise a new one."""
        if not self.policy:
            raise InputError("wait for your opponent")
        if self.has_cleared_level:  # the guide is for the next level
            self.start_game()
        self.is_guide_pending = not self.evaluation
        if not self.evaluation:
            return
        responses = self.evaluation.best_responses
        mark = max(
            (self.player_mark, self.opponent_mark), key=lambda m: responses[m].get_win_probability()
        )
        current_probability = (
            0 if self.is_over else responses[self.player_mark].get_win_probability(self.board)
        )
        if not (current_probability or responses[mark].get_win_probability()):
            raise InputError(
                "no forced win exists: it cannot be beaten as X or O. Press [ for a weaker level"
            )
        if current_probability < responses[mark].get_win_probability():
            self.player = PLAYERS.index(mark)
            self._reset_board()
        self.guide = responses[self.player_mark]

    @property
    def suggested_move(self) -> int | None:
        """The solver's move for the player, while it guides."""
        line = (
            self.guide.find_winning_moves(self.board)
            if self.guide and not self.is_opponent_turn
            else []
        )
        return line[0] if line else None
