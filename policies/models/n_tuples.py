"""An n-tuple network for Connect Four. `policies.components.n_tuples` computes its values."""

from engine.games.connect_four import LINES, ConnectFourTask
from engine.games.interfaces import GameTask
from policies.core.model import Model, Shapes

TUPLES = LINES  # the 69 lines of four cells
CELL_STATE_COUNT = 4  # empty, empty and playable, the first player's, the second player's
TUPLE_STATE_COUNT = CELL_STATE_COUNT ** len(TUPLES[0])
HIDDEN_UNIT_COUNT = 64  # one vector of `policies.compilation.vectors`


class NTuples(Model, frozen=True, tag="n-tuples"):
    def get_weight_shapes(self) -> Shapes:
        return {
            "tables": (len(TUPLES) * TUPLE_STATE_COUNT, HIDDEN_UNIT_COUNT),
            "output": (2, HIDDEN_UNIT_COUNT),
        }

    def fits_game(self, task: GameTask) -> bool:
        return isinstance(task, ConnectFourTask)
