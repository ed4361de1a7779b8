"""The tiny environments in which a check runs an agent, and the settings for each run."""

from typing import NamedTuple


class World(NamedTuple):
    """Every action of the last state terminates, with an ordinary state as the next observation.

    Otherwise that state's values would stay 0, and bootstrapping from them would go unnoticed.
    """

    next_states: tuple[tuple[int, ...], ...]  # [state][action]
    rewards: tuple[tuple[float, ...], ...]  # [state][action]
    noise: tuple[float, ...] = (-1.0, -0.5, 0.0, 0.5, 1.0)  # one of these is added to a reward

    @property
    def description(self) -> str:
        state_count, action_count = len(self.rewards), len(self.rewards[0])
        if state_count == 1:
            return f"a bandit of {action_count} arms"
        return f"a world of {state_count} states and {action_count} actions"

    @property
    def has_self_transitions(self) -> bool:
        return any(state in row for state, row in enumerate(self.next_states))


class Settings(NamedTuple):
    """The keyword arguments that a check can pass to an agent."""

    step_size: float
    discount: float
    epsilon: float
    confidence: float = 2.0
    planning_steps: int = 0


class Trial(NamedTuple):
    """One run of a new agent."""

    world: World
    settings: Settings
    step_count: int


_POSITIVE = World(
    next_states=((1, 2, 3), (2, 0, 3), (0, 1, 3), (0, 1, 2)),
    rewards=((4, 2, 3), (2, 5, 3), (3, 1.5, 6), (2, 7, 4)),
)
_NEGATIVE = World(
    next_states=((1, 2, 1, 2, 1), (0, 2, 2, 0, 0), (0, 1, 0, 1, 0)),
    rewards=((-4, -6, -5, -7, -1.5), (-6, -5, -7, -2, -4), (-5, -2, -6, -4, -8)),
)
# Here an action that is never explored keeps the lowest value, so its absence shows.
_POSITIVE_WIDE = _NEGATIVE._replace(rewards=((4, 6, 5, 7, 2), (6, 5, 7, 2, 4), (5, 2, 6, 4, 8)))
_MIXED = World(
    next_states=((1, 4), (2, 5), (3, 0), (5, 1), (2, 5), (4, 0)),
    rewards=((0, -1), (-40, 1), (0.5, 12), (-3, 0), (2, -0.5), (-6, 9)),
)
# With step_size=1, equal rewards make exact ties between values other than 0.
_TIED = World(
    next_states=((0, 1, 1, 2), (0, 1, 2, 2), (0, 1, 0, 1)),
    rewards=((-1, 2, 2, -3), (-2, 0.5, 1, 1), (3, -1, 3, 3)),
    noise=(0.0,),
)


def _create_bandit(*rewards: float) -> World:
    return World(((0,) * len(rewards),), (rewards,))


_NEGATIVE_BANDIT = _create_bandit(-4, -3, -5, -2.5, -6, -3.5, -2)

# The settings vary, so that a constant or another argument in place of an argument shows. With
# epsilon=0 every selection can be judged by itself, and epsilon=1 shows what exploration draws.
# Fewer actions come after more: a fixed number of actions is then diagnosed before it is illegal.
MDP_TRIALS = (
    Trial(_POSITIVE, Settings(0.25, 0.8, 0.3), 300),
    Trial(_NEGATIVE, Settings(0.4, 0.7, 0.6), 300),
    Trial(_NEGATIVE, Settings(0.5, 0.6, 0.0), 150),
    Trial(_POSITIVE_WIDE, Settings(0.2, 0.9, 1.0), 400),
    Trial(_TIED, Settings(1.0, 0.5, 0.4), 100),
    Trial(_MIXED, Settings(0.3, 1.0, 0.5), 150),
)
BANDIT_TRIALS = (
    Trial(_create_bandit(1.5, 3, 2, 2.5), Settings(0.25, 0.8, 0.3, confidence=3.0), 300),
    Trial(_NEGATIVE_BANDIT, Settings(0.4, 0.7, 0.6, confidence=1.5), 300),
    Trial(_NEGATIVE_BANDIT, Settings(0.5, 0.6, 0.0, confidence=0.5), 100),
    Trial(_NEGATIVE_BANDIT, Settings(0.2, 0.9, 1.0, confidence=6.0), 400),
    Trial(_create_bandit(-12, 0.5), Settings(0.3, 1.0, 0.5, confidence=20.0), 150),
)
