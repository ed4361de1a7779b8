"""The panels of Connect Four in Play that show the game: its board, status and opponent."""

from collections.abc import Callable
from functools import partial

from textual.color import Color

from engine.games.bitboards import ROW_COUNT
from engine.games.connect_four import Cell, get_discs
from policies.games.connect_four.levels import Level
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.connect_four_board import DISCS, BoardScene, draw_board, get_disc_color
from tui.formats import format_compact, format_count
from tui.screens.play.connect_four_session import ConnectFourSession
from tui.theme import Palette

_SHOWN_LINE_LENGTH = 6


def _get_next_cell(moves: str, column: int) -> Cell:
    """Where a disc lands in `column`, which counts from 1."""
    return column - 1, moves.count(str(column))


def _create_labels(session: ConnectFourSession, palette: Palette) -> dict[Cell, tuple[str, Color]]:
    labels: dict[Cell, tuple[str, Color]] = {}
    moves, analysis, review = (
        session.shown_board,
        session.analyzer.analysis,
        session.analyzer.review,
    )
    if session.falling_row is not None:
        return labels
    cursor_cell = _get_next_cell(moves, session.cursor + 1)
    if not (session.is_over or session.moving_level) and cursor_cell[1] < ROW_COUNT:
        labels[cursor_cell] = DISCS[session.player], get_disc_color(session.player, palette)
    if analysis and session.is_hint_shown:
        labels[_get_next_cell(moves, analysis.best_columns[0])] = "★", palette.success
    elif analysis and session.tuple_index is None:
        for number, column in enumerate(analysis.expected_line[:_SHOWN_LINE_LENGTH], 1):
            color = get_disc_color(len(moves) % 2, palette)
            labels[_get_next_cell(moves, column)] = str(number), color
            moves += str(column)
    for index, cell in enumerate(get_discs(session.shown_board)):
        if review and index in review.blunders:
            labels[cell] = "?", palette.foreground
    return labels


def draw_game_board(
    session: ConnectFourSession, on_click: Callable[[int], object], canvas: Canvas
) -> None:
    palette, tuples = canvas.palette, session.analyzer.tuples
    labels, highlights = _create_labels(session, palette), {}
    if tuples and session.tuple_index is not None:
        cells = tuples[session.tuple_index].cells
        labels = dict.fromkeys(cells, ("◆", palette.accent))
        highlights = dict.fromkeys(cells, palette.tint_color(palette.accent, 0.75))
    cursor = None if session.is_over or session.substitute else session.cursor
    scene = BoardScene(session.shown_board, cursor, session.falling_row, labels, highlights)
    draw_board(canvas, scene, on_click)

    disc = DISCS[session.player]
    if session.substitute and session.agent.level:
        name = truncate_text(session.substitute.name, 16)
        canvas.title = f"{name} {disc} against {session.agent.level.name} {DISCS[session.opponent]}"
        won, drawn, lost = (session.match_results[result] for result in (1, 0, -1))
        canvas.subtitle = f"{disc} won {won} · drawn {drawn} · lost {lost}"
    else:
        canvas.title = f"Connect Four · you are {disc} · rated {session.ratings.player_rating}"
        won, drawn, lost = map(session.get_result_count, (1, 0, -1))
        canvas.subtitle = f"won {won} · drawn {drawn} · lost {lost}"


def _describe_turn(session: ConnectFourSession, palette: Palette) -> tuple[str, Color]:
    side = len(session.board) % 2
    if not session.is_over:
        text = "Its turn" if session.is_opponent_turn else "Your turn"
        text = "Thinking…" if session.moving_level else text
        return f"{DISCS[side]} {text}", get_disc_color(side, palette)
    if not session.player_return:
        return "A draw.", palette.accent
    if session.substitute:
        return f"{DISCS[1 - side]} wins.", get_disc_color(1 - side, palette)
    return (
        ("You win!", palette.success) if session.player_return > 0 else ("You lose.", palette.error)
    )


def _create_commentary(session: ConnectFourSession) -> str:
    """It has two rows at 80x24."""
    analysis, review = session.analyzer.analysis, session.analyzer.review
    if session.review_index is not None:
        number = f"{session.review_index} of {len(session.moves)}"
        is_blunder = review and session.review_index - 1 in review.blunders
        position = f"Move {number} is a blunder" if is_blunder else f"After move {number}"
        return f"{position}. r plays on from here."
    if review:
        blunders = format_count(len(review.blunders), "blunder")
        return f"{blunders} (?). r retries the turning point, move {review.turning_point + 1}."
    if session.queued_action is not None:
        return f"Your next disc goes in column {session.queued_action + 1}."
    if analysis and session.is_hint_shown:
        column = analysis.best_columns[0]
        outlooks = {1: "It forces a win.", 0: "It holds the draw.", -1: "Every move can be beaten."}
        result = analysis.columns[column].result
        caveat = "It is still learning." if session.agent.handle else ""
        return f"Hint: column {column}. {caveat if result is None else outlooks[result]}"
    if (decision := session.last_decision) and decision.ignores_threat:
        return "Beginner does not look for a block. Higher levels do."
    if session.substitute:
        return "Each game opens with random moves."
    if len(session.moves) < 2 and not session.is_opponent_turn:
        return "Make four in a row: across, down or diagonally."
    return ""


