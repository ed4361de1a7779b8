"""The panels of Play that say why: the values of moves, their terms, and a game's evaluation."""

from functools import partial

from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas
from tui.drawing.chart import Scale, Series, draw_chart
from tui.screens.play.session import GameSession

_CHART_LEFT = 6  # the width of the y axis with its labels


def draw_why(session: GameSession, canvas: Canvas, *, has_review_panel: bool) -> None:
    view, task, decision = session.view, session.analyzer.analysis, session.last_decision
    if session.term_index is not None:
        _draw_terms(session, canvas)
    elif (analysis := task.result) and not view.has_values_on_board:
        side = session.get_mover(session.shown_move_count)
        canvas.title = f"Values for {view.task.player_names[side]}"
        strength = view.value_legend if session.is_solved else "at full strength"
        canvas.subtitle = "searching…" if task.is_searching else strength
        view.draw_analysis(canvas, session.shown_board, analysis, analysis.best_actions[:1])
    elif session.is_over and not has_review_panel:
        draw_review(session, canvas)
    elif decision:
        name = view.task.player_names[session.game.get_current_player(decision.state)]
        canvas.title = f"Why {name} played {view.action_names[decision.action]}"
        canvas.subtitle = (
            "random: ignores threats" if decision.ignores_threat else view.value_legend
        )
        view.draw_analysis(canvas, decision.state, decision.analysis, [decision.action])
    else:
        canvas.title, canvas.subtitle = "Why it moved there", view.value_legend
        canvas.write_notice(f"Its value for each {view.action_noun} will show here. v shows yours.")


def _draw_terms(session: GameSession, canvas: Canvas) -> None:
    palette, terms = canvas.palette, session.list_value_terms()
    canvas.title, canvas.subtitle = "Tuples that weigh most", "w lights the next"
    if not terms:
        canvas.write_notice("They will show after a move")
        return
    largest = max(abs(term.contribution) for term in terms) or 1
    for index, (_, pattern, contribution) in enumerate(terms):
        row, is_lit = canvas.create_window(0, index, height=1), index == session.term_index
        text = f"{'◆' if is_lit else ' '} {pattern:<7} {contribution:+.3f}"
        x = row.write_text(0, 0, text, palette.accent if is_lit else None, bold=is_lit)
        color = palette.success if contribution > 0 else palette.error
        draw_bar(row.create_window(x + 1, 0), abs(contribution) / largest, color)
        row.add_button(partial(setattr, session, "term_index", index))
    name = session.view.task.player_names[session.get_mover(session.shown_move_count - 1)]
    text = f"What each pattern of cells adds to the learned value for {name}, who moved last."
    canvas.write_paragraph(len(terms) + 1, text, palette.muted)


def draw_review(session: GameSession, canvas: Canvas) -> None:
    canvas.title = f"Evaluation for {session.view.task.player_names[session.player]}"
    if not (review := session.analyzer.review.result):
        canvas.write_notice("Evaluating…" if session.is_over else "After the game: where it turned")
        return
    canvas.subtitle = "searching…" if session.analyzer.review.is_searching else ""
    values = [(-1) ** session.player * value for value in review.values]
    series = [
        Series([0, len(values) - 1], [0, 0], canvas.palette.line),
        Series(range(len(values)), values, canvas.palette.accent),
    ]
    if (index := session.review_index) is not None:
        series.append(Series([index], [values[index]], canvas.palette.foreground, "◆"))
    scale = Scale(-1, 1, lambda value: ("loss", "draw", "win")[round(value) + 1], (-1, 0, 1))
    marks = [(index + 1, f"?{index + 1}") for index in review.blunders]
    draw_chart(canvas, series, "moves", scale, marks)
    plot = canvas.create_window(_CHART_LEFT, 0)
    for x in range(plot.width):
        move_count = round(x * len(session.moves) / max(1, plot.width - 1))
        plot.create_window(x, 0, 1).add_button(partial(session.show_position, move_count))
