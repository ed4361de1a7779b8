"""The panel of Play that shows the opponent: a table's exact strength, or the named levels."""

from functools import partial

from rich.cells import cell_len

from policies.games.levels import Level
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas, truncate_text
from tui.formats import format_compact
from tui.screens.play.session import GameSession
from tui.screens.shared.agent_panel import draw_agent_header, draw_score_curve


def draw_opponent(session: GameSession, canvas: Canvas) -> None:
    (_draw_table_strength if session.is_solved else _draw_levels)(session, canvas)


def describe_level(level: Level) -> str:
    """Describe the training and the search behind `level`."""
    episodes = level.checkpoint.info.episodes
    training = f"{format_compact(episodes)} games" if episodes else "untrained"
    if simulations := level.player.simulations:
        return f"{training}, search {format_compact(simulations)}"
    return f"{training}, {'no search' if level.player.sees_threats else 'ignores threats'}"


def _format_rating(session: GameSession, index: int) -> str:
    ratings = session.record.level_ratings
    return str(ratings[index]) if index < len(ratings) else "…"


def _draw_levels(session: GameSession, canvas: Canvas) -> None:
    agent, palette, level_count = session.agent, canvas.palette, len(session.agent.levels)
    canvas.title = "Opponent"
    if not (agent.run and agent.level):
        canvas.write_notice("Preparing an opponent…")
        return
    canvas.title = f"Opponent · level {session.level} of {level_count}"
    if is_list := canvas.height > level_count:
        for index, level in enumerate(agent.levels):
            row = canvas.create_window(0, index, height=1)
            is_current, is_locked = index == agent.checkpoint_index, index >= agent.unlocked_count
            color = palette.accent if is_current else palette.muted if is_locked else None
            marker = "›" if is_current else "×" if is_locked else " "
            row.write_text(0, 0, f"{marker} {level.name}", color, bold=is_current)
            if row.width > 44:
                row.write_text(16, 0, describe_level(level), palette.muted)
            row.write_right(0, _format_rating(session, index), color)
            row.add_button(partial(session.shift_level, index - agent.checkpoint_index))
    else:
        canvas.write_text(0, 0, agent.level.name, palette.accent, bold=True)
        canvas.write_right(0, f"rated {_format_rating(session, agent.checkpoint_index)}")

    status = canvas.create_window(0, canvas.height - 1 if is_list else 1)
    if canvas.height > level_count + 1 and agent.unlocked_count < level_count:
        canvas.write_text(0, level_count, "× locked until you beat the one before", palette.muted)
    if handle := agent.handle:
        text = f"Learning {handle.progress:.0%}" if handle.has_started else "Compiling…"
        status.write_text(0, 0, text, palette.success)
        draw_bar(status.create_window(14, 0), handle.progress, palette.success)
    elif len(session.record.level_ratings) < level_count:
        status.write_text(0, 0, "Rating the levels by play…", palette.muted)
    else:
        text = agent.run.info.name if is_list else describe_level(agent.level)
        status.write_text(0, 0, truncate_text(text, status.width), palette.muted)


def _draw_table_strength(session: GameSession, canvas: Canvas) -> None:
    agent, strength, palette = session.agent, session.analyzer.strength, canvas.palette
    detail = f"level {session.level} of {len(agent.levels)}"
    if not draw_agent_header(canvas, agent, "Opponent", detail):
        return
    rating = f" rated {_format_rating(session, agent.checkpoint_index)}"
    if agent.run and cell_len(agent.run.info.name + rating) > canvas.width:
        rating = f"…{rating}"  # it covers the end of the run's name
    canvas.write_right(0, rating)
    if not strength:
        canvas.write_text(0, 1, "Measuring its strength…", palette.muted)
        return
    rates = strength.rates
    if any(response.get_win_probability() for response in strength.best_responses):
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
    """Format `rate` as a whole percentage, which reads 0% only if it is zero."""
    return "<1%" if 0 < rate < 0.01 else f"{rate:.0%}"