def _describe_progress(session: ConnectFourSession) -> str:
    """What is at stake or, after a game, what comes next. It has one row at 80x24."""
    agent = session.agent
    if session.has_cleared_level and session.is_over:
        if agent.is_at_last_checkpoint:
            return "You cleared the top level!"
        return f"Level up! Enter: level {session.level + 1}."
    if session.is_over:
        return "Enter plays again."
    if session.substitute or not agent.level:
        return ""
    if session.is_practice:
        return "Practice: it does not count."
    if session.is_assisted:
        return "Assisted, so not rated."
    if session.level == agent.unlocked_count < len(agent.levels):
        return f"Win to unlock level {session.level + 1}."
    return ""


def draw_game_status(session: ConnectFourSession, canvas: Canvas) -> None:
    palette, change = canvas.palette, session.ratings.last_change
    canvas.title = "Game"
    canvas.write_text(0, 0, *_describe_turn(session, palette), bold=True)
    if session.is_over and change is not None:
        canvas.write_right(0, f"rating {change:+}", palette.accent)
    elif session.moves:
        last_disc = DISCS[(len(session.moves) - 1) % 2]
        canvas.write_right(0, f"last: {last_disc} in {session.board[-1]}", palette.muted)
    if session.message:
        canvas.write_paragraph(1, session.message, palette.warning, bold=True)
        return
    canvas.write_paragraph(1, _create_commentary(session))
    color = palette.success if session.has_cleared_level else palette.accent
    canvas.write_text(0, canvas.height - 1, _describe_progress(session), color)


def describe_level(level: Level) -> str:
    """The training and the search behind `level`."""
    training = f"{format_compact(level.episodes)} games" if level.episodes else "untrained"
    if simulations := level.player.simulations:
        return f"{training}, search {format_compact(simulations)}"
    return f"{training}, {'no search' if level.player.sees_threats else 'ignores threats'}"


def draw_opponent(session: ConnectFourSession, canvas: Canvas) -> None:
    agent, palette, ratings = session.agent, canvas.palette, session.ratings.level_ratings
    canvas.title = "Opponent"
    if not (agent.run and agent.level):
        canvas.write_notice("Preparing an opponent…")
        return
    canvas.title = f"Opponent · level {session.level} of {len(agent.levels)}"
    is_list = canvas.height > len(agent.levels)
    for y, index in enumerate(range(len(agent.levels)) if is_list else [agent.checkpoint_index]):
        level, row = agent.levels[index], canvas.create_window(0, y, height=1)
        is_current, is_locked = index == agent.checkpoint_index, index >= agent.unlocked_count
        color = palette.accent if is_current else palette.muted if is_locked else None
        rating = str(ratings[index]) if index < len(ratings) else "…"
        if is_list:
            row.write_text(
                0,
                0,
                f"{'›' if is_current else '×' if is_locked else ' '} {level.name}",
                color,
                bold=is_current,
            )
            if row.width > 44:
                row.write_text(16, 0, describe_level(level), palette.muted)
            row.write_right(0, rating, color)
            row.add_button(partial(session.shift_level, index - agent.checkpoint_index))
        else:
            row.write_text(0, 0, level.name, color, bold=True)
            row.write_right(0, f"rated {rating}")

    status = canvas.create_window(0, canvas.height - 1 if is_list else 1)
    if canvas.height > len(agent.levels) + 1 and agent.unlocked_count < len(agent.levels):
        canvas.write_text(
            0, len(agent.levels), "× locked until you beat the one before", palette.muted
        )
    if handle := agent.handle:
        text = f"Learning {handle.progress:.0%}" if handle.has_started else "Compiling…"
        status.write_text(0, 0, text, palette.success)
        draw_bar(status.create_window(14, 0), handle.progress, palette.success)
    elif len(ratings) < len(agent.levels):
        status.write_text(0, 0, "Rating the levels by play…", palette.muted)
    else:
        text = agent.run.info.name if is_list else describe_level(agent.level)
        status.write_text(0, 0, truncate_text(text, status.width), palette.muted)
