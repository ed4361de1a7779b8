"""Tables of action values that are saved with what their algorithm needs in order to continue."""

from policies.core.model import Shapes
from policies.models.q_table import QTable


class PlannedTable(QTable, frozen=True, tag="planned-table"):
    """Dynamic programming's state values `v`, and the action probabilities `policy` whose values
    they are. `q` looks one step ahead from `v`, so acting on it needs no model."""

    def get_weight_shapes(self) -> Shapes:
        shape = super().get_weight_shapes()["q"]
        return {"q": shape, "v": shape[:1], "policy": shape}


class AveragedTable(QTable, frozen=True, tag="averaged-table"):
    """Each entry of `q` is the mean of as many returns as `counts` says."""

    def get_weight_shapes(self) -> Shapes:
        shape = super().get_weight_shapes()["q"]
        return {"q": shape, "counts": shape}
