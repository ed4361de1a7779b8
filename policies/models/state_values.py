"""The result of prediction: a table of the state values of a fixed policy."""

from typing import Annotated, ClassVar

from msgspec import Meta

from engine.arrays import Floats
from engine.environments.interfaces import Task
from engine.environments.tabular_task import TabularTask
from policies.core.model import Model, Shapes, Weights

Size = Annotated[int, Meta(ge=1)]


class StateValues(Model, frozen=True, tag="v-table"):
    """State values, with the fixed policy by which the model acts, since they select no action."""

    is_stochastic: ClassVar[bool] = True

    states: Size
    actions: Size
    discount: Annotated[float, Meta(ge=0, le=1)]  # of the returns that the values estimate

    def get_weight_shapes(self) -> Shapes:
        """Return the shapes of the values, the update counts and the action probabilities."""
        states = (self.states,)
        return {"v": states, "counts": states, "policy": (self.states, self.actions)}

    def fits_task(self, task: Task) -> bool:
        task.check_discount(self.discount)
        shape = self.states, self.actions
        return isinstance(task, TabularTask) and task.model.next_states.shape[:2] == shape

    def compute_action_values(self, weights: Weights, observation: int) -> Floats:
        """Return the probabilities in `observation`, so that the most likely action is greedy."""
        return self.compute_action_probabilities(weights, observation)

    def compute_action_probabilities(self, weights: Weights, observation: int) -> Floats:
        probabilities: Floats = weights["policy"][observation]
        return probabilities
