"""A `QFunction` as a torch module, and the process-wide torch state that training needs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from engine.arrays import Floats
from policies.components.q_functions import QFunction
from policies.core.model import NUMPY, Array, Backend, Weights

TORCH = Backend(array=torch.from_numpy, affine=torch.addmm, relu=torch.relu, max=torch.amax)

# The first optimizer and the first gradient import a second's worth of modules. Doing that here
# keeps it out of the time of a run, and lets a worker process do it in advance.
with torch.inference_mode(False), torch.enable_grad():
    _parameter = torch.zeros(1, requires_grad=True)
    _parameter.sum().backward()  # type: ignore[no-untyped-call]
    torch.optim.Adam([_parameter]).step()


class QNetwork(nn.Module):
    def __init__(self, function: QFunction, weights: Weights) -> None:
        super().__init__()
        self._function = function
        self.arrays = {name: array.copy() for name, array in weights.items()}
        # Each parameter shares its memory with an array, so `predict` sees the optimizer's steps.
        self._tensors = {
            name: nn.Parameter(torch.from_numpy(self.arrays[name])) for name in weights
        }
        for name, parameter in self._tensors.items():
            self.register_parameter(name, parameter)

    def forward(self, inputs: Array) -> torch.Tensor:
        q: torch.Tensor = self._function.compute_q(TORCH, self._tensors, inputs)
        return q

    def predict_values(self, inputs: Array) -> Floats:
        """`forward` without gradients. On batches this small numpy is faster than torch."""
        q: Floats = self._function.compute_q(NUMPY, self.arrays, inputs)
        return q

    def copy_network(self) -> "QNetwork":
        return QNetwork(self._function, self.arrays)


@contextmanager
def configure_torch() -> Iterator[None]:
    """Set torch up for small networks, and restore the caller's configuration afterwards."""
    thread_count = torch.get_num_threads()
    flushed_denormals = sys.float_info.min / 2 == 0  # torch has no getter for this mode
    torch.set_num_threads(1)  # on matrices this small, a second thread costs more than it saves
    torch.set_flush_denormal(True)  # Adam's idle averages decay into denormals, which are slow
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(thread_count)
        torch.set_flush_denormal(flushed_denormals)
