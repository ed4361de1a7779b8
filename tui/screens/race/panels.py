"""The panels of the Race screen."""

from engine.mazes.cells import Outcome
from policies.runs.maze_runs import get_mode
from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import draw_maze, draw_whole_maze, fit_viewport
from tui.drawing.maze_scene import MazeScene
from tui.formats import format_count, format_percent
from tui.screens.race.session import LIVES, RaceSession
from tui.screens.shared.agent_panel import draw_agent_header, draw_plan_summary, draw_score_curve


def draw_race_board(session: RaceSession, canvas: Canvas) -> None:
    race = session.race
    name = session.custom_maze.name if session.custom_maze else f"Level {session.level}"
    canvas.title = f"{name} · {race.maze.rows}x{race.maze.columns}"
    if race.is_over:
        _draw_result(session, canvas)
        return
    canvas.subtitle = "● you   ◆ agent   + goal   − pit"
    scene = MazeScene(
        race.maze,
        race.player_cell,
        trail={step.origin: step.action for step in race.player_steps},
        opponent=race.agent_cell,
        visible_cells=race.visible_cells if session.has_fog else None,
    )
    draw_maze(canvas, scene)


def _describe_result(session: RaceSession) -> str:
    if session.race.has_player_won:
        points = f" +{session.points_gained} points, {session.points} in all."
        return "You win!" if session.custom_maze else f"You win!{points}"
    cause = "You fell in a pit." if session.race.is_player_in_pit else "The agent got there first."
    if session.custom_maze:
        return cause
    if session.lives:
        return f"{cause} {'♥' * session.lives} left."
    return f"{cause} Game over, with {format_count(session.points, 'point')}."


def _draw_result(session: RaceSession, canvas: Canvas) -> None:
    """Draw who won, and the player's and the agent's routes beside a shortest one."""
    race, maze, palette = session.race, session.race.maze, canvas.palette
    color = palette.success if race.has_player_won else palette.error
    canvas.write_centered(0, _describe_result(session), color, bold=True)
    counts = session.scores.counts
    canvas.subtitle = f"won {counts['race.wins']} · lost {counts['race.losses']} · enter races on"

    assert race.plan
    player_suffix = ", a pit" if race.is_player_in_pit else "" if race.has_player_won else " so far"
    agent_suffix = {Outcome.PIT: ", a pit", Outcome.OUT_OF_MOVES: ", stuck", None: ""}.get(
        race.plan.outcome, ""
    )
    routes = (
        ("You", [step.cell for step in race.player_steps], player_suffix, palette.warning),
        ("Agent", [step.cell for step in race.agent_steps], agent_suffix, palette.secondary),
        ("Shortest", race.shortest_route, "", palette.accent),
    )
    width, max_height = (canvas.width + 1) // 3, canvas.height - 4
    viewport = fit_viewport(maze, width - 1, max_height, maze.player, min_cell_width=1)
    height = maze.rows * viewport.cell_height
    if not viewport.covers_maze(maze):
        height = min(max_height, (maze.rows + 1) // 2)
    top = max(2, (canvas.height - height) // 2)
    for index, (name, cells, suffix, color) in enumerate(routes):
        column = canvas.create_window(index * width, top, width - 1, height + 2)
        column.write_centered(
            0, f"{name}: {format_count(len(cells), 'step')}{suffix}", color, bold=True
        )
        scene = MazeScene(maze, maze.player, route=set(cells), route_color=color)
        draw_whole_maze(column.create_window(0, 2), scene)


def draw_race_status(session: RaceSession, canvas: Canvas) -> None:
    race, palette = session.race, canvas.palette
    canvas.title = "Race"
    if not session.custom_maze:
        canvas.write_text(0, 0, "♥" * session.lives + "♡" * (LIVES - session.lives), palette.error)
        canvas.write_right(0, format_count(session.points, "point"), bold=True)
    mode, pace = "move for move", "one for each of yours"
    if session.is_real_time:
        mode, pace = "against the clock", f"{session.pace}, {session.steps_per_second:.1f} steps/s"
    rows = (
        ("● you", format_count(len(race.player_steps), "step"), palette.warning),
        ("◆ agent", format_count(race.agent_step_count, "step"), palette.secondary),
        ("mode", mode, None),
        ("pace", pace, None),
        ("fog", "on" if session.has_fog else "off", None),
    )
    gap = canvas.height > 14
    for y, (name, value, color) in enumerate(rows, 1 + gap):
        canvas.write_text(0, y, name, color or palette.muted)
        canvas.write_right(y, value, color)
    canvas.write_paragraph(len(rows) + 1 + 2 * gap, _get_hint(session), palette.accent)


def _get_hint(session: RaceSession) -> str:
    race = session.race
    if session.agent.handle:
        return "An agent is being trained."
    if session.plan_task.is_pending:
        return "The agent is planning its route…"
    if not (race.plan and race.agent_steps):
        return "Press n to find an agent."
    if not race.player_steps:
        bonus = " Fog and a shortest route each double the points."
        return f"The race starts with your first step.{bonus * (not session.custom_maze)}"
    is_agent_lost = race.plan.outcome != Outcome.GOAL and race.agent_step_count > 1
    if is_agent_lost and not session.has_fog:
        return "This agent has lost its way. Reach a goal to win."
    return ""


def draw_opponent(session: RaceSession, canvas: Canvas) -> None:
    agent, plan = session.agent, session.race.plan
    detail = f"strength {agent.checkpoint_index + 1} of {len(agent.checkpoints)}"
    if not draw_agent_header(canvas, agent, "Agent", detail):
        return
    assert agent.run and agent.checkpoint
    if get_mode(agent.run.info) != "static":
        score = format_percent(agent.checkpoint.info.score)
        canvas.write_paragraph(1, f"Finds a shortest route in {score} of its tests.", bold=True)
    elif plan:  # its only test is this maze
        draw_plan_summary(canvas.create_window(0, 1), plan, plan.shortest_route_return)
    draw_score_curve(canvas.create_window(0, 4), agent, "Tests solved by a shortest route")


def draw_scores(session: RaceSession, canvas: Canvas) -> None:
    counts, highest_level = session.scores.counts, session.scores.get_highest_level("race")
    canvas.title = "Your score"
    canvas.subtitle = f"best level {highest_level}" if highest_level else ""
    canvas.write_text(0, 0, f"won {counts['race.wins']}", canvas.palette.success)
    canvas.write_right(0, f"lost {counts['race.losses']}", canvas.palette.error)
