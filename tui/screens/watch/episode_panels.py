"""The panels of Watch for any environment other than the maze."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.environments.interfaces import Box
from policies.models.network import Network
from policies.models.q_table import PlannedTable
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.heat import format_values
from tui.drawing.learning_curve import draw_learning_curve
from tui.drawing.maze_board import ARROWS
from tui.evaluation_text import describe_evaluation, format_return
from tui.formats import format_count
from tui.screens.shared.agent_panel import describe_training, draw_agent_header
from tui.screens.watch.episode_session import EpisodeSession
from tui.screens.watch.panels import START_HINT, draw_action_bars, draw_episode_header
from tui.views.policy_values import compute_action_spread, is_prediction, tabulate_policy
from tui.views.text import ARROW_KEYS, TextView

_MIN_NAMED_BUTTON_WIDTH = 9
_KEY_SYMBOLS = dict(zip(ARROW_KEYS, ARROWS, strict=True))
_VERDICTS = {1: "You beat the agent!", 0: "A tie.", -1: "The agent wins."}


def draw_environment(session: EpisodeSession, canvas: Canvas) -> None:
    view, handle = session.view, session.agent.handle
    if not view:
        canvas.write_notice("Press w to choose an environment or a run")
        return
    if handle:
        report = handle.report and replace(handle.report, state=None, trace=None)
        view.draw_training(canvas, report, is_paused=False)
    elif frame := session.frame:
        view.draw_state(canvas, frame)
    else:
        canvas.write_notice("Sampling an episode…")
    canvas.title = session.environment_label + " · you have the controls" * session.is_manual
    if session.episode and session.episode.source:
        canvas.title += (
            " · not as recorded" if session.episode.departs_from_source else " · recorded"
        )


def draw_actions(session: EpisodeSession, canvas: Canvas) -> None:
    """Draw the user's controls, or the agent's next action: at the episode's end, its last."""
    view, index = session.view, session.step_index - session.is_finished
    canvas.title = "Action values" if session.has_discrete_actions else "Action"
    if view and session.is_manual:
        _draw_controls(session, view, canvas)
    elif view and session.is_ready:
        draw = _draw_action_values if session.has_discrete_actions else _draw_action_components
        draw(session, view, canvas, index)
        policy = session.agent.policy
        if policy and isinstance(model := policy.model, Network) and model.has_critic:
            value = tabulate_policy(policy, np.array([session.steps[index].state]))[1][0]
            canvas.subtitle = canvas.subtitle or f"critic's value {format_return(round(value, 1))}"


