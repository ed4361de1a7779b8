"""The panels of Watch for the maze."""

from textual.color import Color

from engine.environments.interfaces import RETURN_SCORE_MEANING
from engine.mazes.cells import ACTIONS, OFFSETS, Cell, Outcome
from engine.mazes.rollout import Step
from engine.mazes.rules import DEFAULT_RULES
from policies.runs.maze_runs import get_mode
from tui.drawing.canvas import Canvas, wrap_text
from tui.drawing.maze_board import (
    ARROWS,
    SLIP_SYMBOL,
    Viewport,
    describe_rules,
    draw_maze,
    draw_whole_maze,
)
from tui.drawing.maze_scene import MazeScene
from tui.formats import format_action_value, format_count, format_percent
from tui.screens.shared.agent_panel import (
    describe_training,
    draw_agent_header,
    draw_plan_summary,
    draw_score_curve,
)
from tui.screens.shared.maze_plan import MazePlan
from tui.screens.watch.maze_session import MazeSession
from tui.screens.watch.panels import START_HINT, draw_action_bars, draw_episode_header
from tui.theme import Palette

_LEGEND = "Arrows: its best actions. Colour: their values."


def draw_board(
    session: MazeSession, canvas: Canvas, cursor: int | None, previous: Viewport | None
) -> Viewport | None:
    plan, draft, maze = session.episode.plan, session.draft, session.episode.maze
    name = f"{draft.source.name}{' (unsaved)' * draft.unsaved}"
    canvas.title = (
        f"{'Maze' if cursor is None else 'Editing'} · {name} · {maze.rows}x{maze.columns}"
    )
    discount = "" if session.discount is None else f"discount {session.discount:g}"
    rules = describe_rules(session.rules, canvas.width - len(discount) - 6)
    changes = ", ".join(filter(None, (rules, discount)))
    canvas.subtitle = changes or f"mode {session.sampler.mode}"
    scene, viewport = _create_scene(session, cursor), None
    if session.is_zoomed_out:
        draw_whole_maze(canvas, scene)
    else:
        viewport = draw_maze(canvas, scene, previous)
        if not viewport.covers_maze(maze):
            rows, columns = viewport.rows, viewport.columns
            canvas.subtitle = f"rows {rows[0]}-{rows[-1]}, columns {columns[0]}-{columns[-1]}"
            canvas.subtitle += " · z zoom" * (cursor is None)
    if plan and not plan.shortest_route:
        canvas.subtitle = "cannot be won"
    return viewport


def _create_scene(session: MazeSession, cursor: int | None) -> MazeScene:
    exact_values = session.episode.optimal_q_values if session.show_exact_values else None
    plan = session.latest_plan if session.show_heat_map else None
    shows_route = session.show_heat_map or cursor is not None
    route_plan = session.latest_plan if shows_route else None
    last_steps = {step.origin: step for step in session.completed_steps}
    return MazeScene(
        session.episode.maze,
        session.agent_cell,
        plan.preferences if plan and plan.preferences is not None else (),
        plan.baseline if plan else 0.0,
        optimal_values=None if exact_values is None else exact_values.max(axis=1),
        trail={cell: step.action for cell, step in last_steps.items()},
        route={step.cell for step in route_plan.steps[session.step_index :]} if route_plan else (),
        cursor=cursor,
        rules=session.rules,
        slips={cell for cell, step in last_steps.items() if step.slipped},
        has_values=not plan or plan.has_values,
    )


def draw_action_values(session: MazeSession, canvas: Canvas) -> None:
    """Draw the Q-values of the next step or, at the end of the episode, of the last."""
    plan = session.episode.plan
    canvas.title = "Q-values"
    if not plan:
        return
    if plan.preferences is None:
        canvas.write_notice("No agent is on this maze yet")
        return
    if not plan.has_values:
        canvas.write_notice("This agent has no get_action_values")
        return
    step_index = session.step_index - session.is_finished
    step = session.steps[step_index]
    preferences = plan.preferences[step.origin].tolist()
    exact_values = session.episode.optimal_q_values if session.show_exact_values else None
    canvas.title = f"Q-values for step {step_index + 1:,}"
    margin = preferences[step.action] - sorted(preferences)[-2]
    if exact_values is not None:
        canvas.subtitle = "learned (exact)"
    elif 0 < margin < 0.005:
        canvas.subtitle = f"ahead by {margin:.0e}"
    rules, values = session.rules, [each + plan.baseline for each in preferences]
    low = min(0, *values, rules.pit_reward if Cell.PIT in session.episode.maze.cells else 0)
    high = max(0, *values, rules.goal_reward)
    labels = [
        f"{ACTIONS[i]:<5}{format_action_value(value, 2):>7}" for i, value in enumerate(values)
    ]
    exact_row = () if exact_values is None else exact_values[step.origin]
    notes = [f"({format_action_value(value, 2)})" for value in exact_row]
    draw_action_bars(canvas, labels, values, (low, high), step.action, notes)


