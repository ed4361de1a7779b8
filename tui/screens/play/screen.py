"""Play: any two-player game against the levels of a run, which is trained if there is none."""

from dataclasses import replace
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from engine import InputError
from policies.games.levels import list_levels
from policies.registry import list_games
from policies.runs.run import Run
from policies.training.pool import JobHandle
from tui.dialogs.dialog import Choice, Picker
from tui.dialogs.pickers import pick_run
from tui.formats import format_sentence
from tui.keys import bind_brackets, bind_key, bind_pair
from tui.navigation import NavigationRequest
from tui.screens.play import panels
from tui.screens.play.compete import CompeteDialog
from tui.screens.play.opponent_panel import describe_level, draw_opponent
from tui.screens.play.session import GameSession
from tui.screens.shared.page import Page
from tui.widgets.frame import user_action
from tui.widgets.interval_timer import IntervalTimer
from tui.widgets.panel import Panel

FRAMES_PER_SECOND = 25
_LEVEL_LIST_MIN_HEIGHT = 32  # of the terminal


def _bind_digit(action: int) -> Binding:
    """Bind the digit of `action`. The first stands for them all in the key bar and in help."""
    tooltip = "Make that move; a click, or the letter in a square, works too"
    texts = ("", "") if action else ("move", tooltip, "123…")
    binding = bind_key(str(action + 1), f"play_move({action})", *texts)
    return replace(binding, group=Binding.Group("move"))


