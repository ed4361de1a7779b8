"""One table for each player of a small game, of what each position is worth to that player."""

from typing import Annotated

from msgspec import Meta

from engine.games.game_tree import MAX_POSITIONS, SmallGameTask
from engine.games.interfaces import GameTask
from policies.core.model import Model, Shapes


class ValueTables(Model, frozen=True, tag="value-tables"):
    tolerance: Annotated[float, Meta(ge=0)] = 0.0  # values this close count as equally good
    # A file that lacks this field is for tic-tac-toe.
    positions: Annotated[int, Meta(ge=1, le=MAX_POSITIONS)] = 5478

    def get_weight_shapes(self) -> Shapes:
        return {"values": (2, self.positions)}

    def fits_game(self, task: GameTask) -> bool:
        return isinstance(task, SmallGameTask)
