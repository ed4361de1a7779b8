"""Cell types, actions, rewards and episode outcomes of a maze."""

from enum import IntEnum

MAX_SIDE = 128

ACTIONS = ("up", "down", "left", "right")
OFFSETS = ((-1, 0), (1, 0), (0, -1), (0, 1))  # [action] -> (row offset, column offset)

GOAL_REWARD = 10.0
PIT_REWARD = -10.0
MOVE_REWARD = -1.0


class Cell(IntEnum):
    FLOOR = 0
    GOAL = 1
    PIT = 2
    WALL = 3


class Outcome(IntEnum):
    """The ways in which an episode ends."""

    GOAL = 0
    PIT = 1
    OUT_OF_MOVES = 2
