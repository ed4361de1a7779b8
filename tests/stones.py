"""A board game from outside the product, with a pass, and with turns that do not alternate."""

from dataclasses import dataclass
from typing import NamedTuple

from engine import InputError
from engine.games.game_tree import SmallGameTask

TAKE_ONE, TAKE_TWO, PASS = range(3)


class State(NamedTuple):
    stone_count: int
    player: int
    can_pass: tuple[bool, bool]


class Stones:
    """Whoever takes the last stone wins. Each may pass once. Leaving five earns another turn."""

    action_count = 3

    def get_initial_state(self):
        return State(7, 0, (True, True))

    def get_current_player(self, state):
        return state.player

    def get_legal_actions(self, state):
        takes = [TAKE_ONE, TAKE_TWO][: state.stone_count]
        return takes + [PASS] * bool(takes and state.can_pass[state.player])

    def apply_action(self, state, action):
        if action not in self.get_legal_actions(state):
            raise InputError(f"action {action} is illegal")
        count, player, can_pass = state
        if action == PASS:
            can_pass = (False, can_pass[1]) if player == 0 else (can_pass[0], False)
            return State(count, 1 - player, can_pass)
        count -= action + 1
        return State(count, player if count == 5 else 1 - player, can_pass)

    def get_returns(self, state):
        return (0, 0) if state.stone_count else ((-1, 1), (1, -1))[state.player]


@dataclass(frozen=True, kw_only=True)
class StonesTask(SmallGameTask):
    game = Stones()
    action_names = ("take one", "take two", "pass")

    def format_state(self, state):
        return f"stones: {state.stone_count}"