class PlayScreen(Page):
    DEFAULT_CLASSES = "board-page"
    DEFAULT_CSS = """
    PlayScreen #game { height: 6; }
    PlayScreen #why { height: 1fr; }
    PlayScreen #opponent { height: 4; }
    PlayScreen #review { display: none; height: 1fr; }
    PlayScreen.-lists-levels #why { height: 12; }
    PlayScreen.-lists-levels #opponent { height: 1fr; }
    PlayScreen.-tall #game, PlayScreen.-solved #game { height: 7; }
    PlayScreen.-tall #review { display: block; }
    PlayScreen.-tall #opponent { height: 12; }
    PlayScreen.-solved #opponent { height: 5; }
    PlayScreen.-solved.-tall #why { height: 11; }
    PlayScreen.-solved.-tall #opponent { height: 17; }
    """
    BINDINGS = [
        *map(_bind_digit, range(9)),
        *bind_pair("left", "right", "move_cursor", "", "Move the cursor", "←→"),
        *bind_pair("up", "down", "move_cursor_row", "", "Move the cursor up or down", "↑↓"),
        bind_key("enter,space,down", "play_cursor_move", "", "Make the move at the cursor"),
        bind_key("enter,space", "start_next_game", "again", "After a game, start the next"),
        *bind_pair("left", "right", "step_review", "review", "Go through a finished game", "←→"),
        bind_key("r", "replay_game", "retry", "Play on from the turning point, or the move shown"),
        bind_key("u", "undo_move", "undo", "Take back your last move"),
        bind_key("h", "show_hint", "hint", "The move that it would make at full strength"),
        bind_key("v", "toggle_analysis", "values", "Show the value of each move, in each position"),
        *bind_brackets("shift_level", "level", "Play a weaker or stronger level"),
        bind_key("g", "show_next_game", "game", "Change to the next game"),
        bind_key("b", "start_guide", "beat it", "Let the solver show how to beat this table"),
        bind_key("n", "start_game", "new", "Start a new game"),
        bind_key("m", "open_match", "match", "Let two agents play each other"),
        bind_key("m", "end_match", "take over", "End the match, and play on yourself"),
        bind_key("t", "swap_sides", "swap sides", "Start a new game on the other side"),
        bind_key("o", "pick_opponent", "opponent", "Choose another opponent"),
        bind_key("w", "select_term", "tuples", "Light the tuples that weigh most, one by one"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._sessions: dict[str, GameSession] = {}  # by game, so that each is left as it is
        self._game_id = list_games()[0]
        self._timer = IntervalTimer(self, lambda: self.session.advance_animation())

    @property
    def session(self) -> GameSession:
        if (game_id := self._game_id) not in self._sessions:
            self._sessions[game_id] = GameSession(game_id, self.app.training_manager, self)
        return self._sessions[game_id]

    def compose_body(self) -> ComposeResult:
        yield Panel(lambda canvas: panels.draw_board(self.session, canvas), "board")
        yield Container(
            Panel(lambda canvas: panels.draw_status(self.session, canvas), "game"),
            Panel(
                lambda canvas: panels.draw_why(
                    self.session, canvas, has_review_panel=self.has_class("-tall")
                ),
                "why",
            ),
            Panel(lambda canvas: panels.draw_review(self.session, canvas), "review"),
            Panel(lambda canvas: draw_opponent(self.session, canvas), "opponent"),
            id="side",
        )

    def handle_request(self, request: NavigationRequest) -> None:
        run = request.run
        self._game_id = run.info.environment if run else request.game or self._game_id
        if run:
            self.session.select_run(run)
        self.session.start_game(int(request.second))
        if request.game and not run:  # the default opponent, whose levels are recorded
            self.session.agent.find_default_run()
        else:
            self.handle_resume()

    def handle_resume(self) -> None:
        agent = self.session.agent
        if not (agent.is_pinned or agent.handle or (agent.run and self.session.moves)):
            agent.find_default_run()

    def track_job(self, handle: JobHandle) -> bool:
        return any(each.agent.handle_job_update(handle) for each in self._sessions.values())

    def show_error(self, message: str) -> None:
        self.session.message = message

    def redraw_content(self) -> None:
        session, is_active = self.session, self.is_attached and self.is_active
        if is_active:
            try:
                session.update_tasks()
            except InputError as error:  # `handle_input_errors` would redraw again
                self.show_error(format_sentence(error))
        self._timer.set_rate(FRAMES_PER_SECOND if is_active and session.is_animating else None)
        self._update_layout()
        super().redraw_content()

    def _update_layout(self) -> None:
        is_solved, is_tall = self.session.is_solved, self.app.size.height >= _LEVEL_LIST_MIN_HEIGHT
        self.set_class(is_solved, "-solved")
        self.set_class(is_tall and not is_solved, "-lists-levels")

    def on_resize(self) -> None:
        self._update_layout()

    def on_unmount(self) -> None:
        for session in self._sessions.values():
            session.kill_processes()

    def on_key(self, event: events.Key) -> None:
        session, letters = self.session, list(self.session.view.letter_keys)
        if event.key in self.active_bindings:
            session.message = ""
        elif event.key.lower() in letters:
            self.action_play_move(letters.index(event.key.lower()))
        elif event.is_printable:  # the kitty protocol also reports a modifier on its own
            with self.handle_input_errors():
                session.check_user_can_move()
                raise InputError(session.view.describe_unbound_key())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        session = self.session
        is_match, action_count = bool(session.substitute), session.game.action_count
        can_move = not (session.is_over or is_match)
        return {
            "play_move": can_move and all(each in range(action_count) for each in parameters),
            "move_cursor": can_move and session.view.column_count > 1,
            "move_cursor_row": can_move and session.view.column_count < action_count,
            **dict.fromkeys(("play_cursor_move", "show_hint"), can_move),
            **dict.fromkeys(("step_review", "start_next_game", "replay_game"), session.is_over),
            **dict.fromkeys(("open_match", "undo_move"), not is_match),
            "end_match": is_match,
            "start_guide": session.is_solved,
            "select_term": session.has_value_terms,
        }.get(action, True)

    @user_action
    def action_play_move(self, action: int) -> None:
        self.session.play_move(action)

    @user_action
    def action_play_cursor_move(self) -> None:
        self.session.play_move(self.session.cursor)

    @user_action
    def action_move_cursor(self, offset: int) -> None:
        self.session.move_cursor(0, offset)

    @user_action
    def action_move_cursor_row(self, offset: int) -> None:
        self.session.move_cursor(offset, 0)

    @user_action
    def action_start_game(self) -> None:
        self.session.start_game()

    action_start_next_game = action_start_game  # a second action, since it is not always enabled

    @user_action
    def action_swap_sides(self) -> None:
        self.session.start_game(1 - self.session.player)

    @user_action
    def action_undo_move(self) -> None:
        self.session.undo_move()

    @user_action
    def action_step_review(self, offset: int) -> None:
        self.session.show_position(self.session.shown_move_count + offset)

    @user_action
    def action_replay_game(self) -> None:
        self.session.replay_game()

    @user_action
    def action_show_hint(self) -> None:
        self.session.show_hint()

    @user_action
    def action_start_guide(self) -> None:
        self.session.request_guide()

    @user_action
    def action_toggle_analysis(self) -> None:
        self.session.show_analysis = not self.session.show_analysis
        self.session.term_index = None

    @user_action
    def action_select_term(self) -> None:
        self.session.select_next_term()

    @user_action
    def action_shift_level(self, offset: int) -> None:
        self.session.shift_level(offset)

    @user_action
    def action_show_next_game(self) -> None:
        games = list_games()
        self._game_id = games[(games.index(self._game_id) + 1) % len(games)]
        self.handle_resume()

    @user_action
    def action_pick_opponent(self) -> None:
        session, agent = self.session, self.session.agent
        pick_run(
            self.app, "Choose an opponent", agent.job, session.select_run, agent.start_training
        )

    @user_action
    def action_open_match(self) -> None:
        """Offer a match to watch or to count. A table's games are too short to watch."""
        session, agent = self.session, self.session.agent
        if not (agent.run and agent.level):
            raise InputError("wait for your opponent")
        suffix = "" if agent.is_at_last_checkpoint else f", level {session.level}"
        name, policy = f"{agent.run.info.name}{suffix}", agent.level.player.policy

        def open_compete() -> None:
            self.app.push_screen(CompeteDialog(agent.job, session.view, name, policy))

        def select_run(run: Run) -> None:
            session.start_match(list_levels(run.history)[-1]._replace(name=run.info.name))

        if session.is_solved:
            open_compete()
            return
        title = f"Who plays against {agent.level.name}?"
        choices = [
            Choice(each.name, describe_level(each), partial(session.start_match, each))
            for each in agent.levels
        ]
        pick_other_run = partial(pick_run, self.app, title, agent.job, select_run)
        choices.append(Choice("Another run…", "at full strength", pick_other_run))
        choices.append(Choice("Compete…", "many games at once, without search", open_compete))
        self.app.push_screen(Picker(title, choices))

    @user_action
    def action_end_match(self) -> None:
        self.session.end_match()
