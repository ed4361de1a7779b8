"""Two tables, X's and O's, of what each tic-tac-toe position is worth to that player."""

from typing import Annotated

from msgspec import Meta

from engine.games.game_tree import POSITION_COUNT
from engine.games.tictactoe import TicTacToe
from policies.core.model import Model, Shapes


class ValueTables(Model, frozen=True, tag="value-tables"):
    tolerance: Annotated[float, Meta(ge=0)] = 0.0  # values this close count as equally good

    def get_weight_shapes(self) -> Shapes:
        return {"values": (2, POSITION_COUNT)}

    def fits_game(self, game: object) -> bool:
        return isinstance(game, TicTacToe)