def _draw_action_components(
    session: EpisodeSession, view: TextView, canvas: Canvas, index: int
) -> None:
    """Draw each component of the continuous action of step `index`, between its bounds.

    A thick line covers one standard deviation of the policy to either side.
    """
    space, action, palette = view.task.action_space, session.steps[index].action, canvas.palette
    assert isinstance(space, Box)
    canvas.title, policy = f"Action for step {index + 1}", session.agent.policy
    spread = compute_action_spread(policy, session.steps[index].state) if policy else None
    if 2 * len(action) > canvas.height:
        canvas.subtitle = f"the first {canvas.height // 2} of {len(action)}"
    for y in range(min(len(action), canvas.height // 2)):
        rows, low, high = canvas.create_window(0, 2 * y), space.low[y], space.high[y]
        ends = np.array([action[y]] * 2) if spread is None else spread[:, y]
        text = f"{action[y]:+z.2f}" + f" ± {np.ptp(ends) / 2:.2f}" * (spread is not None)
        rows.write_text(0, 0, truncate_text(view.action_names[y], rows.width - len(text) - 1))
        rows.write_right(0, text, palette.warning, bold=True)
        left, right = f"{low:.3g} ", f" {high:.3g}"
        width = rows.width - len(left + right)
        rows.write_text(0, 1, left + "─" * width + right, palette.muted)
        columns = np.interp([*ends, action[y]], (low, high), (0, width - 1))
        start, end, x = (len(left) + round(column) for column in columns)
        rows.write_text(start, 1, "━" * (end - start + 1), palette.warning)
        rows.write_text(x, 1, "●", palette.warning, bold=True)


def _draw_action_values(
    session: EpisodeSession, view: TextView, canvas: Canvas, index: int
) -> None:
    """Draw each action's value at step `index`, or its probability if the policy has no values."""
    transition, policy = session.steps[index], session.agent.policy
    assert policy
    source = session.episode and session.episode.source
    if policy.model.has_values and not policy.model.is_stochastic:
        canvas.title = f"Action values for step {index + 1}"
        values = source.values[index] if source else policy.get_action_values(transition.state)
        texts = format_values(values, 7)
    elif source:
        canvas.title, values = f"Action at step {index + 1}", np.zeros(len(view.action_names))
        values[transition.action], texts = 1, [""] * len(values)
    else:
        canvas.title = f"Probabilities, step {index + 1}"
        values = policy.get_action_probabilities(transition.state)
        texts = [f"{value:.1%}" for value in values]
    actions = np.flatnonzero(np.isfinite(values)).tolist()
    if len(actions) > canvas.height:
        canvas.subtitle = f"the best {canvas.height} of {len(actions)}"
        actions.sort(key=lambda action: (action != transition.action, -values[action]))
        actions = sorted(actions[: canvas.height])
    high = 1 if policy.model.is_stochastic else max(values[actions], default=0)
    names = [truncate_text(name, 12) for name in view.action_names]
    name_width = max(map(len, names))
    labels = [f"{names[action]:<{name_width}}{texts[action]:>7}" for action in actions]
    chosen_index = actions.index(transition.action) if transition.action in actions else -1
    bounds = values[actions].min(initial=0), high
    draw_action_bars(canvas, labels, values[actions].tolist(), bounds, chosen_index)


def _draw_controls(session: EpisodeSession, view: TextView, canvas: Canvas) -> None:
    """Draw a button for each action of `view`, with its key."""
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


def _format_reward(reward: float) -> str:
    return format_return(round(reward, 2))


def draw_episode(session: EpisodeSession, canvas: Canvas) -> None:
    steps, palette, y = session.completed_steps, canvas.palette, 1
    canvas.title = "Step 0"
    if not (session.view and session.episode and session.agent_episode):
        return
    draw_episode_header(session, canvas, _format_reward)
    if session.is_turn_based:
        canvas.subtitle = ""
    if session.is_manual:
        agent_return, y = session.agent_episode.episode_return, 2
        canvas.write_text(0, 1, "agent, same seed", palette.muted)
        canvas.write_right(1, _format_reward(agent_return), palette.accent, bold=True)
        if session.is_finished:
            verdict = _VERDICTS[int(np.sign(session.episode.episode_return - agent_return))]
            y = canvas.write_paragraph(y, verdict, palette.warning, bold=True)
    if not steps:
        hint = "Your first key starts it." if session.is_manual else START_HINT
        canvas.write_paragraph(y, hint, palette.muted)
        return
    if session.is_finished:
        ending = "Terminated" if steps[-1].terminated else "Truncated"
        text = f"{ending} after {format_count(len(steps), 'step')}."
        y = canvas.write_paragraph(y, text, palette.accent, bold=True)
    canvas.write_paragraph(y, session.view.describe_transition(steps[-1]), palette.warning)


def draw_agent(session: EpisodeSession, canvas: Canvas) -> None:
    agent = session.agent
    is_planned = agent.run and isinstance(agent.run.policy.model, PlannedTable)
    unit = "sweep" if is_planned else (session.view or TextView).episode_unit
    if draw_agent_header(canvas, agent, "Agent", describe_training(agent, unit)):
        assert agent.run and agent.checkpoint
        y = canvas.write_paragraph(1, describe_evaluation(agent.checkpoint.info.evaluation))
        if canvas.height > 10:
            measure = "rms_error" if is_prediction(agent.run.policy) else "return"
            marks = [(agent.checkpoint.info.episodes, "")]
            draw_learning_curve(
                canvas.create_window(0, y + 1), agent.run.metrics, measure, marks, unit
            )
