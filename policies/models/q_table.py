"""Tables of action values, with a row for each state of a finite task."""

from typing import Annotated, Self

from msgspec import Meta

from engine.arrays import Floats
from engine.environments.interfaces import Discrete, Task
from policies.core.model import Model, Shapes, Weights

Size = Annotated[int, Meta(ge=1)]


class QTable(Model, frozen=True, tag="q-table"):
    rows: Size  # this and `columns` give the grid of states; a task with no grid has one column
    columns: Size
    actions: Size = 4
    action_counts: tuple[Size, ...] = ()  # [state], if some states offer only their first actions

    @classmethod
    def from_task(cls, task: Task) -> Self:
        space = task.observation_space
        assert isinstance(space, Discrete)
        rows = space.n // space.columns
        return cls(rows, space.columns, task.action_count, task.action_counts)

    def get_weight_shapes(self) -> Shapes:
        return {"q": (self.rows * self.columns, self.actions)}

    def fits_task(self, task: Task) -> bool:
        spaces = Discrete(self.rows * self.columns, self.columns), Discrete(self.actions)
        has_same_counts = self.action_counts == task.action_counts
        return has_same_counts and spaces == (task.observation_space, task.action_space)

    def compute_action_values(self, weights: Weights, observation: int) -> Floats:
        values: Floats = weights["q"][observation]
        return values[: self.action_counts[observation]] if self.action_counts else values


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
