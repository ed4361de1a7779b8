"""The panels of the Watch screen."""

from textual.color import Color

from engine.environments.interfaces import RETURN_SCORE_MEANING
from engine.mazes.cells import ACTIONS, OFFSETS, Cell, Outcome
from engine.mazes.rollout import Step
from engine.mazes.rules import DEFAULT_RULES
from policies.runs.maze_runs import get_mode
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas, wrap_text
from tui.drawing.maze_board import ARROWS, SLIP_SYMBOL, Viewport, describe_rules, draw_maze
from tui.drawing.maze_overview import draw_whole_maze
from tui.drawing.maze_scene import MazeScene
from tui.formats import format_action_value, format_count, format_percent
from tui.screens.shared.agent_panel import (
    describe_training,
    draw_agent_header,
    draw_plan_summary,
    draw_score_curve,
)
from tui.screens.shared.maze_plan import MazePlan
from tui.screens.watch.session import SPEEDS, WatchSession
from tui.theme import Palette

_LEGEND = "Arrows: its best actions. Colour: their values."


def draw_board(
    session: WatchSession, canvas: Canvas, cursor: int | None, previous: Viewport | None
) -> Viewport | None:
    playback, draft, maze = session.playback, session.draft, session.playback.maze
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
    if playback.plan and not playback.plan.shortest_route:
        canvas.subtitle = "cannot be won"
    return viewport


def _create_scene(session: WatchSession, cursor: int | None) -> MazeScene:
    playback, optimal_q_values = session.playback, session.playback.optimal_q_values
    plan = session.latest_plan if session.show_heat_map else None
    shows_route = session.show_heat_map or cursor is not None
    route_plan = session.latest_plan if shows_route else None
    last_steps = {step.origin: step for step in playback.completed_steps}
    return MazeScene(
        playback.maze,
        playback.agent_cell,
        plan.preferences if plan and plan.preferences is not None else (),
        plan.baseline if plan else 0.0,
        optimal_values=(
            optimal_q_values.max(axis=1)
            if session.show_exact_values and optimal_q_values is not None
            else None
        ),
        trail={cell: step.action for cell, step in last_steps.items()},
        route={step.cell for step in route_plan.steps[playback.step_index :]} if route_plan else (),
        cursor=cursor,
        rules=playback.rules,
        slips={cell for cell, step in last_steps.items() if step.slipped},
        has_values=not plan or plan.has_values,
    )


def draw_action_values(session: WatchSession, canvas: Canvas) -> None:
    """The four Q-values behind the next step or, at the end of the episode, the last one."""
    playback, plan, palette = session.playback, session.playback.plan, canvas.palette
    canvas.title = "Q-values"
    if not plan:
        return
    if plan.preferences is None:
        canvas.write_notice("No agent is on this maze yet")
        return
    if not plan.has_values:
        canvas.write_notice("This agent has no get_action_values")
        return
    step_index = playback.step_index - playback.is_finished
    step = playback.steps[step_index]
    preferences = plan.preferences[step.origin].tolist()
    exact_values = playback.optimal_q_values if session.show_exact_values else None
    canvas.title = f"Q-values for step {step_index + 1:,}"
    margin = preferences[step.action] - sorted(preferences)[-2]
    if exact_values is not None:
        canvas.subtitle = "learned (exact)"
    elif 0 < margin < 0.005:
        canvas.subtitle = f"ahead by {margin:.0e}"
    rules, values = playback.rules, [each + plan.baseline for each in preferences]
    low = min(0, *values, rules.pit_reward if Cell.PIT in playback.maze.cells else 0)
    high = max(0, *values, rules.goal_reward)
    for action, value in enumerate(values):
        row = canvas.create_window(0, 1 + 2 * action if canvas.height >= 9 else action, height=1)
        is_chosen = action == step.action
        color = palette.warning if is_chosen else palette.muted
        text = f"{ACTIONS[action]:<5}{format_action_value(value, 2):>7} "
        x = row.write_text(0, 0, text, color if is_chosen else None, bold=is_chosen)
        if exact_values is not None:
            text = f"({format_action_value(exact_values[step.origin, action], 2)})"
            x = row.write_text(x, 0, f"{text:>8} ", palette.accent)
        label = "◀ chosen" if row.width - x >= 22 else "◀"
        fraction = (value - low) / (high - low or 1)
        draw_bar(row.create_window(x, 0, row.width - x - len(label) - 1), fraction, color)
        row.write_right(0, label * is_chosen, color, bold=True)


