"""Blackjack with an infinite deck (Sutton and Barto, example 5.1).

The player hits automatically below 12, and the dealer sticks on 17. A win pays 1 and a loss -1. A
natural, 21 from the first two cards, wins at once unless the dealer has one too, which is a draw.

States 0 to 199 are the book's decision states, in the order [usable ace, sum, dealer's card]. The
next 10 are a natural against each dealer's card, where the action makes no difference. The last 3
are terminal: a win, a loss and a draw.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.environments.tabular import TabularModel
from engine.environments.tabular_task import Branch, FixedPolicyTask, TabularTask, create_model
from engine.protocols import implements

STICK, HIT = range(2)
ACE, MIN_SUM, DEALER_STICKS, MAX_SUM = 1, 12, 17, 21
CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(ACE, 11)}  # -> its probability


class Hand(NamedTuple):
    total: int = 0
    usable_ace: bool = False  # whether an ace counts as 11 in `total`

    def add_card(self, card: int) -> "Hand":
        hard_total = self.total - 10 * self.usable_ace + card
        usable_ace = (self.usable_ace or card == ACE) and hard_total + 10 <= MAX_SUM
        return Hand(hard_total + 10 * usable_ace, usable_ace)


class BlackjackState(NamedTuple):
    player_sum: int
    dealer_card: int  # 1 is an ace
    usable_ace: bool
    natural: bool = False


DECISION_SHAPE = (2, 10, 10)  # of `values[:200]`: [usable ace, sum - 12, dealer's card - 1]
STATES = (
    *(
        BlackjackState(player_sum, dealer_card, usable_ace)
        for usable_ace, player_sum, dealer_card in product(
            (False, True), range(MIN_SUM, MAX_SUM + 1), CARDS
        )
    ),
    *(BlackjackState(MAX_SUM, dealer_card, True, natural=True) for dealer_card in CARDS),
)
STATE_INDICES = {state: index for index, state in enumerate(STATES)}
WIN, LOSS, DRAW = range(len(STATES), len(STATES) + 3)


@cache
def _draw_until(hand: Hand, min_total: int) -> dict[Hand, float]:
    """Return the probability of each final hand, hitting on `hand` while below `min_total`."""
    if hand.total >= min_total:
        return {hand: 1.0}
    final_hands = defaultdict[Hand, float](float)
    for card, card_probability in CARDS.items():
        for final_hand, probability in _draw_until(hand.add_card(card), min_total).items():
            final_hands[final_hand] += card_probability * probability
    return final_hands


def _end_game(win: float, loss: float, draw: float) -> list[Branch]:
    return [Branch(win, WIN, 1, True), Branch(loss, LOSS, -1, True), Branch(draw, DRAW, 0, True)]


def _list_stick_branches(state: BlackjackState) -> list[Branch]:
    dealer = Hand().add_card(state.dealer_card)
    if state.natural:
        draw = sum(CARDS[card] for card in CARDS if dealer.add_card(card).total == MAX_SUM)
        return _end_game(1 - draw, 0, draw)
    win = loss = draw = 0.0
    for hand, probability in _draw_until(dealer, DEALER_STICKS).items():
        if hand.total > MAX_SUM or hand.total < state.player_sum:
            win += probability
        elif hand.total > state.player_sum:
            loss += probability
        else:
            draw += probability
    return _end_game(win, loss, draw)


def _list_hit_branches(state: BlackjackState) -> list[Branch]:
    if state.natural:
        return _list_stick_branches(state)
    branches = []
    for card, probability in CARDS.items():
        total, usable_ace = Hand(state.player_sum, state.usable_ace).add_card(card)
        if total > MAX_SUM:
            branches.append(Branch(probability, LOSS, -1, True))
        else:
            next_state = STATE_INDICES[BlackjackState(total, state.dealer_card, usable_ace)]
            branches.append(Branch(probability, next_state, 0, False))
    return branches


def _compute_start_probabilities() -> Floats:
    starts = np.zeros(len(STATES))
    for first, second, dealer_card in product(CARDS, repeat=3):
        dealt = Hand().add_card(first).add_card(second)
        for (total, usable_ace), probability in _draw_until(dealt, MIN_SUM).items():
            state = BlackjackState(total, dealer_card, usable_ace, dealt.total == MAX_SUM)
            starts[STATE_INDICES[state]] += (
                CARDS[first] * CARDS[second] * CARDS[dealer_card] * probability
            )
    return starts


@cache
def _create_blackjack_model() -> TabularModel:
    branches = [[_list_stick_branches(state), _list_hit_branches(state)] for state in STATES]
    branches += [[[], []] for _ in (WIN, LOSS, DRAW)]
    model = create_model(branches, range(len(STATES)))
    return model._replace(start_probabilities=_compute_start_probabilities())


@implements(FixedPolicyTask)
@dataclass(frozen=True, kw_only=True)
class BlackjackTask(TabularTask):
    # Returns are noisy and many actions are nearly tied, so values need long, slow averaging.
    default_settings = {"discount": 1.0, "episodes": 500_000, "step_size": 0.005}
    outcome_names = {0: "win", 1: "loss", 2: "draw"}
    action_names = ("stick", "hit")
    # A limit above the longest game: by aces from a soft 12 to 21, then from a hard 12.
    max_steps = 21

    def create_model(self) -> TabularModel:
        return _create_blackjack_model()

    @cached_property
    def fixed_policy(self) -> Floats:
        """The book's policy for prediction, which sticks only on 20 or 21."""
        actions = [STICK if state.player_sum >= 20 else HIT for state in STATES] + 3 * [STICK]
        return np.eye(2)[actions]

    def get_scene(self, observation: int) -> BlackjackState | str:
        """Return the cards in the state `observation`, or the outcome's name if it is terminal."""
        return STATES[observation] if observation < WIN else self.outcome_names[observation - WIN]

    def format_observation(self, observation: int) -> str:
        if isinstance(state := self.get_scene(observation), str):
            return state
        hand = f"{state.player_sum}{' with a usable ace' * state.usable_ace}"
        dealer_card = "an ace" if state.dealer_card == ACE else state.dealer_card
        return f"{'a natural' if state.natural else hand} against {dealer_card}"

    def classify_outcomes(self, final_observations: Ints, terminated: Bools) -> Ints:
        return final_observations - WIN