def draw_episode(session: MazeSession, canvas: Canvas, is_editing: bool) -> None:
    plan, steps, palette = session.episode.plan, session.completed_steps, canvas.palette
    draw_episode_header(session, canvas, "{:+g}".format)
    if plan:
        route = plan.shortest_route
        label = "best possible" if len(canvas.title) < 8 or canvas.width > 40 else "best"
        label = label if session.rules == DEFAULT_RULES else "shortest"
        canvas.title += f" · {label} {len(route):,}" if route else " · no route"
    trail = "".join(
        SLIP_SYMBOL if step.slipped else ARROWS[step.action] for step in steps[-canvas.width :]
    )
    canvas.write_text(0, 1, trail, palette.warning)

    y = 1 + (bool(steps) or canvas.height > 8) + (canvas.height > 8)
    if session.status or not plan:
        canvas.write_paragraph(y, session.status, palette.accent, bold=True)
        return
    if event := _describe_event(session, plan, palette):
        y = canvas.write_paragraph(y, *event, bold=True)
    if is_editing:
        hint = "The route follows each edit. Space plays it; Esc leaves the editor."
    elif session.needs_agent:
        hint = f"Enter finds an agent that was trained for {_name_mismatch(session)}."
        hint = "Enter finds one that can." if plan.incompatibility else hint
    elif session.rules.slip and session.is_finished and plan.steps:
        hint = "s samples another episode."
    else:
        hint = START_HINT if plan.steps and not steps else ""
    y = canvas.write_paragraph(y, hint, palette.accent)
    legend_y = canvas.height - len(wrap_text(_LEGEND, canvas.width))
    if session.show_heat_map and plan.steps and y < legend_y:
        canvas.write_paragraph(legend_y, _LEGEND, palette.muted)


def _describe_event(
    session: MazeSession, plan: MazePlan, palette: Palette
) -> tuple[str, Color] | None:
    """Return the text and color of the latest event, or of the reason that `plan` has no steps."""
    episode = session.episode
    if plan.incompatibility and session.agent.is_pinned:
        return f"This policy cannot read the maze: {plan.incompatibility}.", palette.error
    if session.is_finished and plan.steps:
        steps = format_count(len(plan.steps), "step")
        if plan.outcome == Outcome.PIT:
            verb = "slipped" if plan.steps[-1].slipped else "fell"
            return f"Pit! It {verb} in after {steps}.", palette.error
        if plan.outcome == Outcome.OUT_OF_MOVES:
            return f"Truncated: {steps}, and no goal.", palette.error
        if episode.prefix:
            return f"Goal in {steps}, with the maze changed on the way.", palette.success
        if slip_count := sum(step.slipped for step in plan.steps):
            return f"Goal in {steps}, with {format_count(slip_count, 'slip')}.", palette.success
        if extra_count := len(plan.steps) - len(plan.shortest_route or ()):
            return f"Goal in {steps}, {extra_count} more than needed.", palette.warning
        return f"Goal in {steps}: a shortest route.", palette.success
    if not plan.shortest_route:
        return "This maze cannot be won: no route leads to a goal.", palette.error
    step = session.steps[session.step_index - 1] if session.step_index else None
    if step and step.returned_from is not None:
        verb = "slipped" if step.slipped else "fell"
        return f"Pit! It {verb} in, and is back at the start.", palette.error
    if step and step.slipped:
        return _describe_slip(step, session.episode.maze.columns), palette.warning
    if step and step.bumped:
        return "Bump! It hit a wall or the edge, and lost a step.", palette.warning
    # Without slips, a greedy policy that returns to a cell repeats its steps from there.
    origins = (step.origin for step in session.steps[len(episode.prefix) : session.step_index])
    if step and not session.rules.slip and step.cell in origins:
        return "Loop! It has been here before, and will go round again.", palette.warning
    if not plan.steps and session.agent.handle:
        return "No saved policy fits, so one is being trained.", palette.muted
    return None


def _describe_slip(step: Step, column_count: int) -> str:
    result = "sideways into a wall or the edge"
    if not step.bumped:
        row, column = divmod(step.origin, column_count)
        next_row, next_column = divmod(step.cell, column_count)
        result = ACTIONS[OFFSETS.index((next_row - row, next_column - column))]
    return f"Slip! It chose {ACTIONS[step.action]}, and slid {result}."


def _name_mismatch(session: MazeSession) -> str:
    """Return "these rules" or "this maze", whichever the agent was not trained for."""
    run = session.agent.run
    return "these rules" if run and not session.problem.has_rules_of(run.info) else "this maze"


def draw_agent(session: MazeSession, canvas: Canvas) -> None:
    """Draw the agent's result on this maze and, if it was trained for such mazes, its score."""
    agent, plan, palette = session.agent, session.episode.plan, canvas.palette
    if not draw_agent_header(canvas, agent, "Agent", describe_training(agent)):
        return
    assert agent.run and agent.checkpoint
    rules = session.rules
    if plan and rules == DEFAULT_RULES:
        draw_plan_summary(canvas.create_window(0, 1), plan, plan.shortest_route_return)
    elif plan:
        label = "best mean" if rules.slip else "best"
        draw_plan_summary(canvas.create_window(0, 1), plan, session.episode.best_return, label)
    if not session.is_trained_for_maze:
        canvas.write_text(0, 3, f"not trained for {_name_mismatch(session)}", palette.warning)
        return
    if get_mode(agent.run.info) == "static":  # its score is 0 or 1, which says less than the return
        canvas.write_text(0, 3, "trained on this maze alone", palette.muted)
    else:
        score = format_percent(agent.checkpoint.info.score)
        text = f"shortest in {score} of tests" if rules == DEFAULT_RULES else f"score {score}"
        canvas.write_text(0, 3, text, palette.muted)
    caption = "Tests solved by a shortest route"
    if rules != DEFAULT_RULES:
        caption = f"Score, {RETURN_SCORE_MEANING}"
    draw_score_curve(canvas.create_window(0, 5), agent, caption)
