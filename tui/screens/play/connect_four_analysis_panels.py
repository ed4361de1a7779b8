"""The panels of Connect Four in Play that say why: columns, tuples and a game's evaluation."""

from functools import partial

from engine.games.bitboards import COLUMN_COUNT
from engine.games.connect_four import get_discs
from policies.components.tree_search import WIN
from policies.games.connect_four.analysis import Analysis
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas
from tui.drawing.chart import Scale, Series, draw_chart
from tui.drawing.connect_four_board import DISCS, format_value, get_disc_color
from tui.formats import format_compact
from tui.screens.play.connect_four_session import ConnectFourSession

_CHART_LEFT = 6  # the width of the y axis with its labels


def draw_why(session: ConnectFourSession, has_review_panel: bool, canvas: Canvas) -> None:
    analyzer, decision = session.analyzer, session.last_decision
    if session.tuple_index is not None:
        _draw_tuples(session, canvas)
    elif analyzer.analysis:
        side = len(session.shown_board) % 2
        canvas.title = f"Values for {DISCS[side]}"
        canvas.subtitle = "at full strength" if analyzer.has_searched else "searching…"
        _draw_columns(canvas, analyzer.analysis, analyzer.analysis.best_columns[0], side)
    elif session.is_over and not has_review_panel:
        draw_review(session, canvas)
    elif decision:
        canvas.title = f"Why {DISCS[decision.side]} played {decision.column}"
        canvas.subtitle = (
            "random: ignores threats" if decision.ignores_threat else "+1 win, 0 draw, -1 loss"
        )
        _draw_columns(canvas, decision.analysis, decision.column, decision.side)
    else:
        canvas.title = "Why it moved there"
        canvas.write_notice("Its value for each column will show here. v shows yours.")


def _draw_columns(canvas: Canvas, analysis: Analysis, chosen_column: int, side: int) -> None:
    palette = canvas.palette
    results = {
        1: ("win", palette.success),
        0: ("draw", palette.accent),
        -1: ("loss", palette.error),
    }
    total_visits = sum(column.visits for column in analysis.columns.values())
    has_header, is_wide = canvas.height > COLUMN_COUNT, canvas.width > 44
    if has_header:
        canvas.write_text(0, 0, f"col  learned{'  searched' * is_wide}  visits", palette.muted)
        canvas.write_right(0, "proven", palette.muted)
    for number in range(1, COLUMN_COUNT + 1):
        row, is_chosen = (
            canvas.create_window(0, number - 1 + has_header, height=1),
            number == chosen_column,
        )
        if not (column := analysis.columns.get(number)):
            row.write_text(2, 0, f"{number}     full", palette.muted)
            continue
        text = f"{'★' if is_chosen else ' '} {number}{format_value(column.learned_value):>9}"
        if is_wide:
            text += f"{format_value(column.search_value) if total_visits else '–':>10}"
        text += f"{format_compact(column.visits) if total_visits else '–':>8}"
        x = row.write_text(0, 0, text, palette.accent if is_chosen else None, bold=is_chosen)
        if total_visits and is_wide:
            bar = row.create_window(x + 1, 0, row.width - x - 8)
            draw_bar(bar, column.visits / total_visits, palette.primary)
        if column.result is not None:
            row.write_right(0, *results[column.result], bold=True)

    line = canvas.create_window(0, max(COLUMN_COUNT + 1, canvas.height - 1))
    if not total_visits and analysis.columns[chosen_column].result != WIN:
        line.write_text(0, 0, "No search, so no line ahead.", palette.muted)
        return
    x = line.write_text(0, 0, "expects", palette.muted)
    for count, column_number in enumerate(analysis.expected_line[: (line.width - x) // 3], side):
        color = get_disc_color(count % 2, palette)
        x = line.write_text(x, 0, f" {DISCS[count % 2]}{column_number}", color)


def _draw_tuples(session: ConnectFourSession, canvas: Canvas) -> None:
    palette, tuples = canvas.palette, session.analyzer.tuples
    canvas.title, canvas.subtitle = "Tuples that weigh most", "w lights the next"
    if not tuples:
        canvas.write_notice("They will show after a move")
        return
    discs = get_discs(session.shown_board)
    largest = max(abs(each.contribution) for each in tuples) or 1
    for index, (cells, contribution) in enumerate(tuples):
        row, is_lit = canvas.create_window(0, index, height=1), index == session.tuple_index
        pattern = "".join(DISCS[discs[cell]] if cell in discs else "·" for cell in cells)
        text = f"{'◆' if is_lit else ' '} {pattern:<7} {contribution:+.3f}"
        x = row.write_text(0, 0, text, palette.accent if is_lit else None, bold=is_lit)
        color = palette.success if contribution > 0 else palette.error
        draw_bar(row.create_window(x + 1, 0), abs(contribution) / largest, color)
        row.add_button(partial(setattr, session, "tuple_index", index))
    disc = DISCS[(len(session.shown_board) - 1) % 2]
    text = f"What each pattern of cells adds to the learned value for {disc}, who moved last."
    canvas.write_paragraph(len(tuples) + 1, text, palette.muted)


def draw_review(session: ConnectFourSession, canvas: Canvas) -> None:
    review, disc = session.analyzer.review, DISCS[session.player]
    canvas.title = f"Evaluation for {disc}"
    if not review:
        canvas.write_notice("Evaluating…" if session.is_over else "After the game: where it turned")
        return
    canvas.subtitle = "" if session.analyzer.is_review_final else "searching…"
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
