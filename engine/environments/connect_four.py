"""Connect Four as a task for self-play."""

from dataclasses import dataclass

from engine.games.connect_four import ConnectFour
from engine.games.interfaces import GameTask


@dataclass(frozen=True, kw_only=True)
class ConnectFourTask(GameTask):
    outcome_names = {0: "first wins", 1: "second wins", 2: "draws"}
    game = ConnectFour()
