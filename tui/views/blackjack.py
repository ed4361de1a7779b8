"""Blackjack's policy table, and the hand being played."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from textual.color import Color

from engine.arrays import Floats, Ints
from engine.environments.blackjack import (
    ACE,
    CARDS,
    DECISION_SHAPE,
    HIT,
    MAX_SUM,
    MIN_SUM,
    STATES,
    STICK,
    BlackjackState,
    BlackjackTask,
    Hand,
)
from policies.core.interfaces import Transition
from policies.core.policy import Policy
from policies.core.update_trace import StepScene
from policies.training.messages import ProgressReport
from tui.drawing.canvas import Canvas
from tui.drawing.heat import compute_heat_levels, create_heat_colors, format_values
from tui.views.policy_values import (
    get_preview_policy,
    get_quantity_name,
    is_prediction,
    tabulate_policy,
)
from tui.views.text import EpisodeFrame, TextView

_CARD_NAMES = "A23456789T"
_TABLE_HEIGHT = 12  # a title, ten sums and the dealer's cards
_HAND_HEIGHT = 6
_CARD_WIDTH = 6


@lru_cache(maxsize=2)
def _tabulate_decisions(policy: Policy) -> tuple[Ints, Floats]:
    """Return the best action and the value under `policy` of each state in `DECISION_SHAPE`."""
    preferences, values = tabulate_policy(policy, np.arange(np.prod(DECISION_SHAPE)))
    actions = preferences.argmax(axis=1).reshape(DECISION_SHAPE)
    return actions, np.nan_to_num(values).reshape(DECISION_SHAPE)


class BlackjackView(TextView):
    task: BlackjackTask
    watch_speed = 1

    @property
    def action_keys(self) -> dict[str, int]:
        return {"up": HIT, "down": STICK} | super().action_keys

    def draw_preview(self, canvas: Canvas, report: ProgressReport | None) -> None:
        policy = get_preview_policy(report)
        if not (report and policy):
            canvas.write_notice("When to hit and when to stick will show here")
        elif canvas.height >= _TABLE_HEIGHT and canvas.width >= 25:
            _draw_tables(canvas, policy, report.state)
        else:
            _draw_small_tables(canvas, policy)

    def draw_state(self, canvas: Canvas, frame: EpisodeFrame) -> None:
        states = [*(step.state for step in frame.transitions), frame.state]
        hands = [STATES[state] for state in states if state < len(STATES)]
        outcome = self.task.get_scene(frame.state)
        has_tables = frame.policy and canvas.height >= _HAND_HEIGHT + _TABLE_HEIGHT
        top = canvas.height // 16 if has_tables else (canvas.height - _HAND_HEIGHT) // 2
        _draw_hands(
            canvas.create_window(0, max(0, top), height=_HAND_HEIGHT),
            hands,
            outcome if isinstance(outcome, str) else "",
            _is_bust(frame.transitions),
        )
        if frame.policy and has_tables:
            tables = canvas.create_window(0, top + _HAND_HEIGHT)
            _draw_tables(tables, frame.policy, [each for each in states if each < len(STATES)][-1])
            canvas.subtitle = tables.subtitle

    def draw_step(self, canvas: Canvas, scene: StepScene) -> bool:
        states = (scene.state, scene.next_state)
        hands = [state for state in states if isinstance(state, BlackjackState)]
        outcome = scene.next_state if isinstance(scene.next_state, str) else ""
        picture = canvas.create_window(0, max(0, canvas.height - _HAND_HEIGHT) // 2)
        _draw_hands(picture, hands, outcome, scene.action == HIT and outcome == "loss")
        return True


def _is_bust(transitions: Sequence[Transition]) -> bool:
    return any(step.action == HIT and step.reward < 0 for step in transitions)


def _draw_hands(
    canvas: Canvas, hands: Sequence[BlackjackState], outcome: str, is_bust: bool
) -> None:
    """Draw `hands`: the first as a sum, since a state has no cards, then each card it gained."""
    palette, last = canvas.palette, hands[-1]
    cards = [f"={hands[0].player_sum}"]
    for before, after in pairwise(hands):
        hand, expected = (Hand(each.player_sum, each.usable_ace) for each in (before, after))
        cards.append(_name_card(next(card for card in CARDS if hand.add_card(card) == expected)))
    cards += ["bust"] * is_bust
    cards = cards[-max(1, canvas.width // _CARD_WIDTH - 2) :]
    dealer_width = min(2, max(1, canvas.width // _CARD_WIDTH - 3)) * _CARD_WIDTH
    left = max(0, canvas.width - dealer_width - 3 - _CARD_WIDTH * max(3, len(cards))) // 2

    dealer = canvas.create_window(left, 0, dealer_width)
    dealer.write_text(0, 0, "Dealer", palette.muted)
    _draw_cards(
        dealer.create_window(0, 1), [_name_card(last.dealer_card), "░░░"], palette.foreground
    )
    player = canvas.create_window(left + dealer_width + 3, 0)
    total = "natural" if last.natural else f"{'soft ' * last.usable_ace}{last.player_sum}"
    player.write_text(player.write_text(0, 0, "Player ", palette.muted), 0, total, bold=True)
    _draw_cards(player.create_window(0, 1), cards, palette.warning)
    if outcome:
        color = {"win": palette.success, "loss": palette.error}.get(outcome, palette.warning)
        canvas.write_centered(4, f" {outcome.upper()} ", palette.background, color, bold=True)


def _name_card(card: int) -> str:
    return "A" if card == ACE else str(card)


def _draw_cards(canvas: Canvas, names: Sequence[str], color: Color) -> None:
    for index, name in enumerate(names):
        for y, line in enumerate(("╭────╮", f"│{name:^4}│", "╰────╯")):
            canvas.write_text(index * _CARD_WIDTH, y, line, color, bold=y == 1)


def _draw_tables(canvas: Canvas, policy: Policy, current_state: int | None) -> None:
    """Draw `policy` as the book's Figure 5.2 does: the player's sum by the dealer's card."""
    palette, (actions, values) = canvas.palette, _tabulate_decisions(policy)
    width = min(6, (canvas.width - 5) // 20)
    height = max(1, min(2, (canvas.height - 2) // 10))
    left = (canvas.width - 5 - 20 * width) // 2
    canvas_top = (canvas.height - 2 - 10 * height) // 2
    area = canvas.create_window(left, canvas_top)
    colors, shows_values = create_heat_colors(palette), is_prediction(policy)
    levels = compute_heat_levels(values)
    numbers = format_values(values.ravel(), width - (width > 4))
    canvas.subtitle = f"H hit · S stick · colour: {get_quantity_name(policy)}"
    for row in range(10):
        area.write_text(0, 1 + row * height, str(MAX_SUM - row), palette.muted)
    for has_ace, title in enumerate(("no usable ace", "usable ace")):
        table = area.create_window(3 + has_ace * (10 * width + 2), 0, 10 * width)
        table.write_centered(
            0, title if width > 1 else ("no ace", "usable ace")[has_ace], palette.muted
        )
        names = "".join(name.center(width) for name in _CARD_NAMES)
        table.write_text(0, 1 + 10 * height, names, palette.muted)
        for total, card in np.ndindex(10, 10):
            index = has_ace, total, card
            state, is_hit = 100 * has_ace + 10 * total + card, actions[index] == HIT
            lines = ["H" if is_hit else "S", numbers[state]]
            if shows_values and height == 1 and lines[1]:
                lines.reverse()
            style = (palette.warning if is_hit else palette.foreground), colors[levels[index]]
            if state == current_state:
                style = palette.background, palette.warning
            top = 1 + (MAX_SUM - MIN_SUM - total) * height
            for y, line in enumerate(lines[:height], top):
                table.write_text(card * width, y, line.center(width), *style, bold=bool(is_hit))


def _draw_small_tables(canvas: Canvas, policy: Policy) -> None:
    """Draw `policy` in half blocks, with two of the player's sums in each row."""
    palette, (actions, values) = canvas.palette, _tabulate_decisions(policy)
    area = canvas.create_window(max(0, canvas.width - 20) // 2, max(0, canvas.height - 8) // 2)
    shows_values = is_prediction(policy)
    levels = compute_heat_levels(values)
    heat_colors = create_heat_colors(palette)
    canvas.subtitle = "colour: value" if shows_values else "█ hit"
    for has_ace, color in enumerate((palette.warning, palette.accent)):
        table = area.create_window(10 * has_ace, 0, 10)
        table.write_centered(0, ("no ace", "ace")[has_ace], color)
        table.write_text(0, 6, _CARD_NAMES, color)
        for row, card in np.ndindex(5, 10):
            upper, lower = (has_ace, 9 - 2 * row, card), (has_ace, 8 - 2 * row, card)
            if shows_values:
                style = heat_colors[levels[upper]], heat_colors[levels[lower]]
                table.write_text(card, 1 + row, "▀", *style)
            else:
                character = " ▄▀█"[2 * actions[upper] + actions[lower]]
                table.write_text(card, 1 + row, character, color, palette.tint_color(color, 0.12))
    area.write_text(0, 7, f"↑ sum, {MIN_SUM} to {MAX_SUM}", palette.muted)
