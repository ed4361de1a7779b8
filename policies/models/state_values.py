"""The result of prediction: a table of the state values of a fixed policy."""

from typing import Annotated, ClassVar

from msgspec import Meta

from engine.arrays import Floats
from engine.environments.interfaces import Task
from engine.environments.tabular_task import TabularTask
from policies.core.model import Model, Shapes, Weights

Size = Annotated[int, Meta(ge=1)]


class StateValues(Model, frozen=True, tag="v-table"):
    """It acts by the fixed policy, since state values alone select no action."""

    is_stochastic: ClassVar[bool] = True

    states: Size
    actions: Size
    discount: Annotated[float, Meta(ge=0, le=1)]  # of the returns that the values estimate

    def get_weight_shapes(self) -> Shapes:
        """`counts` holds each state's number of updates, and `policy` its action probabilities."""
        states = (self.states,)
        return {"v": states, "counts": states, "policy": (self.states, self.actions)}

    def fits_task(self, task: Task) -> bool:
        task.check_discount(self.discount)
        shape = self.states, self.actions
        return isinstance(task, TabularTask) and task.model.next_states.shape[:2] == shape

    def compute_action_values(self, weights: Weights, observation: int) -> Floats:
        """The probabilities, so that the greedy action is the fixed policy's most likely one."""
        return self.compute_action_probabilities(weights, observation)

    def compute_action_probabilities(self, weights: Weights, observation: int) -> Floats:
        probabilities: Floats = weights["policy"][observation]
        return probabilities