def draw_episode(session: WatchSession, canvas: Canvas, is_editing: bool) -> None:
    playback, plan, palette = session.playback, session.playback.plan, canvas.palette
    steps = playback.completed_steps
    canvas.title = f"Step {len(steps):,}"
    if plan:
        route = plan.shortest_route
        label = "best possible" if len(canvas.title) < 8 or canvas.width > 40 else "best"
        label = label if playback.rules == DEFAULT_RULES else "shortest"
        canvas.title += f" · {label} {len(route):,}" if route else " · no route"
    state = "playing" if session.autoplay and not playback.is_finished else "paused"
    canvas.subtitle = f"{state}, {SPEEDS[session.speed_index]} a second"
    canvas.write_text(0, 0, f"reward {steps[-1].reward:+g}" if steps else "reward –")
    canvas.write_right(0, f"return {sum(step.reward for step in steps):+g}", bold=True)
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
    elif playback.rules.slip and playback.is_finished and plan.steps:
        hint = "s samples another episode."
    else:
        hint = "Space plays; → takes a step." if plan.steps and not steps else ""
    y = canvas.write_paragraph(y, hint, palette.accent)
    legend_y = canvas.height - len(wrap_text(_LEGEND, canvas.width))
    if session.show_heat_map and plan.steps and y < legend_y:
        canvas.write_paragraph(legend_y, _LEGEND, palette.muted)


def _describe_event(
    session: WatchSession, plan: MazePlan, palette: Palette
) -> tuple[str, Color] | None:
    """The latest event of the episode, or the reason that there is no episode."""
    playback = session.playback
    if plan.incompatibility and session.agent.is_pinned:
        return f"This policy cannot read the maze: {plan.incompatibility}.", palette.error
    if playback.is_finished and plan.steps:
        steps = format_count(len(plan.steps), "step")
        if plan.outcome == Outcome.PIT:
            verb = "slipped" if plan.steps[-1].slipped else "fell"
            return f"Pit! It {verb} in after {steps}.", palette.error
        if plan.outcome == Outcome.OUT_OF_MOVES:
            return f"Truncated: {steps}, and no goal.", palette.error
        if playback.prefix:
            return f"Goal in {steps}, with the maze changed on the way.", palette.success
        if slip_count := sum(step.slipped for step in plan.steps):
            return f"Goal in {steps}, with {format_count(slip_count, 'slip')}.", palette.success
        if extra_count := len(plan.steps) - len(plan.shortest_route or ()):
            return f"Goal in {steps}, {extra_count} more than needed.", palette.warning
        return f"Goal in {steps}: a shortest route.", palette.success
    if not plan.shortest_route:
        return "This maze cannot be won: no route leads to a goal.", palette.error
    step = playback.steps[playback.step_index - 1] if playback.step_index else None
    if step and step.returned_from is not None:
        verb = "slipped" if step.slipped else "fell"
        return f"Pit! It {verb} in, and is back at the start.", palette.error
    if step and step.slipped:
        return _describe_slip(step, playback.maze.columns), palette.warning
    if step and step.bumped:
        return "Bump! It hit a wall or the edge, and lost a step.", palette.warning
    if playback.is_looping:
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


def _name_mismatch(session: WatchSession) -> str:
    """What the agent was not trained for."""
    run = session.agent.run
    return "these rules" if run and not session.problem.has_rules_of(run.info) else "this maze"


def draw_agent(session: WatchSession, canvas: Canvas) -> None:
    """The agent's result on this maze and, only if it was trained for such mazes, its score."""
    agent, plan, palette = session.agent, session.playback.plan, canvas.palette
    if not draw_agent_header(canvas, agent, "Agent", describe_training(agent)):
        return
    assert agent.run and agent.checkpoint
    rules = session.playback.rules
    if plan and rules == DEFAULT_RULES:
        draw_plan_summary(canvas.create_window(0, 1), plan, plan.shortest_route_return)
    elif plan:
        label = "best mean" if rules.slip else "best"
        draw_plan_summary(canvas.create_window(0, 1), plan, session.playback.best_return, label)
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
