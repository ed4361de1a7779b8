"""One row about a state: the policy's distribution of actions, and the state's value."""

import numpy as np

from engine.environments.interfaces import Box, Observation
from policies.core.policy import Policy
from tui.drawing.bars import BLOCK_CHARACTERS
from tui.drawing.canvas import Canvas, truncate_text
from tui.formats import format_compact
from tui.views.policy_values import compute_action_spread, get_quantity_name, tabulate_policy
from tui.views.text import TextView


def draw_decision(canvas: Canvas, view: TextView, policy: Policy, state: Observation) -> None:
    """Draw in the first row of `canvas` what `policy` does in `state`, and what it expects."""
    value = ""
    if get_quantity_name(policy) == "value":
        number = tabulate_policy(policy, np.array([state]))[1][0]
        value = f"{number:z.1f}" if abs(number) < 1000 else format_compact(number)
        value = f"{'value' if canvas.width >= 30 else 'V'} {value}"
        canvas.write_right(0, value, canvas.palette.accent)
    width = canvas.width - max(len(value), 12 if canvas.width >= 30 else 8) * bool(value) - 1
    texts = _describe_actions(view, policy, state)
    text = next((text for text in texts if len(text) <= width), truncate_text(texts[-1], width))
    canvas.write_text(0, 0, text, canvas.palette.warning)


def _describe_actions(view: TextView, policy: Policy, state: Observation) -> list[str]:
    """Return descriptions of the actions of `policy` in `state`, the most detailed first."""
    action = policy.select_task_action(state)
    if isinstance(policy.action_space, Box):
        means = [f"{mean:+z.2f}" for mean in action]
        if (spread := compute_action_spread(policy, state)) is None:
            return [" ".join(means)]
        deviations = (spread[1] - spread[0]) / 2
        text = " ".join(f"{mean}±{each:.2f}" for mean, each in zip(means, deviations, strict=True))
        return [f"action {text}", text, " ".join(means)]
    if not policy.model.is_stochastic:
        return [view.action_names[action]]
    probabilities = np.nan_to_num(policy.get_action_probabilities(state))
    bars = [BLOCK_CHARACTERS[1 + round(7 * each)] for each in probabilities]
    percentages = [f"{each:4.0%}" for each in probabilities]
    return [
        gap.join(label + space + text for label, text in zip(labels, texts, strict=False))
        for labels, space, texts, gap in (
            (view.action_names, " ", percentages, "   "),
            (view.action_symbols, "", percentages, "  "),
            (view.action_symbols, "", bars, " "),
        )
    ]
