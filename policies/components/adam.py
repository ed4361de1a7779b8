"""Adam (Kingma and Ba, 2015), through torch's function for it.

`torch.optim.Adam` calls the same function, but its first use imports torch's compiler, which takes
longer than most of our runs.
"""

from collections.abc import Iterable

import torch
from torch.optim.adam import adam


class Adam:
    """Takes the steps of `torch.optim.Adam`, if every one of `parameters` has a gradient."""

    def __init__(self, parameters: Iterable[torch.Tensor], beta1: float, beta2: float) -> None:
        self.learning_rate = 0.001
        self._parameters, self._beta1, self._beta2 = list(parameters), beta1, beta2
        self._gradient_averages = [torch.zeros_like(each) for each in self._parameters]
        self._square_averages = [torch.zeros_like(each) for each in self._parameters]
        self._step_counts = [torch.zeros(()) for _ in self._parameters]

    def zero_grad(self) -> None:
        for parameter in self._parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        adam(
            self._parameters,
            [parameter.grad for parameter in self._parameters],  # type: ignore[misc]
            self._gradient_averages,
            self._square_averages,
            max_exp_avg_sqs=[],
            state_steps=self._step_counts,
            fused=True,
            amsgrad=False,
            beta1=self._beta1,
            beta2=self._beta2,
            lr=self.learning_rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )
