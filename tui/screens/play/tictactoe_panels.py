"""The panels of tic-tac-toe in Play."""

from collections.abc import Callable

from engine.games.tictactoe import PLAYERS, find_winner, get_current_mark
from policies.games.tictactoe.grading import find_losing_move
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas
from tui.drawing.tictactoe_board import BoardScene, draw_board, draw_values, get_mark_color
from tui.formats import KEYS
from tui.screens.play.tictactoe_session import TicTacToeSession
from tui.screens.shared.agent_panel import draw_agent_header, draw_score_curve


def draw_game_board(
    session: TicTacToeSession, on_click: Callable[[int], object], canvas: Canvas
) -> None:
    policy = session.policy if session.show_values else None
    labels = {}
    if (suggested_move := session.suggested_move) is not None:
        labels[suggested_move] = "play here"
    if session.is_over and (blunder := find_losing_move(session.boards)):
        labels[blunder.cell] = "lost it"
    scene = BoardScene(
        session.board,
        cursor=None if session.is_over else session.cursor,
        last_move=session.moves[-1] if session.moves else None,
        values=policy.get_move_values(session.board) if policy else {},
        best_moves=policy.best_moves(session.board) if policy else (),
        labels=labels,
    )
    canvas.title = f"You are {session.player_mark}"
    if scene.values:
        canvas.subtitle = f"values for {get_current_mark(session.board)}: 1 win, 0.5 draw, 0 loss"
    elif not session.moves:
        canvas.subtitle = "g plays Connect Four"
    draw_board(canvas, scene, on_click)


def draw_game_status(session: TicTacToeSession, canvas: Canvas) -> None:
    palette, winner = canvas.palette, find_winner(session.board)
    canvas.title = "Game"
    if not session.is_over:
        mark = get_current_mark(session.board)
        owner = "Its" if session.is_opponent_turn else "Your"
        status, color = f"{owner} turn: {mark}", get_mark_color(mark, palette)
    elif winner == session.player_mark:
        status, color = "You win!", palette.success
    elif winner:
        status, color = "You lose.", palette.error
    else:
        status, color = "A draw.", palette.accent
    canvas.write_text(0, 0, status, color, bold=True)
    if session.moves:
        last_mark = get_current_mark(session.boards[-2])
        canvas.write_right(0, f"last: {last_mark} on {KEYS[session.moves[-1]]}", palette.muted)

    is_tall = canvas.height > 8
    if session.message:
        canvas.write_paragraph(1 + is_tall, session.message, palette.warning, bold=True)
    else:
        y = canvas.write_paragraph(1 + is_tall, _create_commentary(session)) + is_tall
        color = palette.success if session.has_cleared_level else palette.accent
        canvas.write_paragraph(
            y, _describe_progress(session), color, bold=session.has_cleared_level
        )
    if is_tall:
        x = 0
        for board, square in zip(session.boards, session.moves, strict=False):
            mark = get_current_mark(board)
            text = f"{mark} {KEYS[square]}  "
            x = canvas.write_text(x, canvas.height - 1, text, get_mark_color(mark, palette))


def _create_commentary(session: TicTacToeSession) -> str:
    if session.is_over and (blunder := find_losing_move(session.boards)):
        owner = "Its" if find_winner(session.board) == session.player_mark else "Your"
        better_moves = " or ".join(KEYS[square] for square in blunder.better[:3])
        return (
            f"{owner} {KEYS[blunder.cell]} on move {blunder.move} lost the game. "
            f"The solver would have played {better_moves}."
        )
    if session.is_over:
        return "Best play on both sides always draws."
    if session.is_guide_pending:
        return "Solver: searching…"
    if not session.guide:
        prompt = "Choose a square by its letter, its digit, the arrows or the mouse."
        return "" if session.moves else prompt
    win_probability = session.guide.get_win_probability(session.board)
    if not win_probability:
        return "Solver: it cannot be beaten from here. Press u to go back."
    move = session.suggested_move
    advice = "Solver: wait." if move is None else f"Solver: play {KEYS[move]}."
    if win_probability == 1:
        return f"{advice} The win is forced."
    return f"{advice} It breaks ties at random, so this wins {win_probability:.0%} of the time."


def _describe_progress(session: TicTacToeSession) -> str:
    """What clears this level or, after a game, what comes next. It has one row at 80x24."""
    has_next_level = bool(session.policy) and not session.agent.is_at_last_checkpoint
    next_level = session.level + 1
    if session.has_cleared_level:
        if has_next_level:
            return f"Level up! Enter: level {next_level}."
        return "You cleared the top level!"
    if session.is_over:
        if session.guide and has_next_level:
            return "Win unguided to level up."
        return "Enter plays again."
    if session.guide or not has_next_level:
        return ""
    if session.draw_clears_level:
        return f"Win or draw for level {next_level}."
    return f"Win to reach level {next_level}."


def draw_move_values(session: TicTacToeSession, canvas: Canvas) -> None:
    """The values from which the opponent chose its last move."""
    canvas.title = "Why it moved there"
    index = session.find_last_move_index(session.opponent)
    if index is not None and session.policy:
        board = session.boards[index]
        draw_values(canvas, board, session.policy.get_move_values(board), [session.moves[index]])
    else:
        canvas.write_notice("It takes the square that it values most")


def draw_opponent(session: TicTacToeSession, canvas: Canvas) -> None:
    agent, evaluation, palette = session.agent, session.evaluation, canvas.palette
    detail = f"level {session.level} of {len(agent.checkpoints)}"
    if not draw_agent_header(canvas, agent, "Opponent", detail):
        return
    if not evaluation:
        canvas.write_text(0, 1, "Measuring its strength…", palette.muted)
        return
    rates = evaluation.rates
    if any(map(evaluation.can_be_beaten_by, PLAYERS)):
        summary = f"Loses {_format_rate(rates.loss)} of its games to a random player."
    else:
        summary = "Never loses, whatever you play."
    canvas.write_paragraph(1, summary, bold=True)
    if canvas.height < 8:
        return
    canvas.write_text(0, 3, "Against a random player it", palette.muted)
    rows = (
        ("wins", rates.win, palette.success),
        ("draws", rates.draw, palette.accent),
        ("loses", rates.loss, palette.error),
    )
    for y, (name, rate, color) in enumerate(rows, 4):
        canvas.write_text(0, y, name, color)
        draw_bar(canvas.create_window(6, y, canvas.width - 12, 1), rate, color)
        canvas.write_right(y, _format_rate(rate))
    draw_score_curve(canvas.create_window(0, 8), agent, "Positions played perfectly")


def _format_rate(rate: float) -> str:
    """A whole percentage, which reads 0% only if `rate` is zero."""
    return "<1%" if 0 < rate < 0.01 else f"{rate:.0%}"


def draw_scores(session: TicTacToeSession, canvas: Canvas) -> None:
    canvas.title = "Your score"
    palette, get_count = canvas.palette, session.get_result_count
    canvas.write_text(0, 0, f"won {get_count(1)}", palette.success)
    canvas.write_centered(0, f"drawn {get_count(0)}")
    canvas.write_right(0, f"lost {get_count(-1)}", palette.error)
