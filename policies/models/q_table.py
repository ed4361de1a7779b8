"""A table of action values, with a row for each state of a finite task."""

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
