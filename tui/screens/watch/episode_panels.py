"""The drawing functions of the panels of `EpisodeScreen`."""

from dataclasses import replace
from functools import partial

import numpy as np

from policies.core.interfaces import Transition
from policies.models.extended_tables import PlannedTable
from tui.drawing.bars import draw_bar
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.heat import format_values
from tui.drawing.learning_curve import draw_learning_curve
from tui.drawing.maze_board import ARROWS
from tui.evaluation_text import describe_evaluation, format_return
from tui.formats import format_count
from tui.screens.shared.agent_panel import describe_training, draw_agent_header
from tui.screens.watch.episode_session import EpisodeSession
from tui.views.policy_values import is_prediction
from tui.views.text import ARROW_KEYS, TextView

_MIN_NAMED_BUTTON_WIDTH = 9
_KEY_SYMBOLS = dict(zip(ARROW_KEYS, ARROWS, strict=True))


def draw_environment(session: EpisodeSession, canvas: Canvas) -> None:
    view, handle = session.view, session.agent.handle
    if not view:
        canvas.write_notice("Press p to choose an environment or a run")
        return
    if handle:
        view.draw_preview(canvas, handle.report and replace(handle.report, state=None, trace=None))
    elif frame := session.frame:
        view.draw_state(canvas, frame)
    else:
        canvas.write_notice("Sampling an episode…")
    canvas.title = session.label + " · you have the controls" * session.is_manual


def draw_actions(session: EpisodeSession, canvas: Canvas) -> None:
    canvas.title = "Action values"
    if session.view and session.is_manual:
        _draw_controls(session, session.view, canvas)
    elif session.view and session.episode:
        _draw_action_values(session, session.view, canvas)


def _draw_action_values(session: EpisodeSession, view: TextView, canvas: Canvas) -> None:
    """The values behind the next step or, at the end of the episode, the last one."""
    assert session.episode and session.agent.checkpoint
    index, palette = session.step_index - session.is_finished, canvas.palette
    transition, policy = session.episode.transitions[index], session.agent.checkpoint.policy
    if policy.model.has_values and not policy.model.is_stochastic:
        canvas.title = f"Action values for step {index + 1}"
        values = policy.get_action_values(transition.state)
        texts = format_values(values, 7)
    else:
        canvas.title = f"Probabilities for step {index + 1}"
        values = policy.get_action_probabilities(transition.state)
        texts = [f"{value:.1%}" for value in values]
    actions = np.flatnonzero(np.isfinite(values)).tolist()
    if len(actions) > canvas.height:
        canvas.subtitle = f"the best {canvas.height} of {len(actions)}"
        actions.sort(key=lambda action: (action != transition.action, -values[action]))
        actions = sorted(actions[: canvas.height])
    low, high = values[actions].min(initial=0), max(values[actions], default=0)
    high = 1 if policy.model.is_stochastic else high
    names = view.action_names
    name_width, row_height = min(12, max(map(len, names))), 1 + (canvas.height > 2 * len(actions))
    for y, action in enumerate(actions):
        row, is_selected = (
            canvas.create_window(0, y * row_height, height=1),
            action == transition.action,
        )
        color = palette.warning if is_selected else palette.muted
        label = f"{truncate_text(names[action], name_width):<{name_width}}{texts[action]:>7} "
        x = row.write_text(0, 0, label, color if is_selected else None, bold=is_selected)
        draw_bar(
            row.create_window(x, 0, row.width - x - 2),
            (values[action] - low) / (high - low or 1),
            color,
        )
        row.write_right(0, "◀" if is_selected else "", color, bold=True)


def _draw_controls(session: EpisodeSession, view: TextView, canvas: Canvas) -> None:
    """A button for each action, with its key."""
    canvas.title, palette = "Your controls", canvas.palette
    keys = {action: key for key, action in reversed(view.action_keys.items())}
    column_count = -(-len(keys) // max(1, canvas.height))
    has_names = canvas.width // column_count >= _MIN_NAMED_BUTTON_WIDTH
    column_count = column_count if has_names else len(keys)
    row_count, width = -(-len(keys) // column_count), canvas.width // column_count
    for index, action in enumerate(sorted(keys)):
        button = canvas.create_window(index // row_count * width, index % row_count, width, 1)
        button.write_text(
            0, 0, _KEY_SYMBOLS.get(keys[action], keys[action]), palette.warning, bold=True
        )
        if has_names:
            button.write_text(2, 0, truncate_text(view.action_names[action], width - 3))
        button.add_button(partial(session.select_action, action))
    canvas.write_paragraph(row_count + (canvas.height > 8), view.control_hint, palette.muted)


def draw_episode(session: EpisodeSession, canvas: Canvas) -> None:
    frame, view, palette = session.frame, session.view, canvas.palette
    canvas.title = f"Step {session.step_index}"
    if not (frame and view):
        return
    taken = frame.transitions
    if not session.is_turn_based:
        state = "playing" if session.is_playing else "paused"
        canvas.subtitle = f"{state}, {session.speed} a second"
    canvas.write_text(0, 0, f"reward {format_return(round(taken[-1].reward, 2)) if taken else '–'}")
    episode_return = sum(step.reward for step in taken)
    canvas.write_right(0, f"return {format_return(round(episode_return, 2))}", bold=True)
    y = 1
    if session.is_manual and session.agent_episode:
        agent_return = session.agent_episode.episode_return
        canvas.write_text(0, 1, "agent, same seed", palette.muted)
        canvas.write_right(1, format_return(round(agent_return, 2)), palette.accent, bold=True)
        y = 2
        if session.is_finished:
            verdict = {1: "You beat the agent!", 0: "A tie.", -1: "The agent wins."}[
                int(np.sign(episode_return - agent_return))
            ]
            y = canvas.write_paragraph(y, verdict, palette.warning, bold=True)
    if not taken:
        hint = (
            "Your first key starts it." if session.is_manual else "Space plays; → takes one step."
        )
        canvas.write_paragraph(y, hint, palette.muted)
        return
    if session.is_finished:
        y = canvas.write_paragraph(
            y, _describe_ending(taken[-1], len(taken)), palette.accent, bold=True
        )
    canvas.write_paragraph(y, view.describe_transition(taken[-1]), palette.warning)


def _describe_ending(last: Transition, step_count: int) -> str:
    ending = "Terminated" if last.terminated else "Truncated"
    return f"{ending} after {format_count(step_count, 'step')}."


def draw_agent(session: EpisodeSession, canvas: Canvas) -> None:
    agent, detail = session.agent, describe_training(session.agent)
    is_planned = agent.run and isinstance(agent.run.policy.model, PlannedTable)
    unit = "sweep" if is_planned else (session.view or TextView).episode_unit
    if draw_agent_header(canvas, agent, "Agent", detail.replace("episode", unit)):
        assert agent.run and agent.checkpoint
        y = canvas.write_paragraph(1, describe_evaluation(agent.checkpoint.info.evaluation))
        if canvas.height > 10:
            measure = "rms_error" if is_prediction(agent.run.policy) else "return"
            marks = [(agent.checkpoint.info.episodes, "")]
            draw_learning_curve(
                canvas.create_window(0, y + 1), agent.run.metrics, measure, marks, unit
            )
