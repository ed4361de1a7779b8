"""The panels of Play that show the game: its board, its status and its analysis."""

from functools import partial

from textual.color import Color

from policies.games.review import GameReview
from policies.games.tables.evaluator import BestResponse
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.chart import Scale, Series, draw_chart
from tui.drawing.play_scene import PlayScene
from tui.formats import format_count
from tui.screens.play.session import GameSession
from tui.theme import Palette

_OUTLOOKS = {1: "It forces a win.", 0: "It holds the draw.", -1: "Every move can be beaten."}
_CHART_LEFT = 6  # the width of the y axis with its labels


def draw_board(session: GameSession, canvas: Canvas) -> None:
    terms, agent = session.list_value_terms(), session.agent
    scene = PlayScene(
        session.shown_board,
        session.moves[: session.shown_move_count],
        cursor=None if session.is_over or session.substitute else session.cursor,
        is_user_turn=not (session.is_over or session.moving_level),
        animation_frames=session.animation_frames,
        analysis=session.analyzer.analysis.result,
        suggested_action=session.suggested_action,
        review=session.analyzer.review.result,
        highlighted_cells=terms[session.term_index or 0].cells if terms else (),
    )
    session.view.draw_board(canvas, scene, session.play_move)

    names = session.view.task.player_names
    own_name, other_name = names[session.player], names[1 - session.player]
    if session.substitute and agent.level:
        name = truncate_text(session.substitute.name, 16)
        canvas.title = f"{name} {own_name} against {agent.level.name} {other_name}"
        won, drawn, lost = (session.match_results[result] for result in (1, 0, -1))
        canvas.subtitle = f"{own_name} won {won} · drawn {drawn} · lost {lost}"
    else:
        title = agent.job.recipe.environment.label
        canvas.title = f"{title[0].upper()}{title[1:]} · you are {own_name}"
        canvas.title += f" · rated {session.record.rating}"
        won, drawn, lost = map(session.record.get_result_count, (1, 0, -1))
        canvas.subtitle = f"won {won} · drawn {drawn} · lost {lost}"
    if scene.analysis and session.view.has_values_on_board:
        name = names[session.get_mover(session.shown_move_count)]
        canvas.subtitle = f"values for {name}: {session.view.value_legend}"


def draw_status(session: GameSession, canvas: Canvas) -> None:
    view, palette, change = session.view, canvas.palette, session.record.last_change
    canvas.title = "Game"
    x = canvas.write_text(0, 0, *_describe_turn(session, palette), bold=True)
    corner = canvas.create_window(x + 1, 0)
    if session.is_over and change is not None:
        corner.write_right(0, f"rating {change:+}", palette.accent)
    elif session.moves:
        text = f"last: {view.describe_move(session.get_mover(-2), session.moves[-1])}"
        corner.write_right(0, truncate_text(text, corner.width), palette.muted)
    if session.message:
        canvas.write_paragraph(1, session.message, palette.warning, bold=True)
        return
    y = canvas.write_paragraph(1, _create_commentary(session))
    if y < canvas.height - 1 and canvas.width > 44:
        moves = [(session.get_mover(index), action) for index, action in enumerate(session.moves)]
        view.draw_moves(canvas.create_window(0, canvas.height - 2), moves[-(canvas.width // 3) :])
    color = palette.success if session.has_cleared_level else palette.accent
    canvas.write_text(0, canvas.height - 1, _describe_progress(session), color)


def _describe_turn(session: GameSession, palette: Palette) -> tuple[str, Color]:
    view, result = session.view, session.player_return
    if not session.is_over:
        side = session.get_mover(-1)
        name, color = view.task.player_names[side], view.get_outcome_colors(palette)[side]
        if session.moving_level:
            return f"{name} Thinking…", color
        return f"{'Its' if session.is_opponent_turn else 'Your'} turn: {name}", color
    if not result:
        return "A draw.", palette.accent
    if session.substitute:
        winner = session.game.get_returns(session.board).index(1)
        return f"{view.task.player_names[winner]} wins.", view.get_outcome_colors(palette)[winner]
    return ("You win!", palette.success) if result > 0 else ("You lose.", palette.error)


def _create_commentary(session: GameSession) -> str:
    """Return the comment on `session`. At 80x24 it has two rows, or three in a solved game."""
    view, analysis = session.view, session.analyzer.analysis.result
    if session.is_over:
        return _describe_review(session, session.analyzer.review.result)
    if session.queued_action is not None:
        return f"Your next move is {view.describe_action(session.queued_action)}."
    if analysis and session.is_hint_shown:
        action = analysis.best_actions[0]
        result = analysis.moves[action].result
        caveat = "It is still learning." if session.agent.handle else ""
        outlook = caveat if result is None else _OUTLOOKS[result]
        return f"Hint: {view.describe_action(action)}. {outlook}"
    if session.is_guide_pending:
        return "Solver: searching…"
    if session.guide:
        return _describe_guide(session, session.guide)
    if (decision := session.last_decision) and decision.ignores_threat:
        return "Beginner does not look for a block. Higher levels do."
    if session.substitute:
        return "Each game opens with random moves."
    return view.introduction if len(session.moves) < 2 and not session.is_opponent_turn else ""


def _describe_review(session: GameSession, review: GameReview | None) -> str:
    if session.review_index is not None:
        number = f"{session.review_index} of {len(session.moves)}"
        is_blunder = review and session.review_index - 1 in review.blunders
        position = f"Move {number} is a blunder" if is_blunder else f"After move {number}"
        return f"{position}. r plays on from here."
    if not review:
        return ""
    index, names = review.turning_point, session.view.action_names
    if review.saving_actions:
        owner = "Your" if session.get_mover(index) == session.player else "Its"
        better_moves = " or ".join(names[action] for action in review.saving_actions[:3])
        return (
            f"{owner} {names[session.moves[index]]} on move {index + 1} lost the game. "
            f"The solver would have played {better_moves}."
        )
    if not review.blunders:
        return "Neither side blundered."
    blunders = format_count(len(review.blunders), "blunder")
    return f"{blunders} (?). r retries the turning point, move {index + 1}."


def _describe_guide(session: GameSession, guide: BestResponse) -> str:
    if not (probability := guide.get_win_probability(session.board)):
        return "Solver: it cannot be beaten from here. Press u to go back."
    action = session.suggested_action
    advice = "wait" if action is None else f"play {session.view.action_names[action]}"
    if probability == 1:
        return f"Solver: {advice}. The win is forced."
    return (
        f"Solver: {advice}. It breaks ties at random, so this wins {probability:.0%} of the time."
    )


def _describe_progress(session: GameSession) -> str:
    """Return what is at stake or, after a game, what comes next. It has one row at 80x24."""
    agent, next_level = session.agent, session.level + 1
    if session.is_over:
        if not session.has_cleared_level:
            is_held_back = session.guide and not agent.is_at_last_checkpoint
            return "Win unguided to level up." if is_held_back else "Enter plays again."
        if agent.is_at_last_checkpoint:
            return "You cleared the top level!"
        return f"Level up! Enter: level {next_level}."
    if session.substitute or not agent.level:
        return ""
    if session.is_practice:
        return "Practice: it does not count."
    if session.is_assisted:
        return "Assisted, so not rated."
    if agent.is_at_last_checkpoint:
        return ""
    if session.draw_clears_level:
        return f"Win or draw for level {next_level}."
    verb = "unlock" if session.level == agent.unlocked_count else "reach"
    return f"Win to {verb} level {next_level}."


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
